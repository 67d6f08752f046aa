"""Our study from end to end, on tiny made-up data and with quick classifiers."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import binomtest, wilcoxon
from sklearn.neighbors import KNeighborsClassifier

from sdlrepro.benchmark.report.statistics import bootstrap
from sdlrepro.replication.config import read_config
from sdlrepro.replication.ours import crops
from sdlrepro.replication.ours.plan import plan_tables

ROOT = Path(__file__).parents[2]
METHODS = """
from sklearn.neighbors import KNeighborsClassifier

class Near(KNeighborsClassifier):
    '''It sees the first n_components values, and more of them if it is given unlabelled samples.'''

    def __init__(self, n_components=8, semi_supervised=False, n_neighbors=1):
        super().__init__(n_neighbors)
        self.n_components, self.semi_supervised = n_components, semi_supervised

    def fit(self, X, y):
        self.width_ = self.n_components + (y < 0).sum() // 10
        return super().fit(X[y >= 0, : self.width_], y[y >= 0])

    def predict(self, X):
        return super().predict(X[:, : self.width_])
"""
STUDY = """
sources:
  tiny: {path: tiny.npz, title: Tiny}
  squares: {bundled: [brick, grass], crop: 128}
  some: {path: archive, sets: [S0, S1, S2], title: Some}
  others: {path: archive, sets: [S3, S4, S5]}
tables:
  images:
    comparisons:
      - {datasets: [tiny, squares], methods: {Near: &near {estimator: near.Near}}}
  atoms:
    n_components: [3, 12]
    comparisons:
      - datasets: [tiny]
        evaluation: {repeats: 2, n_per_class: 4, keep_split: true}
        methods: {Near: *near, semi: {<<: *near, options: {semi_supervised: true}, runtime: 99}}
  series:
    comparisons:
      - datasets: [some, others]
        methods: {Near: *near, Far: {<<: *near, options: {n_components: 1}, needs: [yaml]}}
  rivals:
    comparisons:
      - datasets: [tiny]
        evaluation: {repeats: 2}
        methods: {Near: *near, Tuned: {<<: *near, search: {n_components: [1, 64]}}}
  augmented: null
  textures: null
  few_labels: null
