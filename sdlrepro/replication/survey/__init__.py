"""The survey: Table 2's experiment on many pairs of textures."""
