"""Each layer imports only from those before it. CONTRIBUTING.md has the map."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "sdlrepro"
ALLOWED = {
    "_base": set(),
    "data": {"_base"},
    "coding": {"_base"},
    "learning": {"_base", "data", "coding"},
    "pooled": {"_base", "data", "coding", "learning"},
    "estimators": {"_base", "data", "coding", "learning", "pooled"},
    "plotting": {"_base"},
}


@pytest.mark.parametrize("layer", ALLOWED)
def test_imports_follow_the_layers(layer):
    source = "\n".join(path.read_text(encoding="utf-8") for path in (PACKAGE / layer).rglob("*.py"))
    assert set(re.findall(r"(?m)^ *from sdlrepro\.(\w+)", source)) <= ALLOWED[layer] | {layer}
    # Other forms of import would slip past that check. Only the rules know of Snakemake.
    hidden = r"^\s*(import sdlrepro|from sdlrepro import|from \.|(from|import) snakemake)"
    assert not re.search(hidden, source, re.MULTILINE)
