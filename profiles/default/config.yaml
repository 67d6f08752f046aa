# Applies to every local run. --workflow-profile replaces it.
cores: all
keep-going: true
rerun-incomplete: true
scheduler: greedy
