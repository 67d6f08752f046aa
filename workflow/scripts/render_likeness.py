"""Compare the bilinear texture dictionaries with REC's, in numbers and in a figure."""

import numpy as np

from sdlrepro._base.files import read_npz
from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.report.figures import dictionary_grid
from sdlrepro.report.likeness import Compared, beside_rec, likeness, roughness
from sdlrepro.report.table import write_csv

with current_job() as job:
    variants = {
        name: read_npz(path)["SDL-D BL"]
        for name, path in zip(job.params.variants, job.input.variants, strict=True)
    }
    shown = beside_rec([read_npz(path) for path in job.input.seeds], variants)
    rec = shown["REC"].atoms
    noise = np.random.default_rng(0).standard_normal(rec.shape)
    rows = [
        {"dictionary": name, "likeness": one.likeness, "roughness": roughness(one.atoms)}
        for name, one in (shown | {"noise": Compared(noise, likeness(rec, noise))}).items()
    ]
    write_csv(job.output.csv, rows)
    dictionary_grid(stem(job.output[0]), shown)
