# snakemake --workflow-profile profiles/slurm
# Add --default-resources slurm_partition=NAME slurm_account=NAME where the site needs them.
executor: slurm
jobs: 100
cores: 4  # the most that one submission asks for
local-cores: 2
latency-wait: 60
keep-going: true
rerun-incomplete: true
scheduler: greedy
# Each job compares its own settings, code and data. Snakemake's code trigger goes by dates.
rerun-triggers: [mtime]
retries: 2  # each retry doubles a job's memory and time
# All but source-cache, which would need a writable XDG_CACHE_HOME on the compute nodes.
shared-fs-usage:
  [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]

# Jobs of a few seconds share a submission. workflow/rules/clusters.smk says how many.
groups:
  cross_validate: search
  probe: probe
  evaluate_split: comparison
