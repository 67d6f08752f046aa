# Table 1's other columns, the config's `classifiers`: k-NN, the Gaussian SVM, and users' own.

SAVING = ["sdlrepro.estimators.storage.save", "sdlrepro.estimators.workflow_model.WorkflowModel"]


rule tune_baseline:
    input:
        data=DATASET,
        files=lambda w: by_content(*cell(w).column.entry.files),
    output:
        TUNED,
    wildcard_constraints:
        column=columns_that(lambda column: not column.method),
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
        "../../scripts/benchmark/tune_baseline.py"


rule score_baseline:
    input:
        data=DATASET,
        tuned=TUNED,
        files=lambda w: by_content(*cell(w).column.entry.files),
    output:
        score=TEST_SCORE,
    wildcard_constraints:
        column=columns_that(lambda column: not column.is_ours),
    priority: 1
    resources:
        mem_mb=growing(lambda w: cell(w).column.entry.mem_mb),
        runtime=growing(lambda w: cell(w).column.entry.runtime),
    params:
        label=lambda w: cell(w).label,
        classifier=lambda w: cell(w).classifier,
        code=lambda w: [cell(w).classifier.estimator, *SAVING * cell(w).column.is_ours],
        max_train=lambda w: cell(w).max_train,
        seed=lambda w: cell(w).fit_seed,
    script:
        "../../scripts/benchmark/score_baseline.py"


# The same for an estimator of ours, whose model can be saved.
use rule score_baseline as score_and_keep with:
    output:
        score=TEST_SCORE,
        model=CELL_MODEL,
    wildcard_constraints:
        column=columns_that(lambda column: column.is_ours and not column.method),
