# The published results: comparing with them, replacing them, and typesetting them.

REFERENCE = Path(CONFIG.reference or ROOT / "paper/reference")
MANUSCRIPT = ROOT / "paper/manuscript/replication.tex"

# Not everyone has the time or the data for these. So they count only if they have been built, and
# are then brought up to date first.
OUR_BUILT = [path for path in our_files("csv") if Path(path).exists()]
VERIFIED = ["table1", "table2", "figure3"] + ["extensions"] * Path(PAPER, "extensions.csv").exists()
HAS_OUR_STUDY = Path(rules.record_our_provenance.output[0]).exists()


rule verify:
    """Compare this run with the reference run, and fail if they differ beyond tolerance."""
    input:
        ours=[f"{PAPER}/{name}.csv" for name in VERIFIED] + OUR_BUILT,
        files=by_content(
            *(REFERENCE / f"{name}.csv" for name in VERIFIED + ["our_study"] * bool(OUR_BUILT))
        ),
    retries: 0
    params:
        code=["sdlrepro.replication.verify.verify"],
        only=None,
    script:
        CALL


# The same for the rows of Table 1 that `datasets` names.
use rule verify as verify_table1 with:
    input:
        ours=[f"{PAPER}/table1.csv"],
        files=by_content(REFERENCE / "table1.csv"),
    params:
        only=set(TITLES),


# And for the tables of our study that have been built, or else for all of them.
use rule verify as verify_our_study with:
    input:
        ours=OUR_BUILT or once_runnable(our_files("csv")),
        files=by_content(REFERENCE / "our_study.csv"),


rule publish:
    """Copy the paper's study to the reference. It has no inputs, so that it builds nothing."""
    retries: 0
    params:
        code=["sdlrepro.replication.publishing.publish"],
        artifacts=lambda _: list(map(str, PAPER_STUDY)),
        config=CONFIG.stated,
    script:
        CALL


use rule publish as publish_our_study with:
    params:
        artifacts=lambda _: list(map(str, OUR_STUDY)),
        config=CONFIG.stated_for_ours,


def for_latex(paths):
    names = (str(path) for path in paths if Path(path).stem != MANUSCRIPT.stem)
    return [name for name in names if name.endswith((".tex", ".pdf"))]


rule typeset_article:
    """The article, from this run. Unless that has our study too, the published one stands in."""
    input:
        parts=for_latex(PAPER_STUDY + OUR_STUDY * HAS_OUR_STUDY),
        files=by_content(
            MANUSCRIPT,
            *([] if HAS_OUR_STUDY else for_latex(sorted(ROOT.glob("paper/reference/our_study*")))),
        ),
    output:
        pdf=f"{PAPER}/replication.pdf",
    params:
        code=["sdlrepro.replication.article.typeset"],
    script:
        CALL


# The article, from the published results.
use rule typeset_article as article with:
    input:
        parts=[],
        files=by_content(MANUSCRIPT, *for_latex(sorted(REFERENCE.glob("*.*")))),
    output:
        pdf=f"{PAPER}/article.pdf",
