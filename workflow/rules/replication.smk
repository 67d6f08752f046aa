# The extensions' table, the verdicts, the article, and the check against the reference run.

REFERENCE = Path(config["reference"] or ROOT / "paper/reference")
EXTRA_TEXTURES = {
    name: texture_scores(name, [max(TEXTURES["sizes"])], EXTENSIONS["texture_repeats"])
    for name in EXTENSIONS["texture_pairs"]
}
SET_SCORES = {name: s["SDL-D L"] for name, s in TABLE1_SCORES.items() if "SDL-D L" in s}


def extension_files(_):
    """What `report.extensions.read_entries` reads."""
    return {
        "variants": list(zip(VARIANTS.values(), VARIANT_SCORES)),
        "kernels": [
            ({"dataset": EXTENSIONS["kernels"]["dataset"], **pick(condition, "variant")}, path)
            for condition, path in zip(CONDITIONS.values(), KERNEL_SCORES)
        ],
    }


rule render_extensions:
    input:
        VARIANT_SCORES,
        KERNEL_SCORES,
        list(SET_SCORES.values()),
        list(EXTRA_TEXTURES.values()),
    output:
        table_files("extensions", "Beyond the paper"),
    log:
        f"{LOGS}/render_extensions.log",
    localrule: True
    params:
        files=extension_files,
        sets=lambda _: SET_SCORES,
        textures=lambda _: EXTRA_TEXTURES,
        solver=EVERY_SOLVER,
        code=code_of("render_extensions"),
    script:
        "../scripts/render_extensions.py"


rule render_basis:
    input:
        l1=rules.learn_basis.output[0].format(penalty="l1"),
        log=rules.learn_basis.output[0].format(penalty="log"),
    output:
        figure_files("natural_basis", "Beyond the paper"),
    log:
        f"{LOGS}/render_basis.log",
    localrule: True
    params:
        code=code_of("render_basis"),
    script:
        "../scripts/render_basis.py"


rule judge_claims:
    input:
        rules.render_table1.input,
        VARIANT_SCORES,
        KERNEL_SCORES,
        textures=TABLE2_SCORES,
        probe=PROBE_SCORES,
    output:
        table_files("claims", "The paper"),
    log:
        f"{LOGS}/judge_claims.log",
    localrule: True
    params:
        scores=lambda _: TABLE1_SCORES,
        published=lambda _: {name: about(name)["published"] for name in config["datasets"]},
        published_textures=published_table2(),
        names=lambda _: {"textures": TEXTURES["pair"], "probe": PROBE_DATASET},
        files=extension_files,
        solver=EVERY_SOLVER,
        code=code_of("judge_claims"),
    script:
        "../scripts/judge_claims.py"


EXTENSION_ARTIFACTS = [
    *rules.render_extensions.output,
    *rules.render_basis.output,
    *rules.judge_claims.output,
]


use rule record_provenance as record_full_provenance with:
    input:
        ARTIFACTS,
        EXTENSION_ARTIFACTS,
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
        ARTIFACTS,
        EXTENSION_ARTIFACTS,
        VARIANT_SCORES,
        rules.record_provenance.output,
    output:
        f"{PAPER}/numbers.tex",
    log:
        f"{LOGS}/collect_numbers.log",
    localrule: True
    params:
        files=extension_files,
        code=code_of("collect_numbers"),
    script:
        "../scripts/collect_numbers.py"


rule typeset_article:
    input:
        ARTIFACTS,
        EXTENSION_ARTIFACTS,
        rules.collect_numbers.output,
        manuscript=ROOT / "paper/manuscript/replication.tex",
    output:
        f"{PAPER}/replication.pdf",
    log:
        f"{LOGS}/typeset_article.log",
    localrule: True
    script:
        "../scripts/typeset_article.py"


rule verify:
    """Compare this run with the reference run, and fail if they differ beyond tolerance."""
    input:
        expand(f"{PAPER}/{{name}}.csv", name=["table1", "table2", "figure3"]),
    log:
        f"{LOGS}/verify.log",
    retries: 0
    localrule: True
    params:
        reference=str(REFERENCE),
    script:
        "../scripts/verify.py"
