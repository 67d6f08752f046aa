"""Each layer imports only from those before it. CONTRIBUTING.md has the map."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "sdlrepro"
BASE = {"_files", "records", "preprocessing"}
ALLOWED = {
    "coding": BASE,
    "learning": BASE | {"coding"},
    "estimators": BASE | {"coding", "learning"},
    "data": BASE,
    "experiments": BASE | {"coding", "learning", "estimators", "data"},
    "report": BASE,
    "pipeline": BASE,
}


@pytest.mark.parametrize("layer", ALLOWED)
def test_imports_follow_the_layers(layer):
    source = "\n".join(path.read_text(encoding="utf-8") for path in (PACKAGE / layer).glob("*.py"))
    assert set(re.findall(r"from sdlrepro\.(\w+)", source)) <= ALLOWED[layer] | {layer}
    # The code fingerprints follow only imports of the form `from sdlrepro.module import name`.
    hidden = r"^\s*(import sdlrepro|from sdlrepro import|from \.|(from|import) snakemake)"
    assert not re.search(hidden, source, re.MULTILINE)
