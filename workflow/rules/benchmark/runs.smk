# The one kind of job behind every table: a column on a split of a source gives predictions.

from sdlrepro.benchmark.runs import SAVING

CELL_RUN = f"{RESULTS}/runs/{{source}}/{{column}}{{again}}.npz"
CELL_MODEL = f"{RESULTS}/models/{{source}}/{{column}}{{again}}.npz"
NAMED_RUN = f"{RESULTS}/experiments/{{name}}.npz"
PLANS = {}  # of the runs that go by a name


def plan_of(wildcards):
    return PLANS[wildcards.name] if wildcards.get("name") else cell(wildcards).plan


def named_runs(plans):
    """Add these runs, by name, and return their files."""
    PLANS.update(plans)
    return expand(NAMED_RUN, name=plans)


rule evaluate:
    """Go through the stages that no other job has, and predict the test samples."""
    input:
        data=lambda w: DATASET.format(source=plan_of(w).source) if plan_of(w).source else [],
        tuned=lambda w: path_of(TUNED, plan_of(w).tuned),
        points=lambda w: points_of(plan_of(w).ranked),
        finalists=lambda w: finalists_of(plan_of(w).ranked),
        sets=lambda w: sets_of(plan_of(w).voting),
        files=lambda w: by_content(*plan_of(w).entry.files),
    output:
        CELL_RUN,
    priority: lambda w: plan_of(w).entry.runtime
    resources:
        mem_mb=growing(lambda w: plan_of(w).entry.mem_mb),
        runtime=growing(lambda w: plan_of(w).entry.runtime),
    params:
        code=lambda w: plan_of(w).code,
        run=lambda w: plan_of(w).run,
    script:
        CALL


use rule evaluate as evaluate_and_keep with:
    output:
        CELL_RUN,
        model=CELL_MODEL,
    wildcard_constraints:
        column=SAVED_COLUMNS,
    params:
        code=lambda w: [*plan_of(w).code, *SAVING],


ruleorder: evaluate_and_keep > evaluate


use rule evaluate as evaluate_row with:
    output:
        NAMED_RUN,
