# Table 2 and Figure 4.

from sdlrepro.benchmark.records import Label
from sdlrepro.replication import plan

TEXTURES = CONFIG.textures
PUBLISHED_TABLE2 = (
    PUBLISHED["table2"] if CONFIG.sources[TEXTURES.pair].brodatz == ["D5", "D92"] else {}
)
IMAGES = f"{RESULTS}/textures/{{source}}/images.npz"
TEXTURE_RUN = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}.json"
TEXTURE_ATOMS = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}-atoms.npz"
TEXTURE_MODEL = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}-{{column}}.npz"
TEXTURE_COLUMNS = list(map(column_slug, METHODS))
PAIR, LARGEST = slug(TEXTURES.pair), max(TEXTURES.sizes)
add_sources()


def texture_model(wildcards):
    """By default at the largest m and the first seed."""
    m, repeat = re.findall(r"\d+", wildcards.run) or (LARGEST, 0)
    return TEXTURE_MODEL.format(m=m, repeat=repeat, **cell(wildcards).wildcards)


def texture_runs(names, sizes, repeats):
    return expand(TEXTURE_RUN, source=map(slug, names), m=sizes, repeat=range(repeats))


TABLE2_RUNS = texture_runs([TEXTURES.pair], TEXTURES.sizes, TEXTURES.repeats)


use rule light as read_textures with:
    input:
        raw=downloads,
        files=own_files,
    output:
        images=IMAGES,
    params:
        code=["sdlrepro.replication.textures.album.read_pair"],
        names=lambda w: source_of(w).texture_names,


# Choose, train and score all six methods at one training size.
use rule heavy as train_textures with:
    input:
        images=IMAGES,
    output:
        TEXTURE_RUN,
        atoms=TEXTURE_ATOMS,
        models=expand(TEXTURE_MODEL, column=TEXTURE_COLUMNS, allow_missing=True),
    wildcard_constraints:
        m=r"\d+",
        repeat=r"\d+",
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        code=["sdlrepro.replication.textures.experiment.train_textures"],
        cutting=lambda w: plan.cutting(CONFIG, w.repeat),
        label=lambda w: Label(
            source_name(w).lower(), "", "textures", f"m = {w.m}, seed {int(w.repeat) + 1}"
        ),
        m=lambda w: int(w.m),
        searches=lambda w: plan.texture_searches(CONFIG, source_name(w), int(w.m)),
        schema=lambda w: plan.texture_schema(CONFIG, source_name(w)),
        seed=seed_for("textures", "m", "repeat"),


use rule export_model as export_texture_model with:
    input:
        source=texture_model,
    output:
        target=f"{MODELS}/{{folder}}/{{run,(m[0-9]+-[0-9]+/)?}}{{column}}.npz",
    wildcard_constraints:
        folder=folders_that(lambda source: not source.is_labelled),
        column=any_of(TEXTURE_COLUMNS),


use rule light as render_table2 with:
    input:
        runs=TABLE2_RUNS,
    output:
        table_files("table2", "Results"),
    params:
        code=["sdlrepro.replication.textures.report.table2"],
        title=lambda _: CONFIG.title(TEXTURES.pair),
        published=PUBLISHED_TABLE2,


# With the textures, and without them for those that may not be redistributed.
use rule light as render_figure4 with:
    input:
        images=IMAGES.format(source=PAIR),
        atoms=TEXTURE_ATOMS.format(source=PAIR, m=LARGEST, repeat=0),
        run=TEXTURE_RUN.format(source=PAIR, m=LARGEST, repeat=0),
    output:
        figure=figure_files("figure4", "Results"),
        bare=list(multiext(f"{PAPER}/figure4_dictionaries", ".pdf", ".png")),
    params:
        code=["sdlrepro.replication.figures.figure4"],


TABLE2_ARTIFACTS = [*rules.render_table2.output, *rules.render_figure4.output]
TEXTURE_MODELS = [f"{MODELS}/{folder_name(TEXTURES.pair)}/{name}.npz" for name in TEXTURE_COLUMNS]
