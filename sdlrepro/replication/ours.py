"""Our own study. Each of its tables is a comparison of the benchmark, with a caption."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sdlrepro._base.values import Flag, Text
from sdlrepro.benchmark.config.reading import read_config
from sdlrepro.benchmark.config.schema import Config, column_slug
from sdlrepro.benchmark.plan import Plan, compared_cells
from sdlrepro.pipeline.yaml_files import ConfigError
from sdlrepro.replication.schema import ReplicationConfig

_LOCATE = "sdlrepro.replication.anomalies.locate"


class OurTable(Config):
    caption: Text
    locate: Flag = False  # whether its sources are in the form of the UCR anomaly archive


def read_table(config: ReplicationConfig, folder: Path, name: str, imports: bool) -> OurTable:
    """`folder` has the shipped configs. The keys beside `tables` apply to every table."""
    study = config.our_study
    layers = [{"seed": config.seed}, study.model_extra or {}, study.tables[name] or {}]
    return read_config(OurTable, folder, layers, imports)


def plan_runs(name: str, table: OurTable) -> dict[str, Plan]:
    """By their names. A table's data sets have names that no other source can have."""
    plans = {}
    for cell in compared_cells(table):
        assert cell.draw
        plan = cell.plan
        label = replace(cell.label, experiment=name, variant=f"split {cell.draw.name}")
        scores = "all" if table.comparison.metric == "auc" else "none"
        run = replace(plan.run, label=label, scores=scores)  # type: ignore[arg-type]
        own = replace(plan, run=run, source=f"{name}_{plan.source}")
        if table.locate:
            files = {"files": table.sources[cell.dataset].own_files}
            own = replace(own, job=_LOCATE, source="", entry=plan.entry.model_copy(update=files))
        plans[f"our_study/{name}/{plan.source}/{column_slug(cell.column)}/{cell.draw.name}"] = own
    return plans


def check_runnable(config: ReplicationConfig, folder: Path, names: Iterable[str]) -> None:
    """Name all that these tables lack, so that no run stops for it after hours."""
    faults = []
    for name in names:
        try:
            table = read_table(config, folder, name, imports=False)
            for path in (Path(x) for one in table.datasets for x in table.sources[one].own_files):
                absent = [place for place in (path, path.parent) if not place.exists()]
                faults += [f"{name}: there is no {place}." for place in absent[-1:]]
            read_table(config, folder, name, imports=True)
        except ConfigError as error:
            faults += [f"{name}.{line.strip()}" for line in str(error).splitlines()[1:]]
    if lines := "".join(f"\n  our_study.tables.{fault}" for fault in dict.fromkeys(faults)):
        raise ConfigError(f"Our study cannot run (see docs/replication/our-study.md):{lines}")
