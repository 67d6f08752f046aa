"""Dataclasses as small JSON files."""

import json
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


def write_record(path: str | Path, record: Any) -> None:
    write_text(path, json.dumps(to_jsonable_python(record), indent=1, ensure_ascii=False) + "\n")
