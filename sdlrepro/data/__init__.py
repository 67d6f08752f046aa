"""Users' files and samples: reading, checking, preprocessing and splitting. No training code."""
