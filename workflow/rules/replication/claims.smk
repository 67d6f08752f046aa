# The extensions' tables and figures, and the verdicts.

EVERY_TITLE = {name.lower(): CONFIG.title(name) for name in SOURCE_NAMES.values()}
FURTHER_PAIRS = texture_runs(
    EXTENSIONS.texture_pairs, max(TEXTURES.sizes), EXTENSIONS.texture_repeats
)
BILINEAR_VARIANTS = {
    key: one.variant for key, one in TEXTURE_VARIANTS.items() if one.method == "SDL-D BL"
}
PUBLISHED_SURVEY = PUBLISHED["table2"] if SURVEYED and CONFIG.sources[SURVEY.source].brodatz else {}
EVERY_SOLVER = solver_names(CONFIG, CONFIG.datasets, TEXTURES.training)


rule render_extensions:
    input:
        variants=VARIANT_SCORES,
        kernels=KERNEL_SCORES,
        votes=every_score(one for one in CELLS if one.column.name == "SDL-D L"),
        texture_variants=TEXTURE_VARIANT_RUNS,
        textures=FURTHER_PAIRS,
    output:
        table_files("extensions", "Beyond the paper"),
    localrule: True
    params:
        titles=EVERY_TITLE,
        solver=EVERY_SOLVER,
    script:
        "../../scripts/replication/render_extensions.py"


rule list_searches:
    """Every setting that the extensions and the textures tried, with its validation error."""
    input:
        variants=VARIANT_SCORES,
        kernels=KERNEL_SCORES,
        texture_variants=TEXTURE_VARIANT_RUNS,
        textures=list(dict.fromkeys(TABLE2_RUNS + FURTHER_PAIRS)),
        survey=SURVEYED,
    output:
        shown("searches", "csv", "Model selection"),
    localrule: True
    script:
        "../../scripts/replication/list_searches.py"


rule render_survey:
    input:
        pairs=SURVEYED,
        screened=SCREENED.format(source=slug(SURVEY.source)) if SURVEYED else [],
        table2=TABLE2_RUNS,
    output:
        figure_files("survey", "Beyond the paper"),
        csv=f"{PAPER}/survey.csv",
        traits=f"{PAPER}/survey_traits.csv",
        screening=f"{PAPER}/survey_screening.csv",
    localrule: True
    params:
        title=lambda _: CONFIG.title(TEXTURES.pair),
        published=PUBLISHED_SURVEY,
    script:
        "../../scripts/replication/render_survey.py"


rule render_likeness:
    input:
        seeds=expand(
            TEXTURE_ATOMS,
            source=slug(TEXTURES.pair),
            m=max(TEXTURES.sizes),
            repeat=range(TEXTURES.repeats),
        ),
        variants=expand(rules.run_texture_variant.output.atoms, variant=BILINEAR_VARIANTS),
    output:
        figure_files("likeness", "Beyond the paper"),
        csv=f"{PAPER}/likeness.csv",
    localrule: True
    params:
        variants=lambda _: list(BILINEAR_VARIANTS.values()),
    script:
        "../../scripts/replication/render_likeness.py"


rule render_basis:
    input:
        l1=rules.learn_basis.output[0].format(penalty="l1"),
        log=rules.learn_basis.output[0].format(penalty="log"),
    output:
        figure_files("natural_basis", "Beyond the paper"),
    localrule: True
    script:
        "../../scripts/replication/render_basis.py"


rule judge_claims:
    input:
        scores=every_score(CELLS),
        variants=VARIANT_SCORES,
        kernels=KERNEL_SCORES,
        textures=TABLE2_RUNS,
        texture_variants=TEXTURE_VARIANT_RUNS,
        survey=SURVEYED,
        probe=PROBE_POINTS,
    output:
        table_files("claims", "Results"),
    localrule: True
    params:
        published=PUBLISHED_TABLE1,
        published_textures=PUBLISHED_TABLE2,
        published_survey=PUBLISHED_SURVEY,
        conditions={one.variant: plan.kernel_comparison(CONFIG, one) for one in CONDITIONS.values()},
        titles=EVERY_TITLE,
        probe_dataset=lambda _: CONFIG.probe_dataset.lower(),
        solver=EVERY_SOLVER,
    script:
        "../../scripts/replication/judge_claims.py"


EXTENSION_ARTIFACTS = [
    *rules.render_extensions.output,
    *rules.list_searches.output,
    *(rules.render_survey.output if SURVEYED else []),
    *rules.render_likeness.output,
    *rules.render_basis.output,
    *rules.judge_claims.output,
]
