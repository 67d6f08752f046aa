"""What the probe reports. Errors are in percent."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np


@dataclass(frozen=True)
class ProbePoint:
    mu: float
    svm_costs: list[float]  # the C of each dictionary's SVM
    wrong_by_sample: list[int]  # how many of those SVMs are wrong on each test sample

    @property
    def error(self) -> float:
        return 100 * fmean(self.wrong_by_sample) / len(self.svm_costs)

    @property
    def losses(self) -> np.ndarray:
        """(n_test,) the share of the SVMs that are wrong on each sample."""
        return 100 * np.array(self.wrong_by_sample) / len(self.svm_costs)
