# Raw files to prepared arrays.

from sdlrepro.benchmark.plan import is_centred_unasked
from sdlrepro.data.dataset import Dataset

RAW = f"{RESULTS}/raw/{{source}}"
DATASET = f"{RESULTS}/data/{{source}}.npz"


def source_of(wildcards):
    return CONFIG.sources[source_name(wildcards)]


def downloads(wildcards):
    return RAW.format(**wildcards) if source_of(wildcards).checksums else []


def own_files(wildcards):
    return by_content(*source_of(wildcards).own_files)


def check_prepared_data():
    """A data set that need not be read again must still suit today's settings."""
    for job in workflow.dag.jobs:
        if job.rule.name == "prepare_dataset" and not workflow.dag.needrun(job):
            try:
                job.params.checks.check(Dataset.load(job.output[0]))
            except ValueError as error:
                sys.exit(f"{source_name(job.wildcards)}: {error}")


BEFORE_START.append(check_prepared_data)


rule download:
    """Copy a source's files, checked, out of the download cache, fetching those that it lacks."""
    output:
        directory(RAW),
    retries: 0
    localrule: True
    params:
        checksums=lambda w: source_of(w).checksums,
        is_mirrored=lambda w: not source_of(w).url,
        urls=lambda w: source_of(w).urls,
    script:
        "../../scripts/benchmark/download.py"


rule prepare_dataset:
    input:
        raw=downloads,
        files=own_files,
    output:
        DATASET,
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=lambda w: [source_of(w).reader],
        within=lambda w: source_of(w).url and source_of(w).path,
        test_fraction=lambda w: source_of(w).test_fraction,
        options=lambda w: source_of(w).reader_options,
        centred_unasked=lambda w: is_centred_unasked(CONFIG, source_name(w)),
        seed=seed_for("split"),
        checks=lambda w: CONFIG.demands_on(source_name(w)),
    script:
        "../../scripts/benchmark/prepare_dataset.py"


rule fetch:
    """Download all that the config can need, for compute nodes that are offline."""
    input:
        expand(RAW, source=[slug(n) for n in CONFIG.sources_in_use if CONFIG.sources[n].checksums]),
    localrule: True
