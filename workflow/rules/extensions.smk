# Experiments beyond the paper's tables.

from sdlrepro.records import Label

EXTENSIONS = CONFIG.extensions
VARIANTS = {slug(variant.name): variant for variant in EXTENSIONS.variants}
CONDITIONS = {slug(condition.variant): condition for condition in EXTENSIONS.kernels.conditions}


def variant_cell(wildcards):
    variant = VARIANTS[wildcards.variant]
    return cell_at(variant.dataset, variant.method)


def variant_tuning(wildcards):
    variant = VARIANTS[wildcards.variant]
    return tuned(variant.dataset, variant.tuned_as or variant.method)


rule run_variant:
    input:
        data=lambda w: DATASET.format(**variant_cell(w).wildcards),
        tuned=variant_tuning,
        files=lambda w: by_content(*variant_cell(w).column.entry.files),
        marker=marker_for("run_variant"),
    output:
        f"{RESULTS}/extensions/variants/{{variant}}.json",
    log:
        f"{LOGS}/run_variant/{{variant}}.log",
    resources:
        mem_mb=growing(lambda w: 2 * variant_cell(w).column.entry.mem_mb),
        runtime=growing(lambda w: 2 * variant_cell(w).column.entry.runtime),
    params:
        label=lambda w: VARIANTS[w.variant].label,
        variant=lambda w: variant_cell(w).variant(VARIANTS[w.variant]),
        code=lambda w: [variant_cell(w).classifier.estimator],
    script:
        "../scripts/run_variant.py"


rule compare_kernels:
    input:
        data=DATASET,
        marker=marker_for("compare_kernels"),
    output:
        f"{RESULTS}/extensions/kernels/{{source}}/{{condition}}.json",
    log:
        f"{LOGS}/compare_kernels/{{source}}/{{condition}}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        label=lambda w: Label(
            source_name(w).lower(), "", "kernels", CONDITIONS[w.condition].variant
        ),
        comparison=lambda w: plan.kernel_comparison(CONFIG, CONDITIONS[w.condition]),
        seed=seed_for("kernels", "source", "condition"),
    script:
        "../scripts/compare_kernels.py"


rule learn_basis:
    input:
        marker=marker_for("learn_basis"),
    output:
        f"{RESULTS}/extensions/basis/{{penalty}}.npz",
    log:
        f"{LOGS}/learn_basis/{{penalty}}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(15),
    params:
        basis=lambda _: EXTENSIONS.basis,
        seed=seed_for("basis"),
    script:
        "../scripts/learn_basis.py"


VARIANT_SCORES = expand(rules.run_variant.output[0], variant=VARIANTS)
KERNEL_SCORES = expand(
    rules.compare_kernels.output[0], source=slug(EXTENSIONS.kernels.dataset), condition=CONDITIONS
)
