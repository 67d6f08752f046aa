"""Records in, tables and figures out. This layer imports no training code."""
