"""Where a set of results came from, and what it cost."""

import platform
from collections import defaultdict
from collections.abc import Iterable
from importlib import metadata
from typing import Any

from sdlrepro.pipeline.jobs import Job
from sdlrepro.pipeline.origins import JobRecord, Origins
from sdlrepro.pipeline.usage import Usage, current_commit


def provenance(job: Job, artifacts: list[str], config: object) -> dict[str, Any]:
    """The content of provenance.json, for the jobs that the artifacts descend from."""
    jobs, data = ancestors(artifacts, job.origins), dict[str, str]()
    by_rule = defaultdict[str, list[Usage]](list)
    usages, limits = [one.usage for one in jobs if one.usage], defaultdict(list)
    for one in jobs:
        by_rule[one.rule] += [one.usage] if one.usage else []
        for warning in one.convergence_warnings:
            limits[warning].append(one.outputs[0])
        data |= one.origin.parameters.get("checksums", {})
        for number, digest in enumerate(one.origin.files, start=1):
            data[f"input {number} of {one.outputs[0]}"] = digest
    packages = {one.name for one in metadata.distributions()}
    return {
        "commit": current_commit(),
        "cpu": " and ".join(sorted({usage.cpu for usage in usages})),
        "core_hours": round(sum(usage.cpu_seconds for usage in usages) / 3600, 3),
        "rules": {rule: _summary(usages) for rule, usages in sorted(by_rule.items())},
        "iteration_limits": limits,
        "python": platform.python_version(),
        "packages": {name: metadata.version(name) for name in sorted(filter(None, packages))},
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


def _summary(usages: list[Usage]) -> dict[str, Any]:
    return {
        "jobs": len(usages),
        "cpu_minutes": round(sum(usage.cpu_seconds for usage in usages) / 60, 2),
        "longest_cpu_seconds": round(max(usage.cpu_seconds for usage in usages), 1),
        "longest_wall_seconds": round(max(usage.wall_seconds for usage in usages), 1),
        "peak_mb": round(max(usage.peak_mb for usage in usages)),
        "commits": sorted({usage.commit for usage in usages if usage.commit}),
    }
