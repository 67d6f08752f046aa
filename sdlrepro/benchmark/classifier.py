"""Any scikit-learn classifier, as a job is told of it."""

from dataclasses import dataclass, replace
from typing import Any, Self

from sdlrepro._base.importing import import_named
from sdlrepro._base.values import Grid, Options, Preprocess


def asks_for_unlabelled(options: Options, search: Grid) -> bool:
    """Whether `semi_supervised` is or may be true, for the estimator or a step of its pipeline."""
    choices = {key: [value] for key, value in options.items()} | search
    return any(any(choices[key]) for key in choices if key.split("__")[-1] == "semi_supervised")


@dataclass(frozen=True)
class Classifier:
    """Any scikit-learn classifier, and the form in which it wants its samples."""

    estimator: str  # the dotted name of its class, or of a function that makes it
    options: Options
    preprocess: Preprocess = None
    keep_shape: bool = False

    @property
    def is_ours(self) -> bool:
        """Whether it is one of the library's estimators, whose models can be saved."""
        return self.estimator.rpartition(".")[0] == "sdlrepro"

    @property
    def is_semi_supervised(self) -> bool:
        return asks_for_unlabelled(self.options, {})

    def updated(self, options: Options) -> Self:
        return replace(self, options=self.options | options)

    def build(self) -> Any:
        """The unfitted estimator. As in scikit-learn, `step__name` reaches into a pipeline."""
        nested = {key: value for key, value in self.options.items() if "__" in key}
        direct = {key: value for key, value in self.options.items() if key not in nested}
        model = import_named(self.estimator)(**direct)
        return model.set_params(**nested) if nested else model
