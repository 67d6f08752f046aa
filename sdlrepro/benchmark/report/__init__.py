"""Records in, tables and figures out. No training code."""
