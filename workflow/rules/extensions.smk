# Experiments beyond the paper's tables.

from sdlrepro.pipeline.config import variant_name

EXTENSIONS = config["extensions"]
VARIANTS = {slug(variant_name(variant)): variant for variant in EXTENSIONS["variants"]}
CONDITIONS = {slug(entry["variant"]): entry for entry in EXTENSIONS["kernels"]["conditions"]}


def variant_options(wildcards):
    name, method = (VARIANTS[wildcards.variant][key] for key in ("dataset", "method"))
    if method not in METHODS:
        return pick(training_options(name, "REC L"), "preprocess")
    return training_options(name, method) | pick(config["tuning"], "n_components", "kappa")


def variant_tuning(wildcards):
    variant = VARIANTS[wildcards.variant]
    return tuned(slug(variant["dataset"]), variant.get("tuned_as", variant["method"]))


rule run_variant:
    input:
        data=lambda w: DATASET.format(source=slug(VARIANTS[w.variant]["dataset"])),
        tuned=variant_tuning,
    output:
        f"{RESULTS}/extensions/variants/{{variant}}.json",
    log:
        f"{LOGS}/run_variant/{{variant}}.log",
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(40),
    params:
        variant=lambda w: VARIANTS[w.variant],
        options=variant_options,
        # The variants of a data set share one seed, and so their labelled subsets and folds.
        seed=lambda w: derive_seed(config["seed"], "variants", VARIANTS[w.variant]["dataset"]),
        code=code_of("run_variant"),
    script:
        "../scripts/run_variant.py"


rule compare_kernels:
    input:
        data=DATASET,
    output:
        f"{RESULTS}/extensions/kernels/{{source}}/{{condition}}.json",
    log:
        f"{LOGS}/compare_kernels/{{source}}/{{condition}}.log",
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        condition=lambda w: CONDITIONS[w.condition],
        settings=pick(EXTENSIONS["kernels"], "n_components", "kappa", "C"),
        preprocess=preprocessing_of,
        seed=seed_for("kernels", "source", "condition"),
        code=code_of("compare_kernels"),
    script:
        "../scripts/compare_kernels.py"


rule learn_basis:
    output:
        f"{RESULTS}/extensions/basis/{{penalty}}.npz",
    log:
        f"{LOGS}/learn_basis/{{penalty}}.log",
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(15),
    params:
        settings=EXTENSIONS["basis"],
        seed=seed_for("basis"),
        code=code_of("learn_basis"),
    script:
        "../scripts/learn_basis.py"


VARIANT_SCORES = expand(rules.run_variant.output[0], variant=VARIANTS)
KERNEL_SCORES = expand(
    rules.compare_kernels.output[0],
    source=slug(EXTENSIONS["kernels"]["dataset"]),
    condition=CONDITIONS,
)
