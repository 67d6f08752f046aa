# Table 2 and Figure 4.

from sdlrepro.replication.textures import plan as texture_plan

TEXTURES = CONFIG.textures
TEXTURE_SOLVER = solver_names(CONFIG, [], TEXTURES.training)
PUBLISHED_TABLE2 = (
    PUBLISHED["table2"] if CONFIG.sources[TEXTURES.pair].brodatz == ["D5", "D92"] else {}
)
TEXTURE_RUN = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}.json"
TEXTURE_ATOMS = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}-atoms.npz"
TEXTURE_MODEL = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}-{{column}}.npz"
TEXTURE_COLUMNS = DICTIONARY_COLUMNS.split("|")


def texture_model(wildcards):
    """By default at the largest m and the first seed."""
    m, repeat = re.findall(r"\d+", wildcards.run) or (max(TEXTURES.sizes), 0)
    return TEXTURE_MODEL.format(m=m, repeat=repeat, **cell(wildcards).wildcards)


def texture_runs(names, sizes, repeats):
    return expand(TEXTURE_RUN, source=map(slug, names), m=sizes, repeat=range(repeats))


TABLE2_RUNS = texture_runs([TEXTURES.pair], TEXTURES.sizes, TEXTURES.repeats)


rule read_textures:
    input:
        raw=downloads,
        files=own_files,
    output:
        f"{RESULTS}/textures/{{source}}/images.npz",
    localrule: True
    params:
        names=lambda w: source_of(w).texture_names,
    script:
        "../../scripts/replication/read_textures.py"


rule extract_patches:
    input:
        images=rules.read_textures.output[0],
    output:
        f"{RESULTS}/textures/{{source}}/patches-{{repeat}}.npz",
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        cutting=lambda w: texture_plan.cutting(CONFIG, w.repeat),
    script:
        "../../scripts/replication/extract_patches.py"


rule train_textures:
    """Choose, train and score all six methods at one training size."""
    input:
        patches=rules.extract_patches.output[0],
    output:
        record=TEXTURE_RUN,
        atoms=TEXTURE_ATOMS,
        models=expand(TEXTURE_MODEL, column=TEXTURE_COLUMNS, allow_missing=True),
    wildcard_constraints:
        m=r"\d+",
        repeat=r"\d+",
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        name=lambda w: source_name(w).lower(),
        searches=lambda w: texture_plan.texture_searches(CONFIG, source_name(w), int(w.m)),
        reading=lambda w: texture_plan.texture_reading(CONFIG, source_name(w)),
        seed=seed_for("textures", "m", "repeat"),
    script:
        "../../scripts/replication/train_textures.py"


use rule export_model as export_texture_model with:
    input:
        model=texture_model,
    output:
        f"{MODELS}/{{folder}}/{{run,(m[0-9]+-[0-9]+/)?}}{{column}}.npz",
    wildcard_constraints:
        folder=folders_that(lambda source: not source.is_labelled),
        column=DICTIONARY_COLUMNS,


rule render_table2:
    input:
        runs=TABLE2_RUNS,
    output:
        table_files("table2", "Results"),
    localrule: True
    params:
        title=lambda _: CONFIG.title(TEXTURES.pair),
        published=PUBLISHED_TABLE2,
        solver=TEXTURE_SOLVER,
    script:
        "../../scripts/replication/render_table2.py"


rule render_figure4:
    """With the textures, and without them for those that may not be redistributed."""
    input:
        images=rules.read_textures.output[0].format(source=slug(TEXTURES.pair)),
        atoms=TEXTURE_ATOMS.format(source=slug(TEXTURES.pair), m=max(TEXTURES.sizes), repeat=0),
    output:
        figure_files("figure4", "Results"),
        multiext(f"{PAPER}/figure4_dictionaries", ".pdf", ".png"),
    localrule: True
    params:
        solver=TEXTURE_SOLVER,
    script:
        "../../scripts/replication/render_figure4.py"


TABLE2_ARTIFACTS = [*rules.render_table2.output, *rules.render_figure4.output]
TEXTURE_MODELS = expand(
    rules.export_texture_model.output[0],
    folder=folder_name(TEXTURES.pair),
    run="",
    column=TEXTURE_COLUMNS,
)
