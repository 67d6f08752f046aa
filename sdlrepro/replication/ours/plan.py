"""From the config to the rows of our tables, and to the runs behind them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product

from sdlrepro.benchmark.config.schema import column_slug
from sdlrepro.benchmark.plan import FIT, Plan
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.runs import Classifier, Draw, Fitting, Run, Search
from sdlrepro.data.splits import Folds
from sdlrepro.pipeline.identity import derive_seed, slug
from sdlrepro.replication.schema import N_FOLDS, OurComparison, OurSource, OurStudy, OurTable


@dataclass(frozen=True)
class Subject:
    """One method on one data set, over some draws."""

    dataset: str
    title: str
    method: str
    against: str  # the method from which its difference is taken
    n_runs: int
    n_per_class: int | None = None
    n_components: int | None = None
    collection: str = ""  # the source that has the data set among its `sets`

    @property
    def variant(self) -> str:
        if self.n_components:
            return f"{self.n_components} atoms"
        return f"{self.n_per_class} per class" if self.n_per_class else ""


Row = tuple[Subject, list[Plan]]


def plan_tables(study: OurStudy, seed: int) -> dict[str, list[Row]]:
    return {name: list(_rows(study, table, seed)) for name, table in study.tables.items() if table}


def our_sources(study: OurStudy) -> dict[str, OurSource]:
    """Each data set, under a name that no source of the benchmark can have."""
    opened = (source.opened(name) for name, source in study.sources.items())
    return {f"our_{slug(name)}": one for sets in opened for name, one in sets.items()}


def run_name(run: Run) -> str:
    """Tables share the runs of one name."""
    assert run.draw
    method = column_slug(f"{run.label.method} {run.label.variant}".strip())
    return f"our_study/{slug(run.label.dataset)}/{method}/{run.draw.name}"


def _rows(study: OurStudy, table: OurTable, seed: int) -> Iterator[Row]:
    for comparison, name in ((one, name) for one in table.comparisons for name in one.datasets):
        against = comparison.evaluation.compare_with or next(iter(comparison.methods))
        for dataset, source in study.sources[name].opened(name).items():
            every = comparison.evaluation.draws(derive_seed(seed, "our study", slug(dataset)))
            by_size = [[*draws] for _, draws in groupby(every, lambda draw: draw.n_per_class)]
            for draws, k, method in product(by_size, table.n_components or [0], comparison.methods):
                names = dataset.lower(), source.title or dataset, method, against
                sizes = len(draws), draws[0].n_per_class, k or None
                subject = Subject(*names, *sizes, name if source.sets else "")
                yield subject, [_plan(comparison, subject, draw) for draw in draws]


def _plan(comparison: OurComparison, subject: Subject, draw: Draw) -> Plan:
    column, k = comparison.methods[subject.method], subject.n_components
    options = column.options | ({"n_components": k} if k else {})
    classifier = Classifier(column.estimator, options, column.preprocess, column.keep_shape)
    # All methods share a draw's seed and folds, so that their differences can be paired.
    seed = derive_seed(draw.seed, "fit", draw.number)
    search = Search(
        classifier, column.search, Folds(N_FOLDS, seed, max_used=comparison.search_folds)
    )
    label = Label(subject.dataset, subject.method, variant=subject.variant if k else "")
    run = Run(label, FIT, Fitting(search, seed), draw, scores="none")
    return Plan(run, f"our_{slug(subject.dataset)}", column, column.needs)
