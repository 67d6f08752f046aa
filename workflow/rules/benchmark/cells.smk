# A cell is one column on one data set. Wildcards hold slugs, so users' names never reach a shell.

import re

from sdlrepro.benchmark.columns import all_columns
from sdlrepro.benchmark.plan import Cell

COLUMNS = all_columns(CONFIG)
COLUMN_NAMES = {column.slug: name for name, column in COLUMNS.items()}
SOURCE_NAMES = {slug(name): name for name in [*CONFIG.sources, *CONFIG.sources_in_use]}
FOLDER_SOURCES = {folder_name(name): source for source, name in SOURCE_NAMES.items()}
CELLS = [
    Cell(CONFIG, name, COLUMNS[column]) for name in CONFIG.datasets for column in CONFIG.columns
]


def columns_that(condition):
    """A constraint on the wildcard `column`."""
    return "|".join(column.slug for column in COLUMNS.values() if condition(column)) or NOTHING


def folders_that(condition):
    """A constraint on the wildcard `folder`."""
    names = (name for name in SOURCE_NAMES.values() if condition(CONFIG.sources[name]))
    return "|".join(re.escape(folder_name(name)) for name in names) or NOTHING


DICTIONARY_COLUMNS = columns_that(lambda column: column.method)


wildcard_constraints:
    source="|".join(SOURCE_NAMES),
    folder=folders_that(lambda source: source.is_labelled),
    again=r"(-seed\d+)?",


def source_name(wildcards):
    return SOURCE_NAMES[wildcards.get("source") or FOLDER_SOURCES[wildcards.folder]]


def cell_at(dataset, column):
    return Cell(CONFIG, dataset, COLUMNS[column])


def cell(wildcards):
    return cell_at(source_name(wildcards), COLUMN_NAMES[wildcards.column])


def paths(pattern, cells, **wildcards):
    """A file pattern, filled in for each of some cells."""
    return [path for one in cells for path in expand(pattern, **one.wildcards, **wildcards)]
