# Table 1's other columns, the config's `classifiers`: k-NN, the Gaussian SVM, and users' own.


rule tune_baseline:
    input:
        data=DATASET,
        files=lambda w: by_content(*cell(w).column.entry.files),
        marker=marker_for("tune_baseline"),
    output:
        TUNED,
    log:
        f"{LOGS}/tune_baseline/{{source}}-{{column}}.log",
    wildcard_constraints:
        column=BASELINE_COLUMNS,
    priority: 1
    resources:
        mem_mb=growing(lambda w: cell(w).column.entry.mem_mb),
        runtime=growing(lambda w: cell(w).column.entry.runtime),
    params:
        label=lambda w: cell(w).label,
        classifier=lambda w: cell(w).classifier,
        code=lambda w: [cell(w).classifier.estimator],
        search=lambda w: cell(w).column.search,
        folds=lambda w: cell(w).tuning_folds,
    script:
        "../scripts/tune_baseline.py"


rule score_baseline:
    input:
        data=DATASET,
        tuned=TUNED,
        files=lambda w: by_content(*cell(w).column.entry.files),
        marker=marker_for("score_baseline"),
    output:
        TEST_SCORE,
    log:
        f"{LOGS}/score_baseline/{{source}}-{{column}}.log",
    wildcard_constraints:
        column="|".join(column.slug for column in BASELINES if not column.is_ours) or NOTHING,
    priority: 1
    resources:
        mem_mb=growing(lambda w: cell(w).column.entry.mem_mb),
        runtime=growing(lambda w: cell(w).column.entry.runtime),
    params:
        label=lambda w: cell(w).label,
        classifier=lambda w: cell(w).classifier,
        code=lambda w: [cell(w).classifier.estimator],
        max_train=lambda w: cell(w).max_train,
        seed=seed_for("baselines", "source"),
    script:
        "../scripts/score_baseline.py"


rule score_and_keep:
    """The same for an estimator of ours, whose model can be saved."""
    input:
        data=DATASET,
        tuned=TUNED,
        files=lambda w: by_content(*cell(w).column.entry.files),
        marker=marker_for("score_and_keep"),
    output:
        score=TEST_SCORE,
        model=CELL_MODEL,
    log:
        f"{LOGS}/score_and_keep/{{source}}-{{column}}.log",
    wildcard_constraints:
        column="|".join(column.slug for column in BASELINES if column.is_ours) or NOTHING,
    priority: 1
    resources:
        mem_mb=growing(lambda w: cell(w).column.entry.mem_mb),
        runtime=growing(lambda w: cell(w).column.entry.runtime),
    params:
        label=lambda w: cell(w).label,
        classifier=lambda w: cell(w).classifier,
        code=lambda w: [cell(w).classifier.estimator],
        max_train=lambda w: cell(w).max_train,
        seed=seed_for("baselines", "source"),
    script:
        "../scripts/score_and_keep.py"
