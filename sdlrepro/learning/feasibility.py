"""Saying before a fit that it cannot be held in memory, or that it will be slow."""

import warnings

from sdlrepro.costs import Size, count_heads, count_models, path_seconds, start_seconds
from sdlrepro.learning.task import Task
from sdlrepro.settings import Settings

MAX_PAIRWISE_CLASSES = 500
MAX_MODEL_BYTES = 2**32
_MANY_CLASSES = 20
_SLOW_SECONDS = 20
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


def warn_if_slow(settings: Settings, size: Size, n_fits: int) -> None:
    """Only where the number of classes is the cause, since only that has a remedy."""
    is_remedy = settings.multiclass == "softmax" and settings.scores_lasso_codes
    seconds = n_fits * (start_seconds(settings, size) + path_seconds(settings, size))
    if size.n_classes >= _MANY_CLASSES and seconds > _SLOW_SECONDS and not is_remedy:
        n_models = count_models(settings.multiclass, size.n_classes)
        cause = f"{n_models:,} models" if n_models > 1 else "a code for each class and sample"
        warnings.warn(
            f"This will be slow: {size.n_classes:,} classes need {cause}, and roughly "
            f"{max(round(seconds / 60), 1):,} min of CPU time. {_ADVICE}",
            stacklevel=3,
        )
