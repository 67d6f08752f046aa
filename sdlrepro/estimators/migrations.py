"""Bringing the model files of earlier releases up to today's format. Each step has a fixture."""

import numpy as np

from sdlrepro.estimators.packing import Header
from sdlrepro.estimators.stored import Arrays


def _from_version_1(header: Header, arrays: Arrays) -> None:
    if header["estimator"] == "SDLClassifier":
        for name in ("lambda2", "learning_rate"):
            arrays[f"{name}_"] = np.array(header["parameters"][name], float)
        arrays["start_error_"] = np.array(np.nan)


def _from_version_2(header: Header, arrays: Arrays) -> None:
    """Whatever version 3 adds has a default that means what version 2 did."""


_STEPS = (_from_version_1, _from_version_2)
FORMAT_VERSION = len(_STEPS) + 1


def migrate(version: int, header: Header, arrays: Arrays) -> None:
    """Change the content of a file of this version, in place."""
    for step in _STEPS[version - 1 :]:
        step(header, arrays)
