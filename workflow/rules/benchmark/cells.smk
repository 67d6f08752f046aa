# A cell is one column on one data set. Wildcards hold slugs, so users' names never reach a shell.

from sdlrepro.benchmark.config.schema import column_slug
from sdlrepro.benchmark.plan import Cell, entry_of
from sdlrepro.benchmark.runs import Classifier
from sdlrepro.learning.settings import METHODS

COLUMN_NAMES = {column_slug(name): name for name in [*METHODS, *CONFIG.classifiers]}
CELLS = [Cell(CONFIG, name, column) for name in CONFIG.datasets for column in CONFIG.columns]
SOURCES, SOURCE_NAMES = {}, {}  # the first by slug, and the second by the name of a folder too


def add_sources():
    """Those of the config. One that is in use wins a clash of slugs."""
    for name in [*CONFIG.sources, *CONFIG.sources_in_use]:
        SOURCES[slug(name)] = CONFIG.sources[name]
        SOURCE_NAMES[slug(name)] = SOURCE_NAMES[folder_name(name)] = name


def folders_that(condition):
    """A constraint on the wildcard `folder`."""
    names = (name for name, source in CONFIG.sources.items() if condition(source))
    return any_of(map(folder_name, names))


def is_saved(column):
    """Whether it is an estimator of ours, whose model can be kept."""
    return Classifier(entry_of(CONFIG, column).estimator, {}).is_ours


SAVED_COLUMNS = any_of(key for key, name in COLUMN_NAMES.items() if is_saved(name))
add_sources()


wildcard_constraints:
    source=r"[\w-]+",
    folder=folders_that(lambda source: source.is_labelled),
    column=any_of(COLUMN_NAMES),
    again=r"(-seed\d+)?",


def source_name(wildcards):
    return SOURCE_NAMES[wildcards.get("source") or wildcards.folder]


def cell(wildcards):
    column, again = COLUMN_NAMES[wildcards.column], wildcards.get("again") or ""
    return Cell(CONFIG, source_name(wildcards), column, again=again)


def paths(pattern, cells, **wildcards):
    """A file pattern, filled in for each of some cells. None stands for no cell."""
    return [path for one in cells if one for path in expand(pattern, **one.wildcards, **wildcards)]


def path_of(pattern, one):
    return pattern.format(**one.wildcards) if one else []


# Most rules are one of these two. One that asks for no resources stays on a cluster's login node.
rule light:
    script:
        CALL


rule heavy:
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    script:
        CALL
