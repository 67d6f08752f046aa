"""Each layer imports only from those before it. CONTRIBUTING.md has the map."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LIBRARY = {"_base", "data", "coding", "learning", "pooled", "estimators", "rivals", "plotting"}
BENCHMARK = LIBRARY - {"pooled", "rivals"} | {"pipeline", "benchmark"}
REPLICATION = BENCHMARK | {"replication"}
ALLOWED = {
    "sdlrepro/_base": set(),
    "sdlrepro/data": {"_base"},
    "sdlrepro/coding": {"_base"},
    "sdlrepro/learning": {"_base", "data", "coding"},
    "sdlrepro/pooled": {"_base", "data", "coding", "learning"},
    "sdlrepro/estimators": {"_base", "data", "coding", "learning", "pooled"},
    "sdlrepro/rivals": {"_base", "data", "coding", "learning", "estimators"},
    "sdlrepro/plotting": {"_base", "data"},
    "sdlrepro/pipeline": {"_base", "data"},
    "sdlrepro/cli": LIBRARY | {"pipeline"},
    "sdlrepro/benchmark": BENCHMARK,
    "workflow/scripts": BENCHMARK,
    "workflow/rules/benchmark": BENCHMARK,
    "sdlrepro/replication": REPLICATION,
    "workflow/rules/replication": REPLICATION,
}


def source_of(folder):
    files = [file for file in (ROOT / folder).rglob("*") if file.suffix in (".py", ".smk")]
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


@pytest.mark.parametrize("folder", ALLOWED)
def test_imports_follow_the_layers(folder):
    source = source_of(folder)
    imported = set(re.findall(r"(?m)^ *from sdlrepro\.(\w+)", source))
    if "rules" in folder:  # they name the functions that they call
        imported |= set(re.findall(r'"sdlrepro\.(\w+)\.', source))
    assert source and imported <= ALLOWED[folder] | {Path(folder).name}
    # Other forms of import would slip past that check. Only the rules know of Snakemake.
    assert not re.search(r"(?m)^\s*(import sdlrepro|from sdlrepro import|from \.)", source)
    assert "rules" in folder or not re.search(r"(?m)^\s*(from|import) snakemake", source)


def test_every_module_lies_in_a_layer():
    modules = (path.relative_to(ROOT) for path in ROOT.glob("sdlrepro/**/[!_]*.py"))
    assert {"/".join(path.parts[:2]) for path in modules} <= ALLOWED.keys()
