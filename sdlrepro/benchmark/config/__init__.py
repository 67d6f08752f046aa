"""The benchmark's config: its keys, how files are merged, and what is refused."""
