"""From the config to the rows of our tables, and to the jobs behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, product
from typing import NamedTuple

from sdlrepro._base.values import Grid
from sdlrepro.benchmark.classifier import Classifier
from sdlrepro.benchmark.columns import column_slug
from sdlrepro.benchmark.comparison.resampling import Draw
from sdlrepro.benchmark.records import Label
from sdlrepro.data.splits import Folds
from sdlrepro.pipeline.identity import derive_seed, slug
from sdlrepro.replication.ours.records import Subject
from sdlrepro.replication.ours.schema import N_FOLDS, OurColumn, OurComparison, OurStudy


@dataclass(frozen=True)
class Run:
    """One job: tune, train and test one method on one draw. Tables may share it."""

    label: Label
    draw: Draw
    classifier: Classifier
    search: Grid
    folds: Folds  # its seed is also that of the final fit
    column: OurColumn = field(compare=False)

    @property
    def name(self) -> str:
        method = column_slug(f"{self.label.method} {self.label.variant}".strip())
        return f"{slug(self.label.dataset)}/{method}/{self.draw.name}"


class Row(NamedTuple):
    subject: Subject
    runs: list[Run]


def plan_tables(study: OurStudy, seed: int) -> dict[str, list[Row]]:
    return {
        name: [
            row
            for comparison in table.comparisons
            for row in _rows(study, comparison, [*table.n_components] or [None], seed)
        ]
        for name, table in study.tables.items()
        if table
    }


def _rows(
    study: OurStudy, comparison: OurComparison, sizes: Sequence[int | None], seed: int
) -> Iterator[Row]:
    against = comparison.evaluation.compare_with or next(iter(comparison.methods))
    for name in comparison.datasets:
        for dataset, source in study.sources[name].opened(name).items():
            every = comparison.evaluation.draws(derive_seed(seed, "our study", slug(dataset)))
            by_size = [[*draws] for _, draws in groupby(every, lambda draw: draw.n_per_class)]
            for draws, k, method in product(by_size, sizes, comparison.methods):
                subject = Subject(
                    dataset.lower(),
                    source.title or dataset,
                    method,
                    against,
                    len(draws),
                    draws[0].n_per_class,
                    k,
                    name if source.sets else "",
                )
                yield Row(subject, [_run(comparison, subject, draw) for draw in draws])


def _run(comparison: OurComparison, subject: Subject, draw: Draw) -> Run:
    column, k = comparison.methods[subject.method], subject.n_components
    options = column.options | ({"n_components": k} if k else {})
    # All methods share a draw's seed and folds, so that their differences can be paired.
    seed = derive_seed(draw.seed, "fit", draw.number)
    return Run(
        Label(subject.dataset, subject.method, variant=subject.variant if k else ""),
        draw,
        Classifier(column.estimator, options, column.preprocess, column.keep_shape),
        column.search,
        Folds(N_FOLDS, seed, max_used=comparison.search_folds),
        column,
    )
