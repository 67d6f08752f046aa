"""Judging codes by Eq. (5) itself, in plain NumPy, whatever found them."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

_OF_KAPPA = 1e-3  # the objective is then within about this share of its minimum
_OF_SCALE = 1e-13  # of q; float64 can do no better, however small κ is


class Problem(NamedTuple):
    """Eq. (5) for one signal and one label. Without heads it is the lasso."""

    gram: np.ndarray  # (k, k)
    correlation: np.ndarray  # (k,)
    kappa: float
    lambda0: float
    slopes: np.ndarray  # (n_heads, k)
    offsets: np.ndarray  # (n_heads,)
    label: int
    positive: bool


class Verdict(NamedTuple):
    cost: float  # S/λ₀ − ‖x‖²
    pulls: np.ndarray  # (n_heads,)
    is_optimal: bool


def judge(problem: Problem, code: np.ndarray) -> Verdict:
    gram, correlation, kappa, lambda0, slopes, offsets, label, positive = problem
    rebuilt, n_heads = gram @ code, len(offsets)
    cost = code @ (rebuilt - 2 * correlation) + kappa * np.abs(code).sum()
    pulls, force = np.zeros(n_heads), np.zeros(len(code))
    if n_heads:
        log_shares = log_softmax(np.r_[np.zeros(int(n_heads == 1)), slopes @ code + offsets])
        pulls = ((np.arange(len(log_shares)) == label) - np.exp(log_shares))[-n_heads:]
        force, cost = pulls @ slopes / (2 * lambda0), cost - log_shares[label] / lambda0

    residual = correlation + force - rebuilt
    beyond = (residual if positive else np.abs(residual)) - kappa / 2
    violations = np.where(code != 0, np.abs(residual - np.sign(code) * kappa / 2), beyond)
    allowed = _OF_KAPPA * kappa / 2 + _OF_SCALE * np.abs(correlation).max()
    # What rounding may hide counts against a code, so a huge one cannot pass by luck.
    hidden = np.finfo(float).eps * (np.abs(gram) @ np.abs(code))
    return Verdict(float(cost), pulls, bool((violations + hidden <= allowed).all()))
