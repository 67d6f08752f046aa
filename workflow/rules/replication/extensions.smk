# Experiments beyond the paper's tables. claims.smk renders them.

EXTENSIONS, SURVEY = CONFIG.extensions, CONFIG.extensions.survey
TEXTURE_VARIANTS = {slug(variant.name): variant for variant in EXTENSIONS.texture_variants}
CONDITIONS = {slug(condition.variant): condition for condition in EXTENSIONS.kernels.conditions}
KERNEL_RUNS = [f"{RESULTS}/kernels/{{source}}/{{condition}}-{name}.npz" for name in ("k", "fisher")]
SCREENED = f"{RESULTS}/survey/{{source}}/screened.json"


use rule train_textures as train_texture_variant with:
    input:
        images=IMAGES.format(source=PAIR),
    output:
        f"{RESULTS}/texture_variants/{{variant}}.json",
        atoms=f"{RESULTS}/texture_variants/{{variant}}.npz",
    resources:
        mem_mb=growing(1000),
        runtime=growing(90),
    params:
        cutting=lambda _: plan.cutting(CONFIG, 0),
        label=lambda w: TEXTURE_VARIANTS[w.variant].label(TEXTURES.pair),
        m=LARGEST,
        searches=lambda w: plan.variant_searches(CONFIG, TEXTURE_VARIANTS[w.variant]),
        schema=None,
        seed=CONFIG.seed_for("textures", LARGEST, 0),


use rule heavy as compare_kernels with:
    input:
        data=DATASET,
    output:
        runs=KERNEL_RUNS,
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        code=["sdlrepro.replication.kernels.compare_kernels"],
        label=lambda w: Label(
            source_name(w).lower(), "", "kernels", CONDITIONS[w.condition].variant
        ),
        spec=lambda w: plan.kernel_comparison(CONFIG, CONDITIONS[w.condition]),
        seed=seed_for("kernels", "source", "condition"),


use rule heavy as learn_basis with:
    output:
        atoms=f"{RESULTS}/basis/{{penalty}}.npz",
    params:
        code=["sdlrepro.replication.basis.learn_basis"],
        basis=lambda _: EXTENSIONS.basis,
        seed=seed_for("basis"),


use rule heavy as draw_pairs with:
    input:
        raw=downloads,
        files=own_files,
    output:
        SCREENED,
    priority: FIRST
    resources:
        mem_mb=growing(1000),
        runtime=growing(40),
    params:
        code=["sdlrepro.replication.survey.experiment.draw_pairs"],
        names=lambda w: source_of(w).texture_names,
        screening=lambda _: plan.screening(CONFIG),


# Table 2's experiment on one of the survey's pairs of textures.
use rule heavy as survey_pair with:
    input:
        raw=downloads,
        files=own_files,
        screened=SCREENED,
    output:
        f"{RESULTS}/survey/{{source}}/pair{{number}}.json",
    params:
        code=["sdlrepro.replication.survey.experiment.survey_pair"],
        names=lambda w: source_of(w).texture_names,
        cutting=lambda _: plan.cutting(CONFIG, "survey"),
        searches=lambda _: plan.survey_searches(CONFIG),
        seed=seed_for("survey", "number"),


VARIANT_RUNS = named_runs(
    {f"variants/{slug(row.name)}": plan.variant(CONFIG, row) for row in EXTENSIONS.variants}
)
ROW_RUNS = VARIANT_RUNS + [
    path.format(source=slug(EXTENSIONS.kernels.dataset), condition=condition)
    for condition in CONDITIONS
    for path in KERNEL_RUNS
]
TEXTURE_VARIANT_RUNS = expand(rules.train_texture_variant.output[0], variant=TEXTURE_VARIANTS)
SURVEYED = expand(
    rules.survey_pair.output[0], source=slug(SURVEY.source), number=range(1, SURVEY.n_pairs + 1)
)
