"""What the Snakefile and its scripts need beside the science."""
