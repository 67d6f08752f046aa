"""Fill numba's cache, by training each kind of model once on a few random samples."""

import os

import numpy as np

from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_text

with current_job() as job:
    os.environ["SDLREPRO_KERNEL_CACHE"] = "read-write"  # read when the kernels are imported
    from sdlrepro.estimators.classifier import SDLClassifier
    from sdlrepro.estimators.transformer import SparseCoding

    X = np.random.default_rng(0).normal(size=(8, 4))
    for model in ("linear", "bilinear"):
        SDLClassifier(2, model=model, max_iter=3, rec_iter=1).fit(X, np.arange(8) % 2).predict(X)
    SparseCoding(2, tol=1).fit(X)
    write_text(job.output[0], "")
