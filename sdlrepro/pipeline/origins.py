"""What each result was made from, kept with the results in results/origins/.

Snakemake remembers parameters only in .snakemake/, under a path as it was spelled, and goes by
dates for the rest. An origin holds neither absolute paths nor dates.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from sdlrepro._base.records import parse_record, write_record
from sdlrepro.data.folders import image_files
from sdlrepro.pipeline.fingerprint import fingerprint
from sdlrepro.pipeline.usage import Usage

# Some names mean something in a rule. The input `files` lists what no rule makes, and the parameter
# `code` lists the dotted names that the script will import. The parameter `urls` can only
# make the job fail, so it is no part of an origin.
OUTSIDE_INPUT, CODE_PARAMETER, MARKER_INPUT = "files", "code", "marker"
_WITHOUT_EFFECT = {"urls"}


@dataclass(frozen=True)
class Origin:
    parameters: dict[str, Any]
    code: dict[str, str]  # a hash or a version, by module
    files: list[str]  # the SHA-256 of each file or folder from outside the workflow
    inputs: dict[str, str | None]  # the digest of each input's own origin

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(vars(self)).encode()).hexdigest()[:16]

    def changes_from(self, earlier: "Origin") -> Iterator[str]:
        for part in ("parameters", "code", "inputs"):
            new, old = getattr(self, part), getattr(earlier, part)
            yield from (f"{part}: {key}" for key in new | old if new.get(key) != old.get(key))
        if self.files != earlier.files:
            yield "files"


@dataclass(frozen=True)
class JobRecord:
    rule: str
    script: str  # its path in workflow/scripts/
    outputs: list[str]
    origin: Origin
    usage: Usage | None = None  # None until the job has finished
    convergence_warnings: list[str] = field(default_factory=list)
    has_failed: bool = False  # its outputs then only say so, and every run tries it again
    changes: list[str] = field(default_factory=list)  # since the job last finished
    has_retry: bool = False  # after the attempt that is planned; a node has no other way to know


@dataclass(frozen=True)
class Origins:
    """The records of the jobs that wrote into one output folder."""

    output: Path

    def name(self, path: str | Path) -> str:
        """A result's path within the output folder, however that is spelled."""
        return os.path.relpath(path, self.output)

    def read(self, name: str, finished: bool = True) -> JobRecord | None:
        """The record of the job that made a result; or else of the job that is about to."""
        with suppress(FileNotFoundError, ValueError):  # a damaged record proves nothing
            record = _parsed(self._path(name).read_bytes())
            return record if bool(record.usage) == finished else None
        return None

    def write(self, record: JobRecord) -> None:
        for name in record.outputs:
            write_record(self._path(name), record)

    def record(
        self, rule: str, script: Path, inputs: Any, outputs: Iterable[str], parameters: Any
    ) -> JobRecord:
        """What a job would be made from now. `inputs` and `parameters` have `items`, by name."""
        paths = {key: [v] if isinstance(v, str | Path) else v for key, v in inputs.items()}
        paths.pop(MARKER_INPUT, None)
        files = [content_digest(Path(path)) for path in paths.pop(OUTSIDE_INPUT, [])]
        makers = {name: self.read(name) for p in paths.values() for name in map(self.name, p)}
        origin = Origin(
            to_jsonable_python({k: v for k, v in parameters.items() if k not in _WITHOUT_EFFECT}),
            fingerprint(script, tuple(parameters.get(CODE_PARAMETER, ()))),
            files,
            {name: maker.origin.digest if maker else None for name, maker in makers.items()},
        )
        within = script.as_posix().rpartition("/scripts/")[2]
        return JobRecord(rule, within, list(map(self.name, outputs)), origin)

    def is_fresh(self, current: JobRecord) -> bool:
        if not (recorded := self.read(current.outputs[0])) or recorded.has_failed:
            return False
        return recorded.origin.digest == current.origin.digest

    def plan(self, record: JobRecord, has_retry: bool = False) -> None:
        """Remove a job's earlier results, and note what it must now be made from.

        Snakemake leaves them until the job starts. If a scheduler lost the job, it would then take
        them for the new ones.
        """
        if earlier := record.outputs and self.read(record.outputs[0]):
            record = replace(record, changes=list(record.origin.changes_from(earlier.origin)))
        self.write(replace(record, has_retry=has_retry))
        for path in (self.output / name for name in record.outputs):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def check_plan(self, record: JobRecord) -> str:
        """Refuse a job that would differ from its plan. Return the reasons for which it runs."""
        if not (planned := record.outputs and self.read(record.outputs[0], finished=False)):
            self.plan(record)
            return "unknown"
        # A job that shares a submission with the maker of its input was planned before that ended.
        known = {k: v or record.origin.inputs.get(k) for k, v in planned.origin.inputs.items()}
        if changes := "; ".join(record.origin.changes_from(replace(planned.origin, inputs=known))):
            raise ValueError(f"this changed after the run began ({changes}). Run it again.")
        return "; ".join(planned.changes) or "nothing"

    def set_aside(self, path: str) -> None:
        """Keep a table or model that is out of date from users' sight, without losing it."""
        if Path(name := self.name(path)).parts[0] != "results" and Path(path).exists():
            aside = self.output / "results/superseded" / name
            aside.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, aside)

    def _path(self, name: str) -> Path:
        return self.output / "results/origins" / f"{name}.json"


@cache
def _parsed(content: bytes) -> JobRecord:
    return parse_record(content, JobRecord)


@cache
def content_digest(path: Path) -> str:
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    listing = [(str(file.relative_to(path)), content_digest(file)) for file in image_files(path)]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
