"""Running a job by calling the function that its rule names first under `code`.

The function's arguments are the rule's inputs, outputs, parameters and wildcards of the same
names, and `job` is the job itself. What it returns is saved as the rule's first output.
"""

import shutil
from collections.abc import Iterable
from inspect import signature
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from sdlrepro._base.files import atomic_path, read_npz
from sdlrepro._base.importing import import_named
from sdlrepro._base.records import read_record, write_record
from sdlrepro.pipeline.jobs import Job


def call(job: Job) -> None:
    function = import_named(job.params.code[0])
    given = {"job": job, **job.wildcards, **job.params, **job.output}
    arguments = {}
    for name, parameter in signature(function).parameters.items():
        if (paths := job.input.get(name)) is not None:
            arguments[name] = _read(parameter.annotation, paths)
        elif name in given:
            arguments[name] = given[name]
    if hasattr(result := function(**arguments), "save"):
        result.save(job.output[0])
    elif result is not None:
        write_record(job.output[0], result)


def copy(source: str | Path, target: str | Path) -> None:
    with atomic_path(target) as temporary:
        shutil.copyfile(source, temporary)


def _read(kind: Any, paths: Any) -> Any:
    """An input, as its argument's annotation says. An `Iterable` reads one file at a time."""
    container, contents = get_origin(kind), get_args(kind)
    if container is UnionType:  # the first choice, or None for an input that is empty
        return _read(contents[0], paths) if paths else None
    if not isinstance(paths, str):
        items = (_read(contents[0], path) for path in paths)
        return items if container is Iterable else list(items)
    if kind is str:
        return paths
    if container is dict:
        return read_npz(paths)
    return kind.load(paths) if hasattr(kind, "load") else read_record(paths, kind)
