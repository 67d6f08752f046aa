"""What is wrong with our study's config, and what a machine lacks to run it."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from sdlrepro.benchmark.config.checks import classifier_fault, repeats, source_conflicts
from sdlrepro.benchmark.plan import Plan
from sdlrepro.benchmark.runs import Run
from sdlrepro.replication.ours.plan import plan_tables, run_name
from sdlrepro.replication.schema import OurComparison, OurSource, OurStudy

_HELP = "docs/replication/our-study.md says how to get each."


def conflicts(study: OurStudy) -> Iterator[str]:
    if found := [*_in_sources(study), *_in_tables(study)]:
        yield from found
        return
    runs: dict[str, Run] = {}
    for name, rows in plan_tables(study, 0).items():
        key, subjects = f"our_study.tables.{name}", [subject for subject, _ in rows]
        for row in repeats(f"{one.method} on {one.dataset} {one.variant}" for one in subjects):
            yield f"{key}: has the row {row.strip()!r} more than once."
        if len({bool(one.collection) for one in subjects}) > 1:
            yield f"{key}: either all its sources must have `sets`, or none."
        elif subjects[0].collection and len({(one.against, one.variant) for one in subjects}) > 1:
            yield f"{key}: a table of `sets` has one size, and one method to compare with."
        for run in (plan.run for _, plans in rows for plan in plans):
            if runs.setdefault(run_name(run), run) != run:
                yield (
                    f"{key}: {run.label.method!r} on {run.label.dataset} has other settings in an "
                    "earlier comparison. Give it another name."
                )


def _in_sources(study: OurStudy) -> Iterator[str]:
    datasets = [one for name, source in study.sources.items() for one in source.opened(name)]
    for name in repeats(datasets):
        yield f"our_study.sources: several data sets have the name {name!r}."
    for name, source in study.sources.items():
        yield from source_conflicts(key := f"our_study.sources.{name}", source)
        if bool(source.crop) == source.is_labelled:
            yield f"{key}: textures need `crop`, and no other source may have it."
        if source.sets and (source.url or not source.path):
            yield f"{key}.sets: applies only to a source with a path."
        if source.task not in (None, "classification"):
            yield f"{key}.task: our tables are of classes."
        if "preprocess" in source.model_fields_set:
            yield f"{key}.preprocess: give it to each of the `methods` instead."


def _in_tables(study: OurStudy) -> Iterator[str]:
    for name, table in study.tables.items():
        for index, comparison in enumerate(table.comparisons if table else []):
            key = f"our_study.tables.{name}.comparisons[{index}]"
            yield from (f"{key}.{fault}" for fault in _in_comparison(study, comparison))


def _in_comparison(study: OurStudy, comparison: OurComparison) -> Iterator[str]:
    methods, evaluation = comparison.methods, comparison.evaluation
    for name in comparison.datasets:
        if name not in study.sources:
            yield f"datasets: {name!r} is not one of {', '.join(study.sources)}."
    if not methods:
        yield "methods: needs at least one."
    if evaluation.compare_with not in (None, *methods):
        yield f"evaluation.compare_with: must be one of {', '.join(methods)}."
    if evaluation.metric not in (None, "accuracy"):
        yield "evaluation.metric: our tables show only accuracy and error."


def check_runnable(plans: Iterable[Plan], sources: dict[str, OurSource]) -> None:
    """Raise ValueError with all that is missing, so that no run stops for it after hours."""
    plans = [plan for plan in plans if plan.run.draw and plan.run.draw.number == 0]
    # Of an archive that is absent, name the folder and not each of its sets.
    absent = [
        path.parent if source.sets and not path.parent.exists() else path
        for source in (sources[plan.source] for plan in plans)
        for path in map(Path, source.own_files)
        if not path.exists()
    ]
    lacks = [f"the data {path}" for path in absent]
    packages = dict.fromkeys(name for plan in plans for name in plan.needs)
    lacks += [f"the package {name}" for name in packages if not find_spec(name)]
    if lines := "".join(f"\n  {lack}" for lack in dict.fromkeys(lacks)):
        raise ValueError(f"Our study needs what is not here:{lines}\n{_HELP}")
    for run in (plan.run for plan in plans):
        if fault := classifier_fault(run.recipe.search.base, run.recipe.search.grid):
            raise ValueError(f"our_study: {run.label.method}: {fault}")
