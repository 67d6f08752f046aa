"""Score one method's finished sets, together and alone."""

from sdlrepro.data.datasets import Dataset
from sdlrepro.estimators.storage import load
from sdlrepro.experiments.scoring import score, vote
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_record

with current_job() as job:
    data, decisions, sets = Dataset.load(job.input.data), [], []
    for path in job.input.models:
        print("predicting with", path)
        model = load(path)
        decisions.append(model.decision_function(data.X_test))
        sets.append({"options": model.get_params()} | score(vote(decisions[-1:]), data.y_test))
    record = {"m": len(data.y_train), "sets": sets} | score(vote(decisions), data.y_test)
    write_record(job.output[0], record)
