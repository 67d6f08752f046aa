"""Sources, readers and patches: from raw files to arrays. Imports no training code."""
