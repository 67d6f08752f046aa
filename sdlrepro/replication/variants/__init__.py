"""The rows of the extensions: a column of Table 1, with some changes."""
