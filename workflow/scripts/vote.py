"""Score one method's finished sets, together and alone."""

from dataclasses import replace

from sdlrepro.data.dataset import Dataset
from sdlrepro.estimators.storage import load
from sdlrepro.experiments.scoring import score
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_record
from sdlrepro.voting import elect

with current_job() as job:
    data, label, ballots, sets = Dataset.load(job.input.data), job.params.label, [], []
    n_train = len(data.y_train)
    for path in job.input.models:
        print("predicting with", path)
        model = load(path)
        ballots.append(model._ballot(data.X_test))
        sets.append(score(label, n_train, elect(ballots[-1:]), data.y_test, model.get_params()))
    together = score(label, n_train, elect(ballots), data.y_test, {})
    write_record(job.output[0], replace(together, sets=sets))
