"""The built-in data sets: where they lie, fetching them, and reading them."""
