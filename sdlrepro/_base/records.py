"""Dataclasses as small JSON files."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from sdlrepro._base.files import write_text

Record = TypeVar("Record")
_adapter: Any = cache(TypeAdapter)


def parse_record(content: bytes, kind: type[Record]) -> Record:
    return _adapter(kind).validate_python(json.loads(content))


def read_record(path: str | Path, kind: type[Record]) -> Record:
    return parse_record(Path(path).read_bytes(), kind)


def read_records(paths: Iterable[str | Path], kind: type[Record]) -> list[Record]:
    return [read_record(path, kind) for path in paths]


def read_lists(paths: Iterable[str | Path], kind: type[Record]) -> list[Record]:
    """The records of files that each hold several."""
    return [one for several in read_records(paths, list[kind]) for one in several]  # type: ignore[valid-type]


def write_record(path: str | Path, record: Any) -> None:
    write_text(path, json.dumps(to_jsonable_python(record), indent=1, ensure_ascii=False) + "\n")
