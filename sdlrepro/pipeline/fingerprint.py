"""The code that a job runs, told by its imports and without running any of it.

Source counts by its syntax tree, so comments, docstrings, layout and dates do not. A package that
was installed from an index counts by its version.
"""

import ast
import hashlib
import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata, util
from importlib.machinery import ModuleSpec
from pathlib import Path

from sdlrepro._base.importing import make_importable

# These fetch, check, log and store. They cannot change a result.
_PLUMBING = {
    *("sdlrepro._base.files", "sdlrepro.pipeline.jobs"),
    *("sdlrepro.benchmark.sources.download", "sdlrepro.benchmark.sources.builtin"),
    *("filelock", "joblib", "lazy_loader", "pydantic", "pydantic_core", "threadpoolctl", "tqdm"),
}
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


@cache
def fingerprint(script: Path, named: tuple[str, ...] = ()) -> dict[str, str]:
    """A hash or version for the script, the `named` objects' modules, and all they import."""
    for name in named:
        make_importable(name)
    digest, imports = _parse(script, "")
    found, pending = {"script": digest}, {*imports, *named}
    while pending:
        for module in _modules_behind(pending.pop()):
            if module.name not in found:
                found[module.name], imports = _identify(module.name)
                pending.update(imports)
    return dict(sorted(found.items()))


@cache
def _identify(name: str) -> tuple[str, frozenset[str]]:
    """A module's hash or version, and the dotted names that it imports."""
    module = _find(name)
    assert module and module.origin
    if version := _release(name):
        return version, frozenset()
    if module.origin.endswith(".py"):
        return _parse(Path(module.origin), module.parent or "")
    return _digest(Path(module.origin).read_bytes()), frozenset()


def _modules_behind(dotted: str) -> Iterator[ModuleSpec]:
    """The modules that Python loads to reach a dotted name. "package.*" is all that it offers."""
    parts = dotted.split(".")
    if parts[0] in sys.stdlib_module_names and not Path(f"{parts[0]}.py").exists():
        return
    for end in range(1, len(parts) + 1):
        name = ".".join(parts[:end])
        if name in _PLUMBING or not (module := _find(name)):
            return
        if module.has_location:
            yield module
            if _release(name):
                return
            for offered, source in _lazy_names(name).items():
                if parts[end : end + 1] in (["*"], [offered]):
                    yield from _modules_behind(source)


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
            # One that came from a folder, a file or git may change and keep its number.
            return None if distribution.read_text("direct_url.json") else distribution.version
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
    sources = _parse(stub, name)[1] if stub.name == "__init__.pyi" and stub.exists() else ()
    return {s.rpartition(".")[2]: s for s in sources if s.count(".") > name.count(".") + 1}


def _parse(file: Path, package: str) -> tuple[str, frozenset[str]]:
    tree, imports = ast.parse(file.read_bytes(), file), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        imports.update(_imported_by(node, package))
    return _digest(ast.unparse(tree).encode()), frozenset(imports)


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
