# Our own study. Each table has a config of its own, so no other key but `seed` changes it.

from contextlib import suppress
from functools import cache

from sdlrepro.replication import ours

OUR_NAMES = [name for name, keys in CONFIG.our_study.tables.items() if keys is not None]
OUR_TABLES, OUR_RUNS = {}, {}
for name in OUR_NAMES:
    with suppress(ConfigError):  # `runnable` reports it, if the table is asked for
        table = OUR_TABLES[name] = ours.read_table(CONFIG, ROOT / "config", name, imports=False)
        OUR_RUNS[name] = named_runs(ours.plan_runs(name, table))
        SOURCES |= {f"{name}_{slug(one)}": table.sources[one] for one in table.datasets}


@cache
def runnable(*names):
    """Their runs. Input functions call it, so only what has been asked for can be missed."""
    try:
        ours.check_runnable(CONFIG, ROOT / "config", names)
    except ConfigError as error:
        sys.exit(str(error))
    return [run for name in names for run in OUR_RUNS[name]] or sys.exit("our_study has no table.")


def once_runnable(files):
    """An input for the whole study, which names all that is missing in one message."""
    return lambda _: runnable(*OUR_NAMES) and files


def our_files(*suffixes):
    return expand(f"{PAPER}/our_study_{{table}}.{{suffix}}", table=OUR_NAMES, suffix=suffixes)


use rule light as render_our_table with:
    input:
        runs=lambda w: runnable(w.table),
    output:
        table_files("our_study_{table}", "Our study", "our_study"),
    wildcard_constraints:
        table=any_of(OUR_NAMES),
    params:
        code=["sdlrepro.replication.article.our_table"],
        evaluation=lambda w: OUR_TABLES[w.table].comparison,
        task=lambda w: OUR_TABLES[w.table].task,
        titles=lambda w: OUR_TABLES[w.table].titles,
        caption=lambda w: OUR_TABLES[w.table].caption,


use rule list_searches as list_our_searches with:
    input:
        variants=lambda _: runnable(*OUR_NAMES),
        textures=[],
        survey=[],
    output:
        csv=f"{PAPER}/our_study_searches.csv",
