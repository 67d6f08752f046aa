"""Score every method at one grid point on one fold."""

from sdlrepro.data.datasets import Dataset
from sdlrepro.experiments.digits import cross_validate
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import read_record, write_record

with current_job() as job:
    data, params, where = Dataset.load(job.input.data), job.params, job.wildcards
    options = {
        method: given | read_record(tuned)["best"]
        for (method, given), tuned in zip(params.options.items(), job.input.tuned, strict=True)
    }
    pair, fold = {"n_components": int(where.k), "kappa": float(where.kappa)}, int(where.fold)
    errors = cross_validate(
        data.X_train,
        data.y_train,
        options,
        pair,
        fold,
        params.budget,
        params.fold_seed,
        params.seed,
    )
    write_record(job.output[0], pair | {"fold": fold, "errors": errors})
