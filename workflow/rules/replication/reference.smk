# The published results: comparing with them, replacing them, and typesetting them.

REFERENCE = Path(CONFIG.reference or ROOT / "paper/reference")
MANUSCRIPT = ROOT / "paper/manuscript/replication.tex"

# These two are compared only if they have been built, and are then brought up to date first.
VERIFIED = ["table1", "table2", "figure3"] + [
    name for name in ("extensions", "our_study") if Path(PAPER, f"{name}.csv").exists()
]


rule verify:
    """Compare this run with the reference run, and fail if they differ beyond tolerance."""
    input:
        ours=[f"{PAPER}/{name}.csv" for name in VERIFIED],
        files=by_content(*(REFERENCE / f"{name}.csv" for name in VERIFIED)),
    retries: 0
    localrule: True
    params:
        only=None,
    script:
        "../../scripts/replication/verify.py"


# The same for the rows of Table 1 that `datasets` names.
use rule verify as verify_table1 with:
    input:
        ours=[f"{PAPER}/table1.csv"],
        files=by_content(REFERENCE / "table1.csv"),
    params:
        only=set(TITLES),


rule publish:
    """Copy the paper's study to the reference. It has no inputs, so that it builds nothing."""
    retries: 0
    localrule: True
    params:
        study="paper",
        artifacts=lambda _: list(map(str, PAPER_STUDY)),
        config=CONFIG.stated_for("paper"),
    script:
        "../../scripts/replication/publish.py"


use rule publish as publish_our_study with:
    params:
        study="ours",
        artifacts=lambda _: list(map(str, OUR_STUDY)),
        config=CONFIG.stated_for("ours"),


rule typeset_article:
    """The article, from this run."""
    input:
        parts=[path for path in PAPER_STUDY + OUR_STUDY if path.endswith((".tex", ".pdf"))],
        files=by_content(MANUSCRIPT),
    output:
        f"{PAPER}/replication.pdf",
    localrule: True
    script:
        "../../scripts/replication/typeset_article.py"


# The article, from the published results.
use rule typeset_article as article with:
    input:
        files=by_content(
            MANUSCRIPT,
            *(
                path
                for path in sorted(REFERENCE.glob("*.*"))
                if path.suffix in (".tex", ".pdf") and path.stem != MANUSCRIPT.stem
            ),
        ),
    output:
        f"{PAPER}/article.pdf",
