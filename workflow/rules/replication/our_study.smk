# Our own study. It has its own sources and columns, so no other key of the config changes it.

from functools import cache

from sdlrepro.replication.ours.checks import check_runnable
from sdlrepro.replication.ours.plan import our_sources, plan_tables, run_name

OURS = CONFIG.our_study
OUR_TABLES = plan_tables(OURS, CONFIG.seed)
OUR_CURVES = [name for name in OUR_TABLES if OURS.tables[name].n_components]
OUR_TABLE = "our_study_{table}"
SOURCES |= our_sources(OURS)


def plans_of(*tables):
    return [one for table in tables for _, plans in OUR_TABLES[table] for one in plans]


def runs_of(plans):
    return named_runs({run_name(one.run): one for one in plans})


@cache
def runnable(*tables):
    """Their runs. Input functions call it, so only what has been asked for can be missed."""
    try:
        check_runnable(plans_of(*tables), SOURCES)
    except ValueError as error:
        sys.exit(str(error))
    return [NAMED_RUN.format(name=run_name(one.run)) for one in plans_of(*tables)]


def once_runnable(files):
    """An input for the whole study, which names all that is missing in one message."""
    if not OUR_TABLES:
        return lambda _: sys.exit("our_study.tables has no table.")
    return lambda _: runnable(*OUR_TABLES) and files


def our_files(suffix, tables=OUR_TABLES):
    return expand(f"{PAPER}/{OUR_TABLE}.{suffix}", table=tables)


runs_of(plans_of(*OUR_TABLES))


use rule light as render_our_table with:
    input:
        runs=lambda w: runnable(w.table),
    output:
        table_files(OUR_TABLE, "Our study", "our_study"),
    wildcard_constraints:
        table=any_of(OUR_TABLES.keys() - OUR_CURVES),
    params:
        code=["sdlrepro.replication.ours.tables.render_table"],
        subjects=lambda w: [subject for subject, _ in OUR_TABLES[w.table]],
        caption=lambda w: OURS.tables[w.table].caption,
        collections={name: one.title or name for name, one in OURS.sources.items() if one.sets},


use rule render_our_table as render_our_curve with:
    output:
        table_files(OUR_TABLE, "Our study", "our_study"),
        figure=figure_files(OUR_TABLE, "Our study", "our_study"),
    wildcard_constraints:
        table=any_of(OUR_CURVES),


use rule light as list_our_searches with:
    input:
        runs=runs_of(one for one in plans_of(*OUR_TABLES) if one.entry.search),
    output:
        csv=f"{PAPER}/our_study_searches.csv",
    params:
        code=["sdlrepro.replication.ours.tables.list_searches"],
