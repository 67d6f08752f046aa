"""Compare the bilinear texture dictionaries with REC's, in numbers and in a figure."""

import numpy as np

from sdlrepro._base.files import read_npz
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.replication.textures.figures import dictionary_grid
from sdlrepro.replication.textures.likeness import Compared, beside_rec, likeness, roughness


def run(job: Job) -> None:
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
