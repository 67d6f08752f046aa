"""Making a finished run the reference, unless it is incomplete or of mixed code."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from sdlrepro.pipeline.calls import copy
from sdlrepro.pipeline.fingerprint import fingerprint
from sdlrepro.pipeline.jobs import Job
from sdlrepro.pipeline.origins import CODE_PARAMETER, JobRecord, Origins
from sdlrepro.pipeline.provenance import ancestors
from sdlrepro.replication.config import read_config

_MAX_FAULTS = 5
_FIGURE4, _WITHOUT_TEXTURES = "figure4", "figure4_dictionaries"


def publish(job: Job, artifacts: list[str], config: object) -> None:
    """Copy one study's artifacts. Figure 4 goes without its textures, which may have no licence."""
    root, is_shipped = job.script.parents[2], not job.config["reference"]
    reference = Path(job.config["reference"] or root / "paper/reference")
    if reference.resolve() == Path(job.config["output"], "paper").resolve():
        raise ValueError(f"`reference` is {reference}, where this run's own results lie.")
    shipped = read_config(root / "config", [], {})
    if is_shipped and config not in (shipped.stated, shipped.stated_for_ours):
        raise ValueError(
            "paper/reference/ holds the run of the shipped config alone. "
            "For another config, set `reference` to a folder of your own."
        )
    check_run(artifacts, job.origins, job.script.parent, config, is_shipped)
    paths = [
        path for path in map(Path, artifacts) if path.stem != _FIGURE4 and path.suffix != ".html"
    ]
    for path in paths:
        copy(path, reference / path.name.replace(_WITHOUT_TEXTURES, _FIGURE4))
    print(f"Copied {len(paths)} files to {reference}.", file=sys.__stdout__, flush=True)


def check_run(
    artifacts: Sequence[str], origins: Origins, scripts: Path, config: object, committed: bool
) -> None:
    """Raise ValueError unless the artifacts all come from one run of this code and this config.

    With `committed`, each job must also have run in a checkout with no uncommitted changes.
    """
    faults = [f"{path} is missing" for path in artifacts if not Path(path).exists()]
    if not faults:
        for path in map(Path, artifacts):
            if not origins.read(origins.name(path)):
                faults.append(f"{path} has no record of its origin")
            if (
                path.match("*provenance*.json")
                and json.loads(path.read_bytes())["config"] != config
            ):
                faults.append(f"{path} comes from another config")
        for job in ancestors(artifacts, origins):
            faults += _faults(job, origins, scripts, committed)
    if faults:
        more = [f"and {len(faults) - _MAX_FAULTS} more"] * (len(faults) > _MAX_FAULTS)
        lines = "".join(f"\n  {fault}" for fault in faults[:_MAX_FAULTS] + more)
        raise ValueError(f"nothing was published, because:{lines}\nFinish the run, and try again.")


def _faults(job: JobRecord, origins: Origins, scripts: Path, committed: bool) -> Iterator[str]:
    result, origin, script = job.outputs[0], job.origin, scripts / job.script
    named = tuple(origin.parameters.get(CODE_PARAMETER, ()))
    code = fingerprint(script, named) if script.exists() else {}
    if changed := [name for name in origin.code | code if origin.code.get(name) != code.get(name)]:
        yield f"{result} was made by another version of {', '.join(changed[:3])}"
    for name, digest in origin.inputs.items():
        if not (maker := origins.read(name)):
            yield f"{name}, which {result} was made from, has no record of its origin"
        elif maker.origin.digest != digest:
            yield f"{result} was made from an earlier {name}"
    if committed and ((job.usage and job.usage.commit) or "-dirty").endswith("-dirty"):
        yield f"{result} was made outside a clean git checkout, so delete it"
