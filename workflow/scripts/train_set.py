"""Train the set of one rank."""

from sdlrepro.data.datasets import Dataset
from sdlrepro.estimators.storage import save
from sdlrepro.experiments.digits import fit_classifier
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import read_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    pair = read_record(job.input.ranking)["pairs"][int(job.wildcards.rank) - 1]
    options = params.options | read_record(job.input.tuned)["best"]
    options |= {"n_components": pair["n_components"], "kappa": pair["kappa"]}
    model = fit_classifier(
        data.X_train, data.y_train, params.method, options, params.seed, job.threads
    )
    save(model.set_params(n_jobs=None, verbose=0), job.output[0])
