# Raw files to prepared arrays.

from sdlrepro.benchmark.plan import is_centred_unasked

RAW = f"{RESULTS}/raw/{{source}}"
DATASET = f"{RESULTS}/data/{{source}}.npz"
FIRST = 10**6  # a priority: the longest runs can start first only once they have their data


def source_of(wildcards):
    return SOURCES[wildcards.source]


def downloads(wildcards):
    return RAW.format(**wildcards) if source_of(wildcards).checksums else []


def own_files(wildcards):
    return by_content(*source_of(wildcards).own_files)


use rule light as download with:
    output:
        directory(RAW),
    priority: FIRST
    retries: 0
    params:
        code=["sdlrepro.benchmark.sources.download.download"],
        checksums=lambda w: source_of(w).checksums,
        is_mirrored=lambda w: not source_of(w).url,
        urls=lambda w: source_of(w).urls,


use rule heavy as prepare_dataset with:
    input:
        raw=downloads,
        files=own_files,
    output:
        DATASET,
    priority: FIRST
    resources:
        mem_mb=growing(lambda w: 1000 if w.source in SOURCE_NAMES else 4000),
        runtime=growing(10),
    params:
        code=lambda w: ["sdlrepro.benchmark.sources.preparing.prepare", source_of(w).reader],
        within=lambda w: source_of(w).url and source_of(w).path,
        test_fraction=lambda w: source_of(w).test_fraction,
        options=lambda w: source_of(w).reader_options,
        centred_unasked=lambda w: w.source in SOURCE_NAMES
        and is_centred_unasked(CONFIG, source_name(w)),
        seed=seed_for("split"),


rule fetch:
    """Download all that the config can need, for compute nodes that are offline."""
    input:
        lambda _: [
            RAW.format(source=slug(n))
            for n in CONFIG.sources_in_use
            if CONFIG.sources[n].checksums
        ],
