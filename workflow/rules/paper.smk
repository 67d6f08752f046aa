# Records to the paper's tables and figures.

import yaml

PUBLISHED = yaml.safe_load((ROOT / "config/published.yaml").read_text(encoding="utf-8"))
COLUMNS = [*config["methods"], *config["baselines"]["methods"]]
TEXTURES = config["textures"]
TABLE2_SCORES = texture_scores(TEXTURES["pair"], TEXTURES["sizes"], TEXTURES["repeats"])


def about(name):
    """A data set's title, and the published row that belongs beside it."""
    source = config["sources"][name]
    published = PUBLISHED["table1"].get(source.get("builtin"), {})
    return {"title": source.get("title", name), "published": published}


def published_table2():
    is_papers = config["sources"][TEXTURES["pair"]].get("brodatz") == ["D5", "D92"]
    return PUBLISHED["table2"] if is_papers else {}


def solver_names(sections):
    solvers = {
        section[f].get("solver", "stochastic") for section in sections for f in ("sdl-g", "sdl-d")
    }
    return " and the ".join(sorted(solvers))


def digit_training(names):
    return [
        {f: training_options(name, f"{f.upper()} L") for f in ("sdl-g", "sdl-d")} for name in names
    ]


DIGIT_SOLVER = solver_names(digit_training(config["datasets"]))
TEXTURE_SOLVER = solver_names([TEXTURES["training"]])
EVERY_SOLVER = solver_names([*digit_training(config["datasets"]), TEXTURES["training"]])


def shown(name, suffix, category):
    caption = f"../report/{name}.rst"
    return report(f"{PAPER}/{name}.{suffix}", caption, category=category, labels={"name": name})


def table_files(name, category):
    return [*multiext(f"{PAPER}/{name}", ".tex", ".csv", ".md"), shown(name, "html", category)]


def figure_files(name, category):
    return [f"{PAPER}/{name}.pdf", shown(name, "png", category)]


TABLE1_SCORES = {
    name: {m: TEST_SCORE.format(source=slug(name), method=METHOD_SLUGS[m]) for m in COLUMNS}
    for name in config["datasets"]
}


rule render_table1:
    input:
        [path for by_method in TABLE1_SCORES.values() for path in by_method.values()],
    output:
        table_files("table1", "The paper"),
    log:
        f"{LOGS}/render_table1.log",
    localrule: True
    params:
        scores=lambda _: TABLE1_SCORES,
        about=lambda _: {name: about(name) for name in config["datasets"]},
        solver=DIGIT_SOLVER,
        code=code_of("render_table1"),
    script:
        "../scripts/render_table1.py"


rule render_table2:
    input:
        TABLE2_SCORES,
    output:
        table_files("table2", "The paper"),
    log:
        f"{LOGS}/render_table2.log",
    localrule: True
    params:
        name=lambda _: TEXTURES["pair"],
        published=published_table2(),
        solver=TEXTURE_SOLVER,
        code=code_of("render_table2"),
    script:
        "../scripts/render_table2.py"


rule render_figure3:
    input:
        dictionaries=rules.train_one_vs_all.output[0].format(source=slug(DICTIONARY_DATASET)),
        probe=PROBE_SCORES,
    output:
        figure_files("figure3", "The paper"),
        csv=f"{PAPER}/figure3.csv",
    log:
        f"{LOGS}/render_figure3.log",
    localrule: True
    params:
        titles=lambda _: {
            "dictionaries": about(DICTIONARY_DATASET)["title"],
            "probe": about(PROBE_DATASET)["title"],
        },
        solver=solver_names(digit_training([PROBE_DATASET])),
        code=code_of("render_figure3"),
    script:
        "../scripts/render_figure3.py"


rule render_figure4:
    """With the textures, and without them for those that may not be redistributed."""
    input:
        images=rules.read_textures.output[0].format(source=slug(TEXTURES["pair"])),
        atoms=TEXTURE_ATOMS.format(
            source=slug(TEXTURES["pair"]), m=max(TEXTURES["sizes"]), repeat=0
        ),
    output:
        figure_files("figure4", "The paper"),
        multiext(f"{PAPER}/figure4_dictionaries", ".pdf", ".png"),
    log:
        f"{LOGS}/render_figure4.log",
    localrule: True
    params:
        solver=TEXTURE_SOLVER,
        code=code_of("render_figure4"),
    script:
        "../scripts/render_figure4.py"


rule render_cross_validation:
    input:
        [fold_scores(slug(name)) for name in config["datasets"]],
    output:
        figure_files("cross_validation", "Model selection"),
        csv=f"{PAPER}/cross_validation.csv",
    log:
        f"{LOGS}/render_cross_validation.log",
    localrule: True
    params:
        scores=lambda _: {name: fold_scores(slug(name)) for name in config["datasets"]},
        titles=lambda _: {name: about(name)["title"] for name in config["datasets"]},
        methods=config["methods"],
        n_best=config["grid"]["n_best"],
        solver=DIGIT_SOLVER,
        code=code_of("render_cross_validation"),
    script:
        "../scripts/render_cross_validation.py"


rule list_tuning:
    """Every setting that was tried once per data set, with its validation error."""
    input:
        [tuned(slug(name), method) for name in config["datasets"] for method in COLUMNS],
    output:
        report(
            f"{PAPER}/tuning.csv",
            "../report/tuning.rst",
            category="Model selection",
            labels={"name": "tuning"},
        ),
    log:
        f"{LOGS}/list_tuning.log",
    localrule: True
    params:
        labels=lambda _: [(name, method) for name in config["datasets"] for method in COLUMNS],
        code=code_of("list_tuning"),
    script:
        "../scripts/list_tuning.py"


ARTIFACTS = [
    *expand(f"{PAPER}/table{{n}}.{{suffix}}", n=[1, 2], suffix=["tex", "csv", "md"]),
    *expand(
        f"{PAPER}/{{name}}.{{suffix}}",
        name=["figure3", "figure4", "cross_validation"],
        suffix=["pdf", "png"],
    ),
    *expand(f"{PAPER}/{{name}}.csv", name=["figure3", "cross_validation", "tuning"]),
]


rule record_provenance:
    input:
        ARTIFACTS,
    output:
        f"{PAPER}/provenance.json",
    log:
        f"{LOGS}/record_provenance.log",
    localrule: True
    params:
        logs=LOGS,
    script:
        "../scripts/record_provenance.py"
