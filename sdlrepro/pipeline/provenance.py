"""Where a set of results came from, and what it cost."""

import platform
import re
from collections import defaultdict
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from sdlrepro.pipeline.jobs import current_commit
from sdlrepro.pipeline.origins import JobRecord, Origins, Usage

_AT_A_LIMIT = re.compile(r"[A-Z][\w -]{1,60} reached (?:its|max_iter)[^.]*\.")


def provenance(targets: Iterable[str], origins: Origins, config: object) -> dict[str, Any]:
    """The content of provenance.json, for the jobs that the targets descend from."""
    jobs, by_rule, data = ancestors(targets, origins), defaultdict(list), dict[str, str]()
    for job in jobs:
        by_rule[job.rule].append(job.usage)
        data |= job.origin.parameters.get("checksums", {})
        for number, digest in enumerate(job.origin.files, start=1):
            data[f"input {number} of {job.outputs[0]}"] = digest
    return {
        "commit": current_commit(),
        "cpu": " and ".join(sorted({job.usage.cpu for job in jobs})),
        "core_hours": round(sum(job.usage.cpu_seconds for job in jobs) / 3600, 3),
        "rules": {rule: _summary(usages) for rule, usages in sorted(by_rule.items())},
        "iteration_limits": iteration_limits(origins.output / "results/logs", by_rule),
        "python": platform.python_version(),
        "packages": _versions(),
        "data_sha256": dict(sorted(data.items())),
        "config": config,
    }


def ancestors(targets: Iterable[str], origins: Origins) -> list[JobRecord]:
    """The recorded jobs that made the targets, and all those that they descend from."""
    found, pending = {}, list(map(origins.name, targets))
    while pending:
        job = origins.read(pending.pop())
        if job and job.outputs[0] not in found:
            found[job.outputs[0]] = job
            pending += job.origin.inputs
    return list(found.values())


def iteration_limits(logs: Path, rules: Iterable[str]) -> dict[str, list[str]]:
    """Each warning that a solver reached its limit, with the logs of these rules that hold it."""
    found = defaultdict(list)
    for log in sorted(log for rule in rules for log in (logs / rule).glob("*.log")):
        for warning in sorted({*_AT_A_LIMIT.findall(log.read_text("utf-8", "replace"))}):
            found[warning].append(f"{log.parent.name}/{log.stem}")
    return dict(found)


def _summary(usages: list[Usage]) -> dict[str, Any]:
    return {
        "jobs": len(usages),
        "cpu_minutes": round(sum(usage.cpu_seconds for usage in usages) / 60, 2),
        "longest_cpu_seconds": round(max(usage.cpu_seconds for usage in usages), 1),
        "longest_wall_seconds": round(max(usage.wall_seconds for usage in usages), 1),
        "peak_mb": round(max(usage.peak_mb for usage in usages)),
        "commits": sorted({usage.commit for usage in usages if usage.commit}),
    }


def _versions() -> dict[str, str]:
    needed = [line for line in metadata.requires("sdlrepro") or [] if "extra ==" not in line]
    names = ["sdlrepro", "llvmlite", *(re.split(r"[^\w.-]", line)[0] for line in needed)]
    return {name: metadata.version(name) for name in sorted(names)}
