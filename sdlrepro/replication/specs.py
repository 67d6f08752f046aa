"""What the replication's jobs are told to do."""

from dataclasses import dataclass
from typing import Annotated

from sdlrepro._base.values import (
    Atoms,
    Count,
    Grid,
    Options,
    Positive,
    Preprocess,
    Section,
    whole,
)
from sdlrepro.benchmark.classifier import Classifier
from sdlrepro.data.splits import Folds
from sdlrepro.learning.settings import Settings

PatchSize = Annotated[int, whole(2, 256)]


@dataclass(frozen=True)
class Variant:
    """A row of the extensions. config/README.md explains the fields."""

    classifier: Classifier
    options: Options
    search: Grid
    folds: Folds
    shifts: int | None
    sets: int
    n_labelled: int | None


@dataclass(frozen=True)
class KernelComparison:
    n_components: int
    kappa: float
    svm_costs: list[float]
    m: int | None  # None for all the samples
    noise: float  # its norm, relative to the signal's
    preprocess: Preprocess
    held_out: bool  # whether the dictionary is learned on the samples that the SVM does not get


@dataclass(frozen=True)
class Cutting:
    """How patches are cut from two textures: the arguments of `texture_patches`."""

    patch_size: int
    n_train: int
    n_validation: int
    validation_fraction: float
    n_test: int
    train_seed: int
    test_seed: int


@dataclass(frozen=True)
class Screening:
    """The survey's rule for drawing pairs of textures."""

    n_pairs: int
    errors: tuple[float, float]  # the range in which REC BL's validation error must lie
    settings: Settings  # of that REC BL
    cutting: Cutting
    seed: int


class KappaByPenalty(Section):
    l1: Positive
    log: Positive


class Basis(Section):
    """The natural-image basis."""

    images: list[str]
    patch_size: PatchSize
    n_patches: Count
    n_components: Atoms
    contrast: Positive
    kappa: KappaByPenalty
    tol: Positive
