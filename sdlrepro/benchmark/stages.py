"""All that a job is told which takes a dictionary method through every stage."""

from dataclasses import dataclass

from sdlrepro._base.values import Grid
from sdlrepro.data.splits import Folds
from sdlrepro.learning.settings import Settings


@dataclass(frozen=True)
class PenaltySearch:
    settings: Settings
    grid: Grid
    folds: Folds


@dataclass(frozen=True)
class Stages:
    searches: list[PenaltySearch]  # REC's, and then SDL's, which takes λ₂ from it
    grid: list[Settings]  # empty if there is no (k, κ) to choose
    skips_path: bool
    grid_folds: Folds
    fold_seeds: list[int]
    n_finalists: int
    finalist_folds: Folds
    settings: Settings
    set_seeds: list[int]
