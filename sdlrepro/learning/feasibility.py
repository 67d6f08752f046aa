"""Saying before a fit that it cannot be held in memory, or that it will be slow."""

import warnings

from sdlrepro.learning.settings import Settings, count_heads, count_models
from sdlrepro.learning.task import Task

MAX_PAIRWISE_CLASSES = 500
MAX_MODEL_BYTES = 2**32
_MANY_CLASSES = 30
_ADVICE = (
    "With many classes use multiclass='softmax' and solver='task-driven', and more n_components, "
    "since all classes then share one dictionary."
)


def check_feasible(settings: Settings, task: Task) -> None:
    p, multiclass = task.n_classes, settings.multiclass
    if multiclass == "ovo" and p > MAX_PAIRWISE_CLASSES:
        raise ValueError(
            f"{p:,} classes need {count_models('ovo', p):,} pairwise models; the limit is "
            f"{MAX_PAIRWISE_CLASSES} classes. {_ADVICE}"
        )
    n_blocks = 1 + (settings.model == "bilinear") * count_heads(multiclass, p)
    n_values = (
        count_models(multiclass, p) * n_blocks * settings.n_components * task.train.X.shape[1]
    )
    if 4 * n_values > MAX_MODEL_BYTES:
        raise ValueError(
            f"The models for {p:,} classes would take {4 * n_values / 2**30:,.1f} GiB; the limit "
            f"is {MAX_MODEL_BYTES // 2**30}. Use fewer n_components or features. {_ADVICE}"
        )


def warn_if_slow(settings: Settings, n_classes: int) -> None:
    """Only where the cost grows with the square of the classes, since that has a remedy."""
    is_pairwise = settings.multiclass == "ovo"
    codes_each_class = settings.multiclass == "softmax" and not settings.scores_lasso_codes
    if n_classes >= _MANY_CLASSES and (is_pairwise or codes_each_class):
        pairs = f"{count_models('ovo', n_classes):,} models"
        cause = pairs if is_pairwise else "a code for each class and sample"
        warnings.warn(
            f"This will be slow: {n_classes:,} classes need {cause}. {_ADVICE}", stacklevel=3
        )
