"""The docs' examples run, their links resolve, and the README quotes the reference run."""

import re
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
import yaml
from snakemake.utils import update_config

from sdlrepro.pipeline.config import check_config

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("[cp]*/**/README.md")]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/method.md", "docs/own-data.md"])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    examples = blocks(page, "python")
    assert examples
    exec(compile("\n".join(examples), page, "exec"), {})


@pytest.mark.parametrize("example", blocks("docs/own-data.md", "yaml"))
def test_config_examples_are_valid(example):
    config = yaml.safe_load((ROOT / "config/config.yaml").read_text(encoding="utf-8"))
    update_config(config, yaml.safe_load(example))
    assert check_config(config, ROOT / "workflow/schemas/config.schema.yaml")["output"] == "mine"


def test_links_resolve():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_readme_quotes_the_reference_run():
    reference, readme = ROOT / "paper/reference", (ROOT / "README.md").read_text(encoding="utf-8")
    for dataset, rows in pd.read_csv(reference / "table1.csv").groupby("dataset"):
        assert f"| {' | '.join(rows['method'])} |" in readme
        for label, column, style in [("ours", "error", ".2f"), ("published", "published", "")]:
            cells = " | ".join(format(value, style) for value in rows[column])
            assert f"| {dataset.upper()}, {label} | {cells} |" in readme

    prose = " ".join(readme.split())
    rec, sdl = (pd.read_csv(reference / "table2.csv").iloc[row] for row in (-3, -1))
    assert f"SDL-D BL has {sdl['error']:.1f}% error and REC BL {rec['error']:.1f}%" in prose
    assert f"a gain of {sdl['gain']:z.0f}%".replace("-", "−") in prose
    verdicts = pd.read_csv(reference / "claims.csv")["verdict"].tolist()
    counts = [verdicts.count(v) for v in ("reproduced", "inconclusive", "not reproduced")]
    assert "{} reproduced, {} inconclusive and {} not reproduced".format(*counts) in prose
