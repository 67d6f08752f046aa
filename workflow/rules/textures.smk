# Table 2's models.

TEXTURE_SCORES = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}.json"
TEXTURE_ATOMS = f"{RESULTS}/textures/{{source}}/m{{m}}-{{repeat}}-atoms.npz"


def texture_scores(name, sizes, repeats):
    return expand(TEXTURE_SCORES, source=slug(name), m=sorted(sizes), repeat=range(repeats))


rule train_textures:
    """Choose, train and score all six methods at one training size."""
    input:
        patches=rules.extract_patches.output[0],
    output:
        scores=TEXTURE_SCORES,
        atoms=TEXTURE_ATOMS,
    log:
        f"{LOGS}/train_textures/{{source}}-m{{m}}-{{repeat}}.log",
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings=pick(
            config["textures"], "n_components", "kappa", "max_passes", "training", "search"
        ),
        preprocess=preprocessing_of,
        seed=seed_for("textures", "m", "repeat"),
        code=code_of("train_textures"),
    script:
        "../scripts/train_textures.py"
