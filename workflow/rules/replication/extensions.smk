# Experiments beyond the paper's tables. claims.smk renders them.

from sdlrepro.benchmark.records import Label

EXTENSIONS = CONFIG.extensions
VARIANTS = {slug(variant.name): variant for variant in EXTENSIONS.variants}
TEXTURE_VARIANTS = {slug(variant.name): variant for variant in EXTENSIONS.texture_variants}
CONDITIONS = {slug(condition.variant): condition for condition in EXTENSIONS.kernels.conditions}


def variant_cell(wildcards):
    """The cell from whose settings the variant starts."""
    variant = VARIANTS[wildcards.variant]
    return cell_at(variant.settings_of or variant.dataset, variant.method)


def variant_tuning(wildcards):
    variant = VARIANTS[wildcards.variant]
    return tuned(variant_cell(wildcards).dataset, variant.tuned_as or variant.method)


def variant_ranking(wildcards):
    is_ranked = VARIANTS[wildcards.variant].borrows_points and CONFIG.grid.has_choice
    return ranking(variant_cell(wildcards)) if is_ranked else []


def variant_minutes(wildcards):
    """A dictionary method's search and all its sets are one job."""
    column = variant_cell(wildcards).column
    return 180 if column.method else 3 * column.entry.runtime


rule run_variant:
    input:
        data=lambda w: DATASET.format(source=slug(VARIANTS[w.variant].dataset)),
        tuned=variant_tuning,
        ranking=variant_ranking,
        files=lambda w: by_content(*variant_cell(w).column.entry.files),
    output:
        f"{RESULTS}/extensions/variants/{{variant}}.json",
    resources:
        mem_mb=growing(lambda w: 2 * variant_cell(w).column.entry.mem_mb),
        runtime=growing(variant_minutes),
    params:
        label=lambda w: VARIANTS[w.variant].label,
        variant=lambda w: plan.variant(VARIANTS[w.variant], variant_cell(w)),
        point=lambda w: CONFIG.grid.only_point if VARIANTS[w.variant].borrows_points else {},
        code=lambda w: [variant_cell(w).classifier.estimator],
    script:
        "../../scripts/replication/run_variant.py"


rule run_texture_variant:
    """One of Table 2's methods, changed, on the patches of its first seed."""
    input:
        patches=rules.extract_patches.output[0].format(source=slug(TEXTURES.pair), repeat=0),
    output:
        record=f"{RESULTS}/extensions/textures/{{variant}}.json",
        atoms=f"{RESULTS}/extensions/textures/{{variant}}.npz",
    resources:
        mem_mb=growing(1000),
        runtime=growing(90),
    params:
        label=lambda w: TEXTURE_VARIANTS[w.variant].label(TEXTURES.pair),
        searches=lambda w: texture_plan.variant_searches(CONFIG, TEXTURE_VARIANTS[w.variant]),
        seed=CONFIG.seed_for("textures", max(TEXTURES.sizes), 0),
    script:
        "../../scripts/replication/run_texture_variant.py"


rule compare_kernels:
    input:
        data=DATASET,
    output:
        f"{RESULTS}/extensions/kernels/{{source}}/{{condition}}.json",
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        label=lambda w: Label(
            source_name(w).lower(), "", "kernels", CONDITIONS[w.condition].variant
        ),
        comparison=lambda w: plan.kernel_comparison(CONFIG, CONDITIONS[w.condition]),
        seed=seed_for("kernels", "source", "condition"),
    script:
        "../../scripts/replication/compare_kernels.py"


rule learn_basis:
    output:
        f"{RESULTS}/extensions/basis/{{penalty}}.npz",
    resources:
        mem_mb=growing(1000),
        runtime=growing(15),
    params:
        basis=lambda _: EXTENSIONS.basis,
        seed=seed_for("basis"),
    script:
        "../../scripts/replication/learn_basis.py"


VARIANT_SCORES = expand(rules.run_variant.output[0], variant=VARIANTS)
TEXTURE_VARIANT_RUNS = expand(rules.run_texture_variant.output.record, variant=TEXTURE_VARIANTS)
KERNEL_SCORES = expand(
    rules.compare_kernels.output[0], source=slug(EXTENSIONS.kernels.dataset), condition=CONDITIONS
)
