# Raw files to prepared arrays.

from sdlrepro.data.folders import image_files
from sdlrepro.data.sources import SOURCES

DATASET = f"{RESULTS}/data/{{source}}.npz"


def downloads_of(source):
    """The public files that a source needs, as <set>/<file>."""
    if source.get("builtin") in SOURCES:
        return [f"{source['builtin']}/{file}" for file in SOURCES[source["builtin"]].checksums]
    return [f"brodatz/{texture}.gif" for texture in source.get("brodatz", [])]


def own_paths(wildcards):
    source = source_of(wildcards)
    paths = [source["path"]] if "path" in source else source.get("images", [])
    return [Path(path).expanduser() for path in paths]


def raw_inputs(wildcards):
    return f"{RESULTS}/raw/{wildcards.source}" if downloads_of(source_of(wildcards)) else []


def own_files_state(wildcards):
    """A parameter that changes with the user's files.

    They are not inputs, because Snakemake would read braces in their names as wildcards.
    """
    try:
        paths = own_paths(wildcards)
        files = [
            file for path in paths for file in (image_files(path) if path.is_dir() else [path])
        ]
        return derive_seed(
            0, *((file, file.stat().st_size, file.stat().st_mtime) for file in files)
        )
    except (OSError, ValueError) as error:
        sys.exit(f"sources.{SOURCE_NAMES[wildcards.source]}: {error}")


def source_params(wildcards):
    return pick(source_of(wildcards), "builtin", "path", "brodatz", "bundled", "images")


rule download:
    """Copy a source's files, checked, out of the download cache, fetching those that it lacks."""
    output:
        directory(f"{RESULTS}/raw/{{source}}"),
    log:
        f"{LOGS}/download/{{source}}.log",
    retries: 0
    localrule: True
    params:
        files=lambda wildcards: downloads_of(source_of(wildcards)),
    script:
        "../scripts/download.py"


rule prepare_dataset:
    input:
        raw=raw_inputs,
    output:
        DATASET,
    log:
        f"{LOGS}/prepare_dataset/{{source}}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        source=source_params,
        files=own_files_state,
        test_fraction=lambda wildcards: source_of(wildcards).get("test_fraction", 0.25),
        centred_by_default=lambda w: "preprocess" not in source_of(w)
        and preprocessing_of(w) == "center-normalize",
        seed=seed_for("split"),
        code=code_of("prepare_dataset"),
    script:
        "../scripts/prepare_dataset.py"


rule read_textures:
    input:
        raw=raw_inputs,
    output:
        f"{RESULTS}/textures/{{source}}/images.npz",
    log:
        f"{LOGS}/read_textures/{{source}}.log",
    localrule: True
    params:
        source=source_params,
        files=own_files_state,
        code=code_of("read_textures"),
    script:
        "../scripts/read_textures.py"


rule extract_patches:
    """Patches for the largest training size. Each smaller size takes a prefix."""
    input:
        images=rules.read_textures.output[0],
    output:
        f"{RESULTS}/textures/{{source}}/patches-{{repeat}}.npz",
    log:
        f"{LOGS}/extract_patches/{{source}}-{{repeat}}.log",
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        layout=pick(
            config["textures"], "patch_size", "n_validation", "validation_fraction", "n_test"
        ),
        n_train=max(config["textures"]["sizes"]),
        train_seed=seed_for("training patches", "repeat"),
        test_seed=seed_for("test patches"),
        code=code_of("extract_patches"),
    script:
        "../scripts/extract_patches.py"


def sources_in_use():
    extensions = config["extensions"]
    return {
        *config["datasets"],
        *pick(config["figure3"], "dictionary_dataset", "probe_dataset").values(),
        config["textures"]["pair"],
        *(variant["dataset"] for variant in extensions["variants"]),
        extensions["kernels"]["dataset"],
        *extensions["texture_pairs"],
    } - {None}


rule fetch:
    """Download all that the config can need, for compute nodes that are offline."""
    input:
        [
            f"{RESULTS}/raw/{slug(name)}"
            for name in sorted(sources_in_use())
            if downloads_of(config["sources"][name])
        ],
    localrule: True
