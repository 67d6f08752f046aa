"""What the replication's jobs are told, and what those on textures report, in percent."""

from dataclasses import dataclass, field
from typing import Annotated

from sdlrepro._base.values import Atoms, Count, Grid, Options, Positive, Preprocess, Section, whole
from sdlrepro.benchmark.records import Label, Trial
from sdlrepro.benchmark.runs import Classifier, Search
from sdlrepro.learning.settings import Settings

Searches = dict[str, tuple[Settings, Grid]]  # by method; each REC comes before its SDL methods
PatchSize = Annotated[int, whole(2, 256)]


@dataclass(frozen=True)
class Variant:
    """The recipe of a row of the extensions. docs/replication/config.md explains the fields."""

    search: Search[Classifier]
    options: Options
    point: Options  # the (k, κ) that it borrows, if the grid has no other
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
    """How patches are cut from two textures. Counts cover both classes."""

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


@dataclass(frozen=True)
class TextureScore:
    chosen: Trial
    error: float
    wrong_by_block: list[int]
    trials: list[Trial] = field(default_factory=list)
    solver: str = Settings.solver
    lambda0: float | None = None  # after the γ rule


@dataclass(frozen=True)
class TextureRun:
    """Table 2's six methods, or some of them, at one training size m and with one seed."""

    label: Label  # that of a variant names the method which is trained in another way
    m: int
    block_sizes: list[int]  # the test patches in each spatial block
    methods: dict[str, TextureScore]

    @property
    def solvers(self) -> list[str]:
        return [own.solver for name, own in self.methods.items() if name.startswith("SDL")]


@dataclass(frozen=True)
class Screened:
    """Two textures that the survey looked at."""

    textures: tuple[str, str]
    error: float  # of REC BL, on validation data
    is_drawn: bool


@dataclass(frozen=True)
class Traits:
    """What might explain the gain on two textures. None of it comes from the test patches."""

    faint_share: float  # of the classes' divergence, in the directions of least variance
    gaussian_lead: float  # of a Gaussian classifier on REC BL, in percent of REC BL's error
    residual_gap: float  # between the classes' reconstruction errors, in standard deviations
    overfit: float  # REC BL's validation error less its training error, in percent of the former


@dataclass(frozen=True)
class SurveyedPair:
    screened: Screened
    traits: Traits
    runs: list[TextureRun]  # by growing m; the last has all six methods
