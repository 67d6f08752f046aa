# The extensions' tables and figures, and the verdicts.

EVERY_TITLE = {name.lower(): CONFIG.title(name) for name in SOURCE_NAMES.values()}
FURTHER_PAIRS = texture_runs(EXTENSIONS.texture_pairs, LARGEST, EXTENSIONS.texture_repeats)
BILINEAR_VARIANTS = {
    key: one.variant for key, one in TEXTURE_VARIANTS.items() if one.method == "SDL-D BL"
}
PUBLISHED_SURVEY = PUBLISHED["table2"] if SURVEYED and CONFIG.sources[SURVEY.source].brodatz else {}


use rule light as render_extensions with:
    input:
        variants=ROW_RUNS,
        votes=paths(CELL_RUN, [s for one in CELLS if one.column == "SDL-D L" for s in one.repeats]),
        texture_variants=TEXTURE_VARIANT_RUNS,
        textures=FURTHER_PAIRS,
    output:
        table_files("extensions", "Beyond the paper"),
    params:
        code=["sdlrepro.replication.extensions.extensions_table"],
        titles=EVERY_TITLE,


use rule light as list_searches with:
    input:
        variants=ROW_RUNS,
        textures=list(dict.fromkeys(TABLE2_RUNS + FURTHER_PAIRS)) + TEXTURE_VARIANT_RUNS,
        survey=SURVEYED,
    output:
        csv=shown("searches", "csv", "Model selection"),
    params:
        code=["sdlrepro.replication.extensions.list_searches"],


use rule light as render_survey with:
    input:
        pairs=SURVEYED,
        screened=SCREENED.format(source=slug(SURVEY.source)) if SURVEYED else [],
        table2=TABLE2_RUNS,
    output:
        figure=figure_files("survey", "Beyond the paper"),
        csvs=[f"{PAPER}/{name}.csv" for name in ("survey", "survey_traits", "survey_screening")],
    params:
        code=["sdlrepro.replication.survey.report.render_survey"],
        title=lambda _: CONFIG.title(TEXTURES.pair),
        published=PUBLISHED_SURVEY,


use rule light as render_likeness with:
    input:
        seeds=expand(TEXTURE_ATOMS, source=PAIR, m=LARGEST, repeat=range(TEXTURES.repeats)),
        variants=expand(rules.train_texture_variant.output.atoms, variant=BILINEAR_VARIANTS),
    output:
        figure=figure_files("likeness", "Beyond the paper"),
        csv=f"{PAPER}/likeness.csv",
    params:
        code=["sdlrepro.replication.figures.render_likeness"],
        names=lambda _: list(BILINEAR_VARIANTS.values()),


use rule light as render_basis with:
    input:
        bases=expand(rules.learn_basis.output[0], penalty=["l1", "log"]),
    output:
        figure=figure_files("natural_basis", "Beyond the paper"),
    params:
        code=["sdlrepro.replication.figures.natural_bases"],


use rule light as judge_claims with:
    input:
        cells=TABLE1_RUNS,
        variants=ROW_RUNS,
        textures=TABLE2_RUNS,
        texture_variants=TEXTURE_VARIANT_RUNS,
        survey=SURVEYED,
        probe=PROBE_POINTS,
    output:
        table_files("claims", "Results"),
    params:
        code=["sdlrepro.replication.claims.judge_claims"],
        published=PUBLISHED_TABLE1,
        published_textures=PUBLISHED_TABLE2,
        published_survey=PUBLISHED_SURVEY,
        conditions={one.variant: plan.kernel_comparison(CONFIG, one) for one in CONDITIONS.values()},
        titles=EVERY_TITLE,


EXTENSION_ARTIFACTS = [
    *rules.render_extensions.output,
    *rules.list_searches.output,
    *(rules.render_survey.output if SURVEYED else []),
    *rules.render_likeness.output,
    *rules.render_basis.output,
    *rules.judge_claims.output,
]
