# snakemake --workflow-profile profiles/sge
# Put your site's options, such as the queue, in the variable SDLREPRO_SUBMIT_OPTIONS.
# h_vmem counts the address space of all of a job's processes, libraries included, and so needs
# room above the memory in use. Every job has one slot, so no parallel environment is needed.
cluster-generic-submit-cmd: >-
  qsub -V -terse -cwd -S /bin/sh -j y -o .snakemake/log/ -v MALLOC_ARENA_MAX=2
  -l mem_free={resources.mem_mb}M,h_vmem=$(({resources.mem_mb} + 2500))M,h_stack=32M
  -l h_rt=$(({resources.runtime} * 60)) $SDLREPRO_SUBMIT_OPTIONS
cluster-generic-status-cmd: sdlrepro job-status sge
cluster-generic-cancel-cmd: qdel
max-status-checks-per-second: 1

executor: cluster-generic
jobs: 100
cores: 1  # of one submission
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

# A comparison's jobs share a submission, and run one after the other in it.
groups:
  evaluate_split: comparison
group-components: {comparison: 20}
