"""The same for a run of a comparison, whose table can be written without it."""

from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.pipeline.calls import call
from sdlrepro.pipeline.jobs import Job

run = call


def give_up(job: Job, reason: str) -> None:
    label, draw = job.params.run.label, job.params.run.draw
    Predictions(label, draw=draw, failure=reason).save(job.output[0])
