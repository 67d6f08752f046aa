"""What Snakemake needs beside the science: starting jobs, and recording their origins."""
