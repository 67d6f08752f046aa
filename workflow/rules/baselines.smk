# Table 1's rivals: k-NN and the Gaussian SVM.


rule tune_baseline:
    input:
        data=DATASET,
    output:
        f"{RESULTS}/tuning/{{source}}/{{baseline}}.json",
    log:
        f"{LOGS}/tune_baseline/{{source}}-{{baseline}}.log",
    priority: 1
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        method=lambda w: METHOD_NAMES[w.baseline],
        grid=lambda w: config["baselines"]["search"][METHOD_NAMES[w.baseline]],
        budget=pick(config["baselines"], "folds", "max_samples"),
        preprocess=preprocessing_of,
        seed=seed_for("baselines", "source"),
        code=code_of("tune_baseline"),
    script:
        "../scripts/tune_baseline.py"


rule score_baseline:
    input:
        data=DATASET,
        tuned=rules.tune_baseline.output[0],
    output:
        f"{RESULTS}/scores/{{source}}/{{baseline}}.json",
    log:
        f"{LOGS}/score_baseline/{{source}}-{{baseline}}.log",
    priority: 1
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(20),
    params:
        method=lambda w: METHOD_NAMES[w.baseline],
        max_train=config["baselines"]["max_train"],
        preprocess=preprocessing_of,
        seed=seed_for("baselines", "source"),
        code=code_of("score_baseline"),
    script:
        "../scripts/score_baseline.py"
