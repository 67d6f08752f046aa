"""The paper's staged search (§5.1) as plain data: what each stage is told, and how points rank."""

from collections.abc import Sequence
from dataclasses import dataclass

from sdlrepro.benchmark.records import GridPoint, count_edges
from sdlrepro.benchmark.runs import Search
from sdlrepro.data.splits import Folds
from sdlrepro.learning.settings import Settings


@dataclass(frozen=True)
class Validation:
    """The cross-validation of one (k, κ)."""

    settings: Settings
    folds: Folds
    seeds: list[int]  # by fold
    skips_path: bool = False  # whether SDL-D trains at its last μ alone


@dataclass(frozen=True)
class Stages:
    """The recipe of a dictionary method."""

    searches: list[Search[Settings]]  # REC's, and then SDL's, which takes λ₂ from it
    grid: list[Validation]  # empty if there is no (k, κ) to choose
    finalist: Validation  # with the settings of the final sets
    n_finalists: int
    set_seeds: list[int]  # by rank


def ranked(points: Sequence[GridPoint], finalists: Sequence[GridPoint] = ()) -> list[GridPoint]:
    """The finalists, or else the points, with the best first.

    Among points, ties go to the inside of the grid, and then to the smaller k and κ. Among
    finalists, they go to the better point.
    """
    if not points:
        return []
    if finalists:
        order = [point.options for point in ranked(points)]
        return sorted(finalists, key=lambda point: (point.error, order.index(point.options)))
    points = sorted(points, key=lambda point: (point.n_components, point.kappa))
    edges = count_edges([point.options for point in points])
    order_of = sorted(range(len(points)), key=lambda i: (points[i].error, edges[i]))
    return [points[i] for i in order_of]


def shortlist(points: Sequence[GridPoint]) -> list[GridPoint]:
    """The best point of each k, then the second best of each, and so on.

    Short training tells little about k, so no k is left out for its sake.
    """
    ranking = ranked(points)
    sizes = [point.n_components for point in ranking]
    turns = [sizes[:place].count(k) for place, k in enumerate(sizes)]
    return [ranking[place] for place in sorted(range(len(ranking)), key=turns.__getitem__)]
