"""Records: the small JSON files that carry results from the experiments to the report."""

import json
from pathlib import Path
from typing import Any

from sdlrepro._files import atomic_path

Record = dict[str, Any]

# The paper's name for each method, and the estimator's arguments for it.
METHODS: dict[str, Record] = {
    f"{method.upper()} {letters}": {"method": method, "model": model}
    for letters, model in [("L", "linear"), ("BL", "bilinear")]
    for method in ("rec", "sdl-g", "sdl-d")
}


def rec_of(method: str) -> str:
    """The REC method with the same model: "REC BL" for "SDL-D BL"."""
    return f"REC {method.split()[1]}"


def read_record(path: str | Path) -> Record:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def read_records(paths: Any) -> Any:
    """Replace each path in nested dictionaries and lists by its record."""
    if isinstance(paths, dict):
        return {key: read_records(inner) for key, inner in paths.items()}
    return list(map(read_records, paths)) if isinstance(paths, list) else read_record(paths)


def write_record(path: str | Path, record: Record) -> None:
    write_text(path, json.dumps(record, indent=1, ensure_ascii=False) + "\n")


def write_text(path: str | Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
