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


OUR_PARTS = [
    *our_files("tex"),
    *our_files("pdf", OUR_CURVES),
    *our_files("png", OUR_CURVES),
    *rules.list_our_searches.output,
]


use rule record_provenance as record_our_provenance with:
    input:
        artifacts=OUR_PARTS,
    output:
        f"{PAPER}/our_study_provenance.json",
    params:
        config=CONFIG.stated_for("ours"),


rule collect_our_study:
    input:
        md=once_runnable(our_files("md")),
        tex=our_files("tex"),
        csv=our_files("csv"),
        provenance=rules.record_our_provenance.output[0],
    output:
        md=f"{PAPER}/our_study.md",
        tex=f"{PAPER}/our_study.tex",
        csv=f"{PAPER}/our_study.csv",
        numbers=f"{PAPER}/our_study_numbers.tex",
    localrule: True
    params:
        names=list(OUR_TABLES),
    script:
        "../../scripts/replication/collect_our_study.py"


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
    localrule: True


rule our_study:
    """Our own tables. They need data and packages that docs/replication/our-study.md names."""
    input:
        once_runnable(OUR_STUDY),
    localrule: True


rule extensions:
    """The experiments around the paper's tables, and the verdicts."""
    input:
        EXTENSION_ARTIFACTS,
    localrule: True
