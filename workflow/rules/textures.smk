# Table 2's models.

TEXTURE_RUN = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}.json"
TEXTURE_ATOMS = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}-atoms.npz"
TEXTURE_MODEL = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}-{{column}}.npz"
TEXTURE_COLUMNS = DICTIONARY_COLUMNS.split("|")


def texture_runs(names, sizes, repeats):
    return expand(TEXTURE_RUN, source=map(slug, names), m=sizes, repeat=range(repeats))


rule train_textures:
    """Choose, train and score all six methods at one training size."""
    input:
        patches=rules.extract_patches.output[0],
        marker=marker_for("train_textures"),
    output:
        record=TEXTURE_RUN,
        atoms=TEXTURE_ATOMS,
        models=expand(TEXTURE_MODEL, column=TEXTURE_COLUMNS, allow_missing=True),
    log:
        f"{LOGS}/train_textures/{{source}}-m{{m}}-{{repeat}}.log",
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
        "../scripts/train_textures.py"
