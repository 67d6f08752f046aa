"""Ordering the (k, κ) grid by cross-validation."""

from collections import defaultdict
from statistics import fmean

from sdlrepro.records import Record


def rank_pairs(scores: list[Record], method: str) -> list[Record]:
    """The pairs by mean error over the folds. Ties go to the smaller k, then the smaller κ."""
    errors = defaultdict(list)
    for score in scores:
        errors[score["n_components"], score["kappa"]].append(score["errors"][method])
    ranked = sorted((round(fmean(by_fold), 9), *pair) for pair, by_fold in errors.items())
    return [{"n_components": k, "kappa": kappa, "error": error} for error, k, kappa in ranked]
