# The extensions' table, the verdicts, the article, and the check against the reference run.

REFERENCE = Path(CONFIG.reference or ROOT / "paper/reference")
EVERY_SOLVER = plan.solver_names(CONFIG, CONFIG.datasets, textures=True)


rule render_extensions:
    input:
        variants=VARIANT_SCORES,
        kernels=KERNEL_SCORES,
        votes=paths(TEST_SCORE, [one for one in CELLS if one.column.name == "SDL-D L"]),
        textures=texture_runs(
            EXTENSIONS.texture_pairs, max(TEXTURES.sizes), EXTENSIONS.texture_repeats
        ),
        marker=marker_for("render_extensions"),
    output:
        table_files("extensions", "Beyond the paper"),
    log:
        f"{LOGS}/render_extensions.log",
    localrule: True
    params:
        solver=EVERY_SOLVER,
    script:
        "../scripts/render_extensions.py"


rule render_basis:
    input:
        l1=rules.learn_basis.output[0].format(penalty="l1"),
        log=rules.learn_basis.output[0].format(penalty="log"),
        marker=marker_for("render_basis"),
    output:
        figure_files("natural_basis", "Beyond the paper"),
    log:
        f"{LOGS}/render_basis.log",
    localrule: True
    script:
        "../scripts/render_basis.py"


rule judge_claims:
    input:
        scores=paths(TEST_SCORE, CELLS),
        variants=VARIANT_SCORES,
        kernels=KERNEL_SCORES,
        textures=TABLE2_RUNS,
        probe=PROBE_POINTS,
        marker=marker_for("judge_claims"),
    output:
        table_files("claims", "The paper"),
    log:
        f"{LOGS}/judge_claims.log",
    localrule: True
    params:
        published=PUBLISHED_TABLE1,
        published_textures=PUBLISHED_TABLE2,
        probe_dataset=lambda _: CONFIG.probe_dataset.lower(),
        solver=EVERY_SOLVER,
    script:
        "../scripts/judge_claims.py"


EXTENSION_ARTIFACTS = [
    *rules.render_extensions.output,
    *rules.render_basis.output,
    *rules.judge_claims.output,
]


use rule record_provenance as record_full_provenance with:
    input:
        artifacts=ARTIFACTS + EXTENSION_ARTIFACTS,
        marker=marker_for("record_full_provenance", script="record_provenance"),
    output:
        f"{PAPER}/provenance_with_extensions.json",
    log:
        f"{LOGS}/record_full_provenance.log",


rule extensions:
    """The experiments beyond the paper, and the verdicts on its claims."""
    input:
        EXTENSION_ARTIFACTS,
        rules.record_full_provenance.output,
    localrule: True


rule collect_numbers:
    input:
        table1=f"{PAPER}/table1.csv",
        table2=f"{PAPER}/table2.csv",
        figure3=f"{PAPER}/figure3.csv",
        extensions=f"{PAPER}/extensions.csv",
        claims=f"{PAPER}/claims.csv",
        provenance=f"{PAPER}/provenance.json",
        variants=VARIANT_SCORES,
        marker=marker_for("collect_numbers"),
    output:
        f"{PAPER}/numbers.tex",
    log:
        f"{LOGS}/collect_numbers.log",
    localrule: True
    script:
        "../scripts/collect_numbers.py"


rule typeset_article:
    input:
        parts=[
            *(path for path in ARTIFACTS + EXTENSION_ARTIFACTS if path.endswith((".tex", ".pdf"))),
            *rules.collect_numbers.output,
        ],
        files=by_content(ROOT / "paper/manuscript/replication.tex"),
        marker=marker_for("typeset_article"),
    output:
        f"{PAPER}/replication.pdf",
    log:
        f"{LOGS}/typeset_article.log",
    localrule: True
    script:
        "../scripts/typeset_article.py"


# The extensions are compared only if they have been built, and are then brought up to date first.
VERIFIED = ["table1", "table2", "figure3"] + ["extensions"] * Path(PAPER, "extensions.csv").exists()


rule verify:
    """Compare this run with the reference run, and fail if they differ beyond tolerance."""
    input:
        ours=[f"{PAPER}/{name}.csv" for name in VERIFIED],
        files=by_content(*(REFERENCE / f"{name}.csv" for name in VERIFIED)),
    log:
        f"{LOGS}/verify.log",
    retries: 0
    localrule: True
    script:
        "../scripts/verify.py"
