"""The protocol of the UCR anomaly archive (Wu and Keogh, 2021), in which each series has one."""

import re
from pathlib import Path

import numpy as np

from sdlrepro.benchmark.baselines import seeded
from sdlrepro.benchmark.evaluating import cpu_clock
from sdlrepro.benchmark.predictions import Predictions, Training
from sdlrepro.benchmark.runs import Run
from sdlrepro.pipeline.usage import peak_mb

# The signal, of which some have noisy twins; where training ends; and the anomaly's range.
_NAME = re.compile(r"\d+_UCR_Anomaly_(?:DISTORTED|NOISE)*(.+)_(\d+)_(\d+)_(\d+)\.txt")
_NEAR = 100  # steps


def locate(files: list[str], run: Run) -> Predictions:
    """Each series is one test sample: a fault, which is found if the first place is near it."""
    names = list(
        filter(None, map(_NAME.fullmatch, sorted(x.name for x in Path(files[0]).iterdir())))
    )
    if not names:
        raise ValueError(f"{files[0]} has no file such as 001_UCR_Anomaly_NAME_2000_2500_2600.txt.")
    found, fit_seconds, predict_seconds = [], 0.0, 0.0
    for name in names:
        end, start, stop = map(int, name.groups()[1:])
        normal, new = np.split(np.loadtxt(Path(files[0], name[0])), [end])
        detector = seeded(run.recipe.search.base.build(), run.recipe.seed)
        with cpu_clock() as clock:
            began = clock()
            detector.fit([normal])
            fit_seconds += (fitted := clock()) - began
            first = detector.locate(new).iloc[0]
            predict_seconds += clock() - fitted
        found.append(int(start - _NEAR <= end + (first.start + first.stop) / 2 <= stop + _NEAR))
    return Predictions(
        run.label,
        Training(len(names)),
        y=np.ones(len(names), int),
        predicted=np.array(found),
        rows=np.arange(len(names)),
        groups=np.array([name[1] for name in names]),
        draw=run.draw,
        fit_seconds=fit_seconds,
        predict_seconds=predict_seconds,
        peak_mb=peak_mb(),
    )
