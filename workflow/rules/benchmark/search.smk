# Table 1's searches. Every column is tuned. A dictionary method with a grid then has jobs that
# cross-validate its points, retrain the best few, and train the sets that will vote.

TUNED = f"{RESULTS}/tuning/{{source}}/{{column}}.json"
GRID_POINT = f"{RESULTS}/cross_validation/{{source}}/{{column}}-k{{k}}-kappa{{kappa}}.json"
FINALIST = f"{RESULTS}/finalists/{{source}}/{{column}}-place{{place}}.json"
SET = f"{RESULTS}/models/{{source}}/{{column}}{{again}}-rank{{rank}}.npz"
TUNERS = {False: "sdlrepro.benchmark.baselines.tune", True: "sdlrepro.benchmark.dictionaries.tune"}


def points_of(one):
    points = one.points if one else []
    return [GRID_POINT.format(**one.wildcards, k=k, kappa=kappa) for k, kappa in points]


def finalists_of(one):
    return paths(FINALIST, [one], place=range(1, one.n_finalists + 1)) if points_of(one) else []


def sets_of(one):
    return paths(SET, [one], rank=range(1, len(one.set_seeds) + 1)) if one else []


# Search a column's grid. SDL takes λ₂ from REC, and then chooses λ₀, and SDL-D μ too.
use rule heavy as tune with:
    input:
        data=DATASET,
        rec=lambda w: path_of(TUNED, cell(w).rec),
        files=lambda w: by_content(*cell(w).entry.files),
    output:
        TUNED,
    priority: FIRST
    resources:
        mem_mb=growing(lambda w: cell(w).entry.mem_mb),
        runtime=growing(lambda w: cell(w).entry.runtime),
    params:
        code=lambda w: [TUNERS[cell(w).is_dictionary]]
        + [cell(w).entry.estimator] * (not cell(w).is_dictionary),
        label=lambda w: cell(w).label,
        search=lambda w: cell(w).search,


# Score one method at one (k, κ) on every fold.
use rule heavy as cross_validate with:
    input:
        data=DATASET,
        tuned=TUNED,
    output:
        GRID_POINT,
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        code=["sdlrepro.benchmark.dictionaries.cross_validate"],
        validation=lambda w: cell(w).validation(int(w.k), float(w.kappa)),


# Score one of the cheap search's best points without its caps on samples and steps.
use rule heavy as retrain_finalist with:
    input:
        data=DATASET,
        tuned=TUNED,
        points=lambda w: points_of(cell(w)),
    output:
        FINALIST,
    priority: FIRST
    params:
        code=["sdlrepro.benchmark.dictionaries.retrain_finalist"],
        validation=lambda w: cell(w).finalist,
        place=lambda w: int(w.place) - 1,


# Train one set of models on the whole training set. `sdlrepro.load` opens it.
use rule heavy as train_set with:
    input:
        data=DATASET,
        tuned=TUNED,
        points=lambda w: points_of(cell(w)),
        finalists=lambda w: finalists_of(cell(w)),
    output:
        model=SET,
    priority: FIRST
    params:
        code=["sdlrepro.benchmark.sets.train_set"],
        settings=lambda w: cell(w).settings,
        place=lambda w: int(w.rank) - 1,
        seed=lambda w: cell(w).set_seeds[int(w.rank) - 1],