"""


@pytest.fixture(scope="module")
def study(fresh_for_module):
    run, rng = fresh_for_module, np.random.default_rng(0)
    (run.folder / "near.py").write_text(METHODS)
    for number in range(6):
        (folder := run.folder / f"archive/S{number}").mkdir(parents=True)
        # One class has a single training series, and the other sets have gaps.
        for part, y in [("TRAIN", np.r_[2, np.arange(10) % 2]), ("TEST", np.arange(20) % 2)]:
            X = rng.normal(size=(len(y), 9)) + y[:, None]
            X[::3, 4] = np.nan if number > 2 else 0
            np.savetxt(folder / f"S{number}_{part}.tsv", np.c_[y, X], delimiter="\t")
    run.configure(our_study=yaml.safe_load(STUDY), reference="published")
    run.output = run("our_study", "--cores", "1")
    run.rows = pd.read_csv(run.folder / "paper/our_study.csv").fillna({"variant": ""})
    run.rows = run.rows.set_index(["experiment", "dataset", "method", "variant"]).sort_index()
    return run


def losses(run, name):
    results = [
        np.load(path)
        for path in sorted(run.folder.glob(f"results/experiments/our_study/{name}.npz"))
    ]
    return np.array([100.0 * (one["predicted"] != one["y"]) for one in results])


def test_a_row_is_the_test_error_of_a_plain_fit(study):
    data, row = np.load(study.folder / "tiny.npz"), study.rows.loc["images", "tiny", "Near", ""]
    X, X_test = (np.float32(data[key].reshape(-1, 64)[:, :8]) for key in ("X_train", "X_test"))
    predicted = KNeighborsClassifier(1).fit(X, data["y_train"]).predict(X_test)
    wrong = int(np.sum(predicted != data["y_test"]))
    expected = [100 * share for share in (wrong / 60, *binomtest(wrong, 60).proportion_ci())]
    assert row[["error", "ci_low", "ci_high"]].tolist() == pytest.approx(expected, abs=1e-4)
    assert row["m"] == 90 and row["peak_mb"] > 10
    numbers = (study.folder / "paper/our_study_numbers.tex").read_text()
    assert f"{{our-study/images/tiny/near/error}}{{{expected[0]:.2f}}}" in numbers
    assert "{our-study/series/all/far/wins}" in numbers and "/s0/" not in numbers


def test_differences_are_paired_by_test_sample_and_draw(study):
    row, own = study.rows.loc["atoms", "tiny", "semi", "3 atoms"], losses(study, "tiny/semi-3-*/*")
    assert own.shape == (2, 60) and row["m"] == 12
    for name, k in [("difference", 3), ("against_wider", 12)]:
        expected = bootstrap(own - losses(study, f"tiny/near-{k}-*/*"))
        assert row[[name, f"{name}_low", f"{name}_high"]].tolist() == pytest.approx(
            expected, abs=1e-4
        )
    assert row["difference"] < 0  # only with the 78 unlabelled samples does it differ from Near
    assert (study.folder / "paper/our_study_atoms.png").stat().st_size > 10_000


def test_series_are_summed_up_by_collection(study):
    near, far = (
        np.array([losses(study, f"s{n}/{name}/0").mean() for n in range(6)])
        for name in ("near", "far")
    )
    rows = study.rows.loc["series"].xs("Far", level="method").droplevel("variant")
    assert rows["error"][["some", "others", "all"]].tolist() == pytest.approx(
        [far[:3].mean(), far[3:].mean(), far.mean()], abs=1e-4
    )
    assert rows["losses"]["all"] == np.sum(far > near) > 3
    assert rows["holm_p"]["all"] == pytest.approx(wilcoxon(far, near).pvalue, abs=1e-4)


def test_searches_are_listed_and_the_longest_runs_start_first(study):
    chosen = pd.read_csv(study.folder / "paper/our_study_searches.csv").query("chosen")
    assert chosen[["setting", "draw"]].values.tolist() == [["n_components = 64", n] for n in (0, 1)]
    assert study.rows["difference"]["rivals", "tiny", "Tuned", ""] < -5
    started = re.findall(r"wildcards: name=our_study/\w+/(\w+)", study.output)
    assert started[:4] == ["semi"] * 4 and len(started) == 2 + 8 + 12 + 3  # one run is shared


def test_it_is_published_without_a_path_of_this_machine_and_then_verified(study, tmp_path):
    run = study.copy(tmp_path)
    run("publish_our_study")
    published = {path.name: path.read_bytes() for path in (run.folder / "published").iterdir()}
    assert all(name.startswith("our_study") for name in published)
    assert {"our_study.md", "our_study_series.tex", "our_study_atoms.pdf"} <= published.keys()
    for place in (study.folder.parent, ROOT):
        assert not any(bytes(place) in content for content in published.values())
    assert (
        json.loads(published["our_study_provenance.json"])["packages"]["yaml"] == yaml.__version__
    )

    # Someone who lacks the archive has built the other tables.
    shutil.rmtree(run.folder / "archive")
    (run.folder / "paper/our_study_series.csv").unlink()
    rows = pd.read_csv(run.folder / "published/our_study.csv")
    rows.loc[rows["dataset"] == "squares", "error"] += 60
    rows.to_csv(run.folder / "published/our_study.csv", index=False)
    output = run("verify_our_study", succeeds=False)
    assert "our_study_atoms.csv: the same errors" in output
    assert re.search("squares, Near: .* OUTSIDE", output)


def test_only_our_study_asks_for_its_data_and_packages(fresh):
    fresh.configs = ["changes.yaml"]
    peer = {"estimator": "absent.Peer", "needs": ["absent"]}
    comparison = {"datasets": ["equal"], "methods": {"Peer": peer}}
    fresh.configure(our_study={"tables": {"series": {"comparisons": [comparison]}}})
    lacks = re.findall("\n  the (.*)", fresh("our_study", "--dry-run", succeeds=False))
    assert lacks == ["data inputs/cifar-10", "data inputs/ucr", "data inputs/orl", "package absent"]
    plan = fresh.planned("extensions", "paper/our_study_textures.md")
    assert "render_extensions" in plan
    plan = fresh.planned("paper/our_study_textures.md")
    assert plan["evaluate_row"] == plan["prepare_dataset"] == 2


def test_no_row_of_few_labels_is_searched_or_tested_on_other_samples():
    config = read_config(ROOT / "config", [], {})
    runs = [one.run for _, plans in plan_tables(config.our_study, 0)["few_labels"] for one in plans]
    assert runs and all(run.draw.keeps_split and not run.recipe.search.grid for run in runs)


def test_crops_share_no_pixel(monkeypatch):
    picture = np.arange(13 * 19.0).reshape(13, 19)
    monkeypatch.setattr(crops, "read_texture", lambda *given: picture + 1000 * given[-1])
    data = crops.load_crops("", names=["b", "a"], files=[], side=4)
    pixels = np.r_[data.X_train, data.X_test]
    assert pixels.shape == (2 * 2 * 6, 16) and len(np.unique(pixels)) == pixels.size
    assert (data.X_train % 1000 % 19).max() < 9 < (data.X_test % 1000 % 19).min()
    assert np.array_equal(data.y_test, data.X_test[:, 0] < 1000)
    with pytest.raises(ValueError, match="b: half of it has no room"):
        crops.load_crops("", names=["b", "a"], files=[], side=10)
