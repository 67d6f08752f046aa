"""The docs' examples run, their links resolve, and the README quotes the reference run."""

import doctest
import json
import re
import sys
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
import yaml

import sdlrepro
from sdlrepro.replication.config import read_config
from sdlrepro.replication.verdicts import tally

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "paper/reference"
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("[cp]*/**/README.md")]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/api.md",
        "docs/coding.md",
        "docs/few-labels.md",
        "docs/method.md",
        "docs/novelty.md",
        "docs/numbers.md",
        "docs/shift-invariant.md",
        "docs/series.md",
        "docs/sounds.md",
        "docs/rivals.md",
    ],
)
@pytest.mark.slow
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    examples = blocks(page, "python")
    assert examples
    exec(compile("\n".join(examples), page, "exec"), {})


@pytest.mark.parametrize("name", sdlrepro.__all__)
def test_every_public_docstring_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    example = doctest.DocTestParser().get_doctest(getattr(sdlrepro, name).__doc__, {}, name, "", 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.parametrize(
    "page",
    [
        "benchmark/own-data",
        "benchmark/own-method",
        "benchmark/comparison",
        "replication/running",
        "novelty",
        "numbers",
        "rivals",
    ],
)
def test_config_examples_are_valid(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    [method] = blocks("docs/benchmark/own-method.md", "python")
    Path("my_method.py").write_text(method, encoding="utf-8")
    for example in blocks(f"docs/{page}.md", "yaml"):
        assert read_config(ROOT / "config", [], yaml.safe_load(example)).output == "mine"


def test_links_resolve():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text(encoding="utf-8")):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {link}"
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, f"{page.name}: {link}"


def prose(page):
    return " ".join((ROOT / page).read_text(encoding="utf-8").split())


def reference(name):
    return pd.read_csv(REFERENCE / f"{name}.csv")


def extension_errors(query, *keys):
    return reference("extensions").query(query).set_index([*keys])["error"].map("{:.2f}".format)


def test_the_readme_quotes_the_reference_table():
    readme = prose("README.md")
    fashion = extension_errors("dataset == 'fashion-mnist'", "method")
    for dataset, rows in reference("table1").groupby("dataset"):
        ours = [
            f"{row.error:.2f}" + f" ± {row.std:.2f}" * (row.n_seeds > 1)
            for row in rows.itertuples()
        ]
        for label, cells in [
            ("", rows["method"]),
            (f"{dataset.upper()}, ours ", ours),
            (f"{dataset.upper()}, published ", map(str, rows["published"])),
            ("Fashion-MNIST, with MNIST's settings ", fashion[rows["method"]]),
        ]:
            assert f"| {label}| {' | '.join(cells)} |" in readme


def test_the_readme_quotes_the_reference_findings():
    claims, survey = reference("claims"), reference("survey")
    gains = claims.query("claim == 'SDL-D BL gains on REC BL'").set_index("dataset")
    published = gains["published"]["survey"]
    verdicts, is_consistent = tally(claims.astype(object).fillna("").to_dict("records"))
    counts = map([*verdicts.values()].count, ("reproduced", "inconclusive", "not reproduced"))
    batch = extension_errors("variant == 'batch, 3 sets'", "dataset")
    usps = reference("table1").set_index(["dataset", "method"])["published"]["usps", "SDL-D L"]
    hours = json.loads((REFERENCE / "provenance.json").read_bytes())["core_hours"]
    for sentence in [
        f"into paper/: {hours:.1f} core-hours",
        f"Tuned, it has {batch['usps']}% error on USPS, against the published {usps:.2f}%",
        f"removes {gains['ours']['brodatz']:.0f}% of REC BL's errors on our pair",
        f"a median of {survey['gain'].median():.0f}% on {len(survey)} random pairs",
        f"prints {published:.0f}%, which {sum(survey['gain'] >= published)} of those pairs reach",
        "as {} reproduced, {} inconclusive and {} not reproduced".format(*counts),
        f"Of the {len(is_consistent)} that state a number, {sum(is_consistent.values())} are",
    ]:
        assert sentence in prose("README.md")


def test_the_readme_quotes_our_published_study():
    ours = reference("our_study").set_index(["experiment", "dataset", "method"]).sort_index()
    score, our = 100 * ours["mean"], "Shift-invariant"
    series, few = score["series"].groupby("method").mean(), score["few_labels", "mnist"]
    images, speech = score["images"].droplevel("method"), score["speech", "spoken-digits"]
    found = score["anomalies", "anomalies"]
    rows = pd.concat([reference("table1"), reference("extensions")]).query("method == 'SVM-Gauss'")
    svm = 100 - rows.groupby("dataset")["error"].first()
    seconds = (ours["fit_seconds"] + ours["predict_seconds"])["series"].groupby("method").sum()
    ratio = seconds["MultiRocket-Hydra"] / seconds[our]
    minutes = ours["fit_seconds"]["images", "cifar-10", our] / 60
    for cells in [
        f"| {series[our]:.1f} | MultiRocket-Hydra {series['MultiRocket-Hydra']:.1f},",
        f"in {ratio:.0f} times the time; MiniRocket {series['MiniRocket']:.1f} |",
        f"| {speech[our]:.1f} | MFCCs with an SVM {speech['MFCC']:.1f} |",
        "| {Detector:.1f} | a matrix profile with one window {Matrix profile:.1f}".format(**found),
        *(
            f"| {images[name]:.1f} | Gaussian SVM {svm[name]:.1f} |"
            for name in ("mnist", "fashion-mnist")
        ),
        f"| {few['with unlabelled']:.1f} | ours without those images {few[our]:.1f} |",
        f"after {minutes:.0f} minutes on one core | {images['cifar-10']:.1f} |",
    ]:
        assert cells in prose("README.md")
