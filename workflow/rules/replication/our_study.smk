# Our own study. It has its own sources and columns, so no other key of the config changes it.

from functools import cache

from sdlrepro.benchmark.demands import Demands
from sdlrepro.replication.ours.checks import check_runnable
from sdlrepro.replication.ours.plan import plan_tables

OURS = CONFIG.our_study
OUR_TABLES = plan_tables(OURS, CONFIG.seed)
OUR_SOURCES = {
    slug(one): opened
    for name, source in OURS.sources.items()
    for one, opened in source.opened(name).items()
}
OUR_RAW = f"{RESULTS}/our_study/raw/{{data}}"
OUR_DATASET = f"{RESULTS}/our_study/data/{{data}}.npz"
OUR_RUN = f"{RESULTS}/our_study/runs/{{run}}"
OUR_TABLE = "our_study_{table}"
BEFORE_EVERY_RUN = 10**6  # a priority: the longest runs can start first only once they have data


def runs_of(*tables):
    return [run for table in tables for row in OUR_TABLES[table] for run in row.runs]


OUR_RUNS = {run.name: run for run in runs_of(*OUR_TABLES)}
OUR_SEARCHES = [run for run in OUR_RUNS.values() if run.search]


@cache
def runnable(*tables):
    """Their runs. Input functions call it, so only what has been asked for can be missed."""
    try:
        check_runnable(runs_of(*tables), OUR_SOURCES)
    except ValueError as error:
        sys.exit(str(error))
    return runs_of(*tables)


def our_source(wildcards):
    return OUR_SOURCES[wildcards.data]


def our_sources_that(condition):
    return "|".join(name for name, one in OUR_SOURCES.items() if condition(one)) or NOTHING


def our_downloads(wildcards):
    return OUR_RAW.format(**wildcards) if our_source(wildcards).checksums else []


def our_run(wildcards):
    return OUR_RUNS[wildcards.run]


def our_tables_that(condition):
    return [name for name in OUR_TABLES if condition(OURS.tables[name])]


use rule download as download_ours with:
    output:
        directory(OUR_RAW),
    priority: BEFORE_EVERY_RUN
    params:
        checksums=lambda w: our_source(w).checksums,
        is_mirrored=lambda w: not our_source(w).url,
        urls=lambda w: our_source(w).urls,


use rule prepare_dataset as prepare_ours with:
    input:
        raw=our_downloads,
        files=lambda w: by_content(*our_source(w).own_files),
    output:
        OUR_DATASET,
    wildcard_constraints:
        data=our_sources_that(lambda source: not source.crop),
    priority: BEFORE_EVERY_RUN
    resources:
        mem_mb=growing(4000),
        runtime=growing(10),
    params:
        code=lambda w: [our_source(w).reader],
        within=lambda w: our_source(w).url and our_source(w).path,
        test_fraction=lambda w: our_source(w).test_fraction,
        options=lambda w: our_source(w).reader_options,
        centred_unasked=False,
        seed=seed_for("split"),
        checks=Demands({}),


rule cut_crops:
    input:
        raw=our_downloads,
        files=lambda w: by_content(*our_source(w).own_files),
    output:
        OUR_DATASET,
    wildcard_constraints:
        data=our_sources_that(lambda source: source.crop),
    priority: BEFORE_EVERY_RUN
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        names=lambda w: our_source(w).texture_names,
        side=lambda w: our_source(w).crop,
    script:
        "../../scripts/replication/cut_crops.py"


rule run_ours:
    input:
        data=lambda w: OUR_DATASET.format(data=slug(our_run(w).label.dataset)),
        files=lambda w: by_content(*our_run(w).column.files),
    output:
        result=f"{OUR_RUN}.npz",
        tuning=f"{OUR_RUN}.json",
    priority: lambda w: our_run(w).column.runtime
    resources:
        mem_mb=growing(lambda w: our_run(w).column.mem_mb),
        runtime=growing(lambda w: our_run(w).column.runtime),
    params:
        label=lambda w: our_run(w).label,
        draw=lambda w: our_run(w).draw,
        classifier=lambda w: our_run(w).classifier,
        code=lambda w: [our_run(w).classifier.estimator, *our_run(w).column.needs],
        search=lambda w: our_run(w).search,
        folds=lambda w: our_run(w).folds,
    script:
        "../../scripts/replication/run_ours.py"


rule render_our_table:
    input:
        results=lambda w: expand(f"{OUR_RUN}.npz", run=[run.name for run in runnable(w.table)]),
    output:
        table_files(OUR_TABLE, "Our study", "our_study"),
    wildcard_constraints:
        table="|".join(our_tables_that(lambda table: not table.n_components)) or NOTHING,
    localrule: True
    params:
        subjects=lambda w: [row.subject for row in OUR_TABLES[w.table]],
        caption=lambda w: OURS.tables[w.table].caption,
        titles=lambda _: {name: one.title or name for name, one in OURS.sources.items() if one.sets},
    script:
        "../../scripts/replication/render_our_table.py"


OUR_CURVES = our_tables_that(lambda table: table.n_components)


use rule render_our_table as render_our_curve with:
    output:
        table_files(OUR_TABLE, "Our study", "our_study"),
        figure_files(OUR_TABLE, "Our study", "our_study"),
    wildcard_constraints:
        table="|".join(OUR_CURVES) or NOTHING,


rule list_our_searches:
    input:
        tunings=expand(f"{OUR_RUN}.json", run=[run.name for run in OUR_SEARCHES]),
    output:
        f"{PAPER}/our_study_searches.csv",
    localrule: True
    params:
        draws=[run.draw.name for run in OUR_SEARCHES],
    script:
        "../../scripts/replication/list_our_searches.py"


def our_files(suffix, tables=OUR_TABLES):
    return expand(f"{PAPER}/{OUR_TABLE}.{suffix}", table=tables)


def once_runnable(files):
    """An input for the whole study, which names all that is missing in one message."""
    if not OUR_TABLES:
        return lambda _: sys.exit("our_study.tables has no table.")
    return lambda _: runnable(*OUR_TABLES) and files
