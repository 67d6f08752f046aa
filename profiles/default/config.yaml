# Applies to every local run. --workflow-profile replaces it.
cores: all
keep-going: true
rerun-incomplete: true
scheduler: greedy
# Each job compares its own settings, code and data. Snakemake's code trigger goes by dates.
rerun-triggers: [mtime]
