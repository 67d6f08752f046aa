"""Stable names for things: seeds, file names, and the code that a job runs."""

import hashlib
import re
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from sdlrepro\.([\w.]+) import", re.MULTILINE)
# These log and store results, and cannot change them.
_PLUMBING = {"_files", "pipeline.jobs"}


def derive_seed(seed: int, *labels: object) -> int:
    """A seed that depends on the config's seed and these labels alone, not on the job order."""
    text = "\n".join(map(str, (seed, *labels)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) >> 2


def slug(name: str) -> str:
    """A name that is safe in paths, wildcards and shell commands, and still unique."""
    safe = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    if safe == name.lower():
        return safe
    return f"{safe or 'x'}-{hashlib.sha256(name.lower().encode()).hexdigest()[:6]}"


@cache
def fingerprint(script: Path) -> str:
    """A hash of a script and of every library module that it imports, directly or not."""
    sources, pending = {"": script.read_text(encoding="utf-8")}, [""]
    while pending:
        for module in set(_IMPORT.findall(sources[pending.pop()])) - sources.keys() - _PLUMBING:
            sources[module] = (_PACKAGE / f"{module.replace('.', '/')}.py").read_text("utf-8")
            pending.append(module)
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]
