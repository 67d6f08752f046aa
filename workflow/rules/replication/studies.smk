# The two studies: the paper's, and our own. Each has its provenance, and its numbers for the article.

FIGURE3_ARTIFACTS = [*rules.render_figure3.output]
PAPER_ARTIFACTS = TABLE1_ARTIFACTS + TABLE2_ARTIFACTS + FIGURE3_ARTIFACTS
# What a run without a target makes.
ARTIFACTS = ARTIFACTS * CONFIG.parts.table1 + TABLE2_ARTIFACTS * CONFIG.parts.table2
ARTIFACTS += FIGURE3_ARTIFACTS * CONFIG.parts.figure3
MODELS_AND_MISTAKES = (
    MODELS_AND_MISTAKES * CONFIG.parts.table1 + TEXTURE_MODELS * CONFIG.parts.table2
)


use rule record_provenance as record_full_provenance with:
    input:
        artifacts=PAPER_ARTIFACTS + EXTENSION_ARTIFACTS,
    output:
        f"{PAPER}/provenance_with_extensions.json",


use rule light as collect_numbers with:
    input:
        results=[path for path in PAPER_ARTIFACTS + EXTENSION_ARTIFACTS if path.endswith(".csv")]
        + [*rules.record_provenance.output, *rules.record_full_provenance.output],
        variants=VARIANT_RUNS,
    output:
        tex=f"{PAPER}/numbers.tex",
    params:
        code=["sdlrepro.replication.article.collect_numbers"],


OUR_PARTS = [*our_files("tex"), *rules.list_our_searches.output]


use rule record_provenance as record_our_provenance with:
    input:
        artifacts=OUR_PARTS,
    output:
        f"{PAPER}/our_study_provenance.json",
    params:
        config=CONFIG.stated_for_ours,


use rule light as collect_our_study with:
    input:
        tables=once_runnable(our_files("md", "tex", "csv")),
        provenance=rules.record_our_provenance.output[0],
    output:
        texts=[f"{PAPER}/our_study.md", f"{PAPER}/our_study.tex"],
        csv=f"{PAPER}/our_study.csv",
        numbers=f"{PAPER}/our_study_numbers.tex",
    params:
        code=["sdlrepro.replication.article.collect_our_study"],


EXTENSION_ARTIFACTS += rules.record_full_provenance.output
PAPER_STUDY = [
    *PAPER_ARTIFACTS,
    *EXTENSION_ARTIFACTS,
    *rules.record_provenance.output,
    *rules.collect_numbers.output,
]
OUR_STUDY = [*rules.collect_our_study.output, *rules.record_our_provenance.output, *OUR_PARTS]


rule paper_study:
    """The paper's tables and figures, the experiments around them, and the verdicts."""
    input:
        PAPER_STUDY,


rule our_study:
    """Our own tables. They need data and packages that docs/replication/our-study.md names."""
    input:
        once_runnable(OUR_STUDY),


rule extensions:
    """The experiments around the paper's tables, and the verdicts."""
    input:
        EXTENSION_ARTIFACTS,
