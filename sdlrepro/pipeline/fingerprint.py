"""The code that a job runs, told by its imports and without running any of it.

Source counts by its syntax tree, so comments, docstrings, layout and dates do not. A package that
was installed from an index counts by its version.
"""

import ast
import hashlib
import json
import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata, util
from importlib.machinery import ModuleSpec
from pathlib import Path

from sdlrepro._base.importing import make_importable

# These fetch, check, log and store. They cannot change a result.
_PLUMBING = {
    *("sdlrepro._base.files", "sdlrepro._base.records", "sdlrepro.pipeline.jobs"),
    *("sdlrepro.pipeline.calls", "sdlrepro.benchmark.sources.download"),
    *("filelock", "joblib", "lazy_loader", "pydantic", "pydantic_core", "threadpoolctl", "tqdm"),
}
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_PARSER = sys.version.encode() + Path(__file__).read_bytes()  # another may give another hash


@cache
def fingerprint(script: Path, named: tuple[str, ...] = ()) -> dict[str, str]:
    """A hash or version for the script, the `named` objects' modules, and all they import."""
    for name in named:
        make_importable(name)
    digest, imports = _parse(script.read_bytes(), script, "")
    found, pending, seen = {"script": digest}, {*imports, *named}, set()
    while pending:
        seen.add(dotted := pending.pop())
        for module, lazy_sources in _modules_behind(dotted):
            found[module.name], imports = _identify(module.name)
            pending |= (imports | lazy_sources) - seen
    return dict(sorted(found.items()))


def forget_fingerprints() -> None:
    """Have the files read again. Those that are as they were need not be parsed again."""
    fingerprint.cache_clear()
    _identify.cache_clear()


@cache
def _identify(name: str) -> tuple[str, frozenset[str]]:
    """A module's hash or version, and the dotted names that it imports."""
    module = _find(name)
    assert module and module.origin
    if version := _release(name):
        return version, frozenset()
    content = Path(module.origin).read_bytes()
    if module.origin.endswith(".py"):
        return _parse(content, Path(module.origin), module.parent or "")
    return _digest(content), frozenset()


def _modules_behind(dotted: str) -> Iterator[tuple[ModuleSpec, set[str]]]:
    """The modules that Python loads to reach a dotted name, each with what it then imports lazily.

    "package.*" is all that the package offers.
    """
    parts = dotted.split(".")
    if parts[0] in sys.stdlib_module_names and not Path(f"{parts[0]}.py").exists():
        return
    for end in range(1, len(parts) + 1):
        name = ".".join(parts[:end])
        if name in _PLUMBING or not (module := _find(name)):
            return
        if module.has_location:
            if _release(name):
                yield module, set()
                return
            wanted, lazy = parts[end : end + 1], _lazy_names(name)
            yield module, {source for key, source in lazy.items() if wanted in (["*"], [key])}


@cache
def _find(name: str) -> ModuleSpec | None:
    parent, _, _ = name.rpartition(".")
    if not parent:
        return None if name == "__main__" else util.find_spec(name)
    package = _find(parent)
    finders = map(pkgutil.get_importer, (package and package.submodule_search_locations) or [])
    return next(filter(None, (finder.find_spec(name) for finder in finders if finder)), None)


@cache
def _release(name: str) -> str | None:
    """The version of the distribution that holds a module, if a version tells what is in it."""
    module, top = _find(name), name.partition(".")[0]
    if top == "sdlrepro" or not module or not module.origin:
        return None
    depth = name.count(".") + (module.submodule_search_locations is not None)
    for distribution, files in _installed(Path(module.origin).parents[depth]):
        if re.search(rf"^{re.escape(top)}[/.]", files, re.MULTILINE):
            # One that came from a folder, a file or git may change and keep its number. conda's
            # packages name the folder that they were built in, and are releases all the same.
            is_direct = distribution.read_text("direct_url.json")
            is_from_conda = (distribution.read_text("INSTALLER") or "").strip() == "conda"
            return distribution.version if is_from_conda or not is_direct else None
    return None


@cache
def _installed(folder: Path) -> list[tuple[metadata.Distribution, str]]:
    found = metadata.distributions(path=[str(folder)])
    return [(distribution, distribution.read_text("RECORD") or "") for distribution in found]


@cache
def _lazy_names(name: str) -> dict[str, str]:
    """Where each name comes from that a package lists in __init__.pyi, to import on first use."""
    module = _find(name)
    assert module and module.origin
    stub = Path(module.origin).with_suffix(".pyi")
    is_lazy = stub.name == "__init__.pyi" and stub.exists()
    sources = _parse(stub.read_bytes(), stub, name)[1] if is_lazy else ()
    return {s.rpartition(".")[2]: s for s in sources if s.count(".") > name.count(".") + 1}


@cache
def _parse(source: bytes, file: Path, package: str) -> tuple[str, frozenset[str]]:
    """A hash of the syntax tree, and the imports. Ours are kept beside their bytecode."""
    if not file.is_relative_to(Path(__file__).parents[1]):
        return _parse_anew(source, file, package)
    key = _digest(_PARSER + source)
    kept = Path(util.cache_from_source(file)).with_suffix(f"{file.suffix}.json")
    with suppress(OSError, ValueError):
        found_key, digest, imports = json.loads(kept.read_bytes())
        if found_key == key:
            return digest, frozenset(imports)
    digest, imports = _parse_anew(source, file, package)
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps([key, digest, sorted(imports)]))  # half of it is no JSON
    return digest, imports


def _parse_anew(source: bytes, file: Path, package: str) -> tuple[str, frozenset[str]]:
    tree, imports = ast.parse(source, file), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        imports.update(_imported_by(node, package))
    with suppress(RecursionError):  # then a very long expression leaves the comments counting too
        source = ast.unparse(tree).encode()
    return _digest(source), frozenset(imports)


def _imported_by(node: ast.AST, package: str) -> Iterable[str]:
    if isinstance(node, ast.Import):  # `import a.b` gives access to all of a
        return [
            f"{name}.*" for alias in node.names for name in (alias.name, alias.name.split(".")[0])
        ]
    if isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")) * bool(package):
        module = util.resolve_name("." * node.level + (node.module or ""), package)
        return [f"{module}.{alias.name}" for alias in node.names]
    return []


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
