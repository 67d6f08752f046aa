"""Where a set of results came from, and what it cost."""

import hashlib
import platform
import re
from collections import defaultdict
from importlib import metadata
from pathlib import Path

from sdlrepro.pipeline.jobs import USAGE_SUFFIX, current_commit
from sdlrepro.records import Record, read_record


def provenance(targets: list[str], logs: Path, config: Record) -> Record:
    """Describe the jobs that the targets descend from, as their usage records tell."""
    jobs = _ancestors(targets, logs)
    by_rule = defaultdict(list)
    for job in jobs:
        by_rule[job["rule"]].append(job)
    outputs = [Path(path) for job in by_rule.get("download", []) for path in job["outputs"]]
    data = [file for folder in outputs for file in sorted(folder.glob("[!.]*"))]
    for rule in ("prepare_dataset", "read_textures"):
        data += [Path(job["outputs"][0]) for job in by_rule.get(rule, []) if not job["inputs"]]
    return {
        "commit": current_commit(),
        "cpu": " and ".join(sorted({job["cpu"] for job in jobs})),
        "core_hours": round(sum(job["cpu_seconds"] for job in jobs) / 3600, 3),
        "rules": {rule: _summary(group) for rule, group in sorted(by_rule.items())},
        "python": platform.python_version(),
        "packages": _versions(),
        "data_sha256": {f"{f.parent.name}/{f.name}": _sha256(f) for f in sorted(data)},
        # Where the files were fetched from has no bearing on the results.
        "config": {key: value for key, value in config.items() if key != "mirror"},
    }


def _ancestors(targets: list[str], logs: Path) -> list[Record]:
    records = [read_record(path) for path in sorted(logs.rglob(f"[!.]*{USAGE_SUFFIX}"))]
    makers = {output: record for record in records for output in record["outputs"]}
    found, pending = {}, list(targets)
    while pending:
        job = makers.get(pending.pop())
        if job and job["outputs"][0] not in found:
            found[job["outputs"][0]] = job
            pending += job["inputs"]
    return list(found.values())


def _summary(jobs: list[Record]) -> Record:
    return {
        "jobs": len(jobs),
        "cpu_minutes": round(sum(job["cpu_seconds"] for job in jobs) / 60, 2),
        "longest_cpu_seconds": round(max(job["cpu_seconds"] for job in jobs), 1),
        "longest_wall_seconds": round(max(job["wall_seconds"] for job in jobs), 1),
        "peak_mb": round(max(job["peak_mb"] for job in jobs)),
        "commits": sorted({job["commit"] for job in jobs} - {None}),
    }


def _versions() -> dict[str, str]:
    needed = [line for line in metadata.requires("sdlrepro") or [] if "extra ==" not in line]
    names = ["sdlrepro", "llvmlite", *(re.split(r"[^\w.-]", line)[0] for line in needed)]
    return {name: metadata.version(name) for name in sorted(names)}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
