"""`Settings`: all that decides how one of the paper's six methods is trained."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple, Self

from pydantic import ValidationInfo, field_validator
from pydantic.dataclasses import dataclass

from sdlrepro._base.values import (
    Atoms,
    Count,
    Flag,
    MuPath,
    Options,
    Positive,
    Preprocess,
    Share,
    must_be,
)

Family = Literal["rec", "sdl-g", "sdl-d"]
Form = Literal["linear", "bilinear"]
Multiclass = Literal["ovo", "ovr", "softmax"]

_AUTO_PASSES = 50
_AUTO_STEPS = (300, 3000)  # or down to 100, for a model with under 30 samples
_AUTO_BATCH_ITERATIONS = 100


class Method(NamedTuple):
    family: Family
    form: Form

    @property
    def name(self) -> str:
        """As the paper writes it, such as SDL-D BL."""
        return f"{self.family.upper()} {'BL' if self.form == 'bilinear' else 'L'}"

    @property
    def rec(self) -> "Method":
        """The REC method of the same form, from which this one starts."""
        return Method("rec", self.form)


_FAMILIES: tuple[Family, ...] = ("rec", "sdl-g", "sdl-d")
_FORMS: tuple[Form, ...] = ("linear", "bilinear")
METHODS = {m.name: m for m in (Method(family, form) for form in _FORMS for family in _FAMILIES)}


@dataclass(frozen=True)
class Settings:
    """The arguments of `SDLClassifier` that shape the model, checked. Its docstring explains them.

    The estimator takes its defaults from here, and the config its keys and their limits.
    """

    n_components: Atoms = 32
    kappa: Positive = 0.15
    method: Family = "sdl-d"
    model: Form = "linear"
    multiclass: Multiclass = "ovo"
    solver: Literal["stochastic", "batch", "task-driven"] = "stochastic"
    preprocess: Preprocess = "normalize"
    lambda0: Positive | None = None
    lambda2: Positive | None = None
    mu: MuPath = (0.99, 0.999, 1.0)
    max_iter: Count | None = None
    validation_fraction: Share | None = 0.1
    rescale: Flag = False
    init: Literal["rec", "random"] = "rec"
    rec_iter: Count = 60
    learning_rate: Positive | None = None
    batch_size: Count = 128
    hard_fraction: Share = 0.0
    smooth_steps: Flag = False
    semi_supervised: Flag = False

    @field_validator("rescale")
    @classmethod
    def _needs_costs(cls, rescale: bool, info: ValidationInfo) -> bool:
        if rescale and info.data.get("solver") == "task-driven":
            raise must_be("false with the task-driven solver, which has no costs S*")
        return rescale

    def updated(self, options: Options) -> Self:
        return replace(self, **options)

    @property
    def path(self) -> tuple[float, ...]:
        """The values of μ at which a model is kept."""
        return self.mu if self.method == "sdl-d" else (0.0,)

    @property
    def scores_lasso_codes(self) -> bool:
        """Whether a prediction is f at the lasso code, and not the label of least S*."""
        return self.method == "rec" or self.solver == "task-driven"

    def stages(self, n_samples: int) -> list[tuple[float, int]]:
        """Each μ with its number of iterations.

        The batch solver shares them equally. The others give the last μ three quarters.
        """
        if self.max_iter is not None:
            total = self.max_iter
        elif self.solver == "batch":
            total = _AUTO_BATCH_ITERATIONS
        else:
            fewest, most = min(max(10 * n_samples, 100), _AUTO_STEPS[0]), _AUTO_STEPS[1]
            total = min(max(_AUTO_PASSES * n_samples // self.batch_size, fewest), most)
        *early, last = self.path
        n_shares = len(self.path) if self.solver == "batch" else 4 * max(len(early), 1)
        share = max(total // n_shares, 1)
        return [(mu, share) for mu in early] + [(last, max(total - share * len(early), 1))]


def count_models(multiclass: Multiclass, n_classes: int) -> int:
    counts = {"ovo": math.comb(n_classes, 2), "ovr": n_classes, "softmax": 1}
    return counts[multiclass] if n_classes > 2 else 1


def count_heads(multiclass: Multiclass, n_classes: int) -> int:
    return n_classes if multiclass == "softmax" and n_classes > 2 else 1
