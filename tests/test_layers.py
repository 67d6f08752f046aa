"""Each layer imports only from those before it. CONTRIBUTING.md has the map."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "sdlrepro"
BASE = {path.stem for path in PACKAGE.glob("*.py")} - {"__init__", "__main__"}
ALLOWED = {
    "coding": BASE,
    "learning": BASE | {"coding"},
    "pooled": BASE | {"coding", "learning"},
    "estimators": BASE | {"coding", "learning", "pooled"},
    "data": BASE,
    "experiments": BASE | {"coding", "learning", "estimators", "data"},
    "report": BASE,
    "pipeline": BASE | {"data"},
    "cli": BASE | {"data", "estimators", "pipeline"},
}


@pytest.mark.parametrize("layer", ALLOWED)
def test_imports_follow_the_layers(layer):
    source = "\n".join(path.read_text(encoding="utf-8") for path in (PACKAGE / layer).glob("*.py"))
    assert set(re.findall(r"(?m)^ *from sdlrepro\.(\w+)", source)) <= ALLOWED[layer] | {layer}
    # Other forms of import would slip past that check. Only the rules know of Snakemake.
    hidden = r"^\s*(import sdlrepro|from sdlrepro import|from \.|(from|import) snakemake)"
    assert not re.search(hidden, source, re.MULTILINE)


@pytest.mark.parametrize("module", sorted(BASE))
def test_the_base_imports_no_layer(module):
    source = (PACKAGE / f"{module}.py").read_text(encoding="utf-8")
    assert set(re.findall(r"from sdlrepro\.(\w+)", source)) <= BASE
