# The two studies: the paper's, and our own. Each has its provenance, and its numbers for the article.

FIGURE3_ARTIFACTS = [*rules.render_figure3.output]
PAPER_ARTIFACTS = TABLE1_ARTIFACTS + TABLE2_ARTIFACTS + FIGURE3_ARTIFACTS
DEFAULT_ARTIFACTS = [
    *(COMPARISON_ARTIFACTS if CONFIG.evaluation else TABLE1_ARTIFACTS) * CONFIG.parts.table1,
    *TABLE2_ARTIFACTS * CONFIG.parts.table2,
    *FIGURE3_ARTIFACTS * CONFIG.parts.figure3,
]


rule record_provenance:
    input:
        artifacts=DEFAULT_ARTIFACTS,
    output:
        f"{PAPER}/provenance.json",
    localrule: True
    params:
        config=CONFIG.stated_for("paper"),
    script:
        "../../scripts/record_provenance.py"


use rule record_provenance as record_full_provenance with:
    input:
        artifacts=PAPER_ARTIFACTS + EXTENSION_ARTIFACTS,
    output:
        f"{PAPER}/provenance_with_extensions.json",


rule collect_numbers:
    input:
        tables=[path for path in PAPER_ARTIFACTS + EXTENSION_ARTIFACTS if path.endswith(".csv")],
        provenance=[*rules.record_provenance.output, *rules.record_full_provenance.output],
        variants=VARIANT_SCORES,
    output:
        f"{PAPER}/numbers.tex",
    localrule: True
    script:
        "../../scripts/replication/collect_numbers.py"


rule render_our_study:
    input:
        variants=variant_scores("ours"),
    output:
        table_files("our_study", "Beyond the paper"),
        searches=f"{PAPER}/our_study_searches.csv",
        numbers=f"{PAPER}/our_study_numbers.tex",
    localrule: True
    params:
        titles=EVERY_TITLE,
        solver=solver_names(CONFIG, CONFIG.datasets),
    script:
        "../../scripts/replication/render_our_study.py"


use rule record_provenance as record_our_provenance with:
    input:
        artifacts=rules.render_our_study.output,
    output:
        f"{PAPER}/our_study_provenance.json",
    params:
        config=CONFIG.stated_for("ours"),


EXTENSION_ARTIFACTS += rules.record_full_provenance.output
PAPER_STUDY = [
    *PAPER_ARTIFACTS,
    *EXTENSION_ARTIFACTS,
    *rules.record_provenance.output,
    *rules.collect_numbers.output,
]
OUR_STUDY = [*rules.render_our_study.output, *rules.record_our_provenance.output]


rule paper_study:
    """The paper's tables and figures, the experiments around them, and the verdicts."""
    input:
        PAPER_STUDY,
    localrule: True


rule our_study:
    """The rows that are ours: the shift-invariant model, and few labels."""
    input:
        OUR_STUDY,
    localrule: True


rule extensions:
    """Both studies."""
    input:
        EXTENSION_ARTIFACTS,
        OUR_STUDY if variant_scores("ours") else [],
    localrule: True
