# Table 2's models.

TEXTURE_RUN = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}.json"
TEXTURE_ATOMS = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}-atoms.npz"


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
    log:
        f"{LOGS}/train_textures/{{source}}-m{{m}}-{{repeat}}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        name=lambda w: source_name(w).lower(),
        searches=lambda w: plan.texture_searches(CONFIG, source_name(w), int(w.m)),
        seed=seed_for("textures", "m", "repeat"),
    script:
        "../scripts/train_textures.py"
