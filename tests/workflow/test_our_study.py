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
from sklearn.covariance import EllipticEnvelope
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from sdlrepro.benchmark.report.statistics import bootstrap
from sdlrepro.data.dataset import Dataset
from sdlrepro.replication import ours
from sdlrepro.replication.config import read_config

ROOT = Path(__file__).parents[2]
METHODS = """
import pandas as pd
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

class Loudest:
    def fit(self, X):
        self.centre_ = X[0].mean()

    def locate(self, x):
        start = abs(x - self.centre_).argmax()
        return pd.DataFrame({"start": [start], "stop": [start + 1]})

    predict = None
"""
STUDY = """
classifiers:
  Near: &near {estimator: near.Near}
tables:
  digits:
    caption: Some digits.
    sources: &tiny {tiny: {path: tiny.npz, title: Tiny}}
    methods: [Near]
  few:
    caption: Few labels.
    sources: *tiny
    evaluation: {repeats: 2, n_per_class: 4, keep_split: true}
    classifiers:
      Near: {options: {n_components: 3}}
      semi: {<<: *near, options: {n_components: 3, semi_supervised: true}, runtime: 99}
    methods: [Near, semi]
  sets:
    caption: An archive.
    sources: {some: {path: archive, sets: [S0, S1, S2, S3, S4, S5]}}
    classifiers: {Far: {<<: *near, options: {n_components: 1}}}
    methods: [Near, Far]
  amounts:
    caption: Numbers.
    sources: {tiny: {path: tiny.npz, task: regression}}
    classifiers: {PLS: {search: {n_components: [1, 8], scale: [false]}}}
    methods: [PLS]
  faults:
    caption: Good and bad parts, without a split.
    sources: {parts: {path: parts.npz, task: novelty}}
    evaluation: {folds: 2}
    classifiers:
      Ellipse: {estimator: sklearn.covariance.EllipticEnvelope, options: {support_fraction: 1}}
    methods: [Ellipse]
  places:
    caption: Anomalies.
    locate: true
    sources: {anomalies: {path: anomalies, task: novelty}}
    evaluation: {metric: recall}
    classifiers: {Loudest: {estimator: near.Loudest}}
    methods: [Loudest]
"""
SHIPPED = read_config(ROOT / "config", [], {})


@pytest.fixture(scope="module")
def study(fresh_for_module):
    run, rng = fresh_for_module, np.random.default_rng(0)
    (run.folder / "near.py").write_text(METHODS)
    for number in range(7):
        (folder := run.folder / f"archive/S{number}").mkdir(parents=True)
        # One class has a single training series, and the other sets have gaps.
        for part, y in [("TRAIN", np.r_[2, np.arange(10) % 2]), ("TEST", np.arange(20) % 2)]:
            X = rng.normal(size=(len(y), 9)) + y[:, None]
            X[::3, 4] = np.nan if number > 2 else 0
            np.savetxt(folder / f"S{number}_{part}.tsv", np.c_[y, X], delimiter="\t")
    is_bad = np.arange(60) % 3 == 0
    X = rng.normal(size=(60, 3)) * (1 + is_bad[:, None])
    np.savez(run.folder / "parts.npz", X=X, y=np.where(is_bad, "crack", "good"))
    (run.folder / "anomalies").mkdir()
    for number, spike in enumerate([599, 600, 750, 849, 850, 900]):  # the middle is half a step on
        name = f"anomalies/{number}_UCR_Anomaly_{'NOISE' * (number == 5)}s{number % 5}_300_700_750"
        np.savetxt(run.folder / f"{name}.txt", np.arange(1000) == spike)
    study = yaml.safe_load(STUDY)
    study["tables"] = dict.fromkeys(SHIPPED.our_study.tables) | study["tables"]
    run.configure(our_study=study, reference="published")
    run.output = run("our_study", "--cores", "1")
    run.rows = pd.read_csv(run.folder / "paper/our_study.csv")
    run.rows = run.rows.set_index(["experiment", "dataset", "method"]).sort_index()
    run.numbers = (run.folder / "paper/our_study_numbers.tex").read_text()
    return run


def results(run, name):
    return [*map(np.load, sorted(run.folder.glob(f"results/experiments/our_study/{name}.npz")))]


def hits(run, name):
    return np.array([1.0 * (one["predicted"] == one["y"]) for one in results(run, name)])


def test_a_row_is_the_test_accuracy_of_a_plain_fit(study):
    data, row = np.load(study.folder / "tiny.npz"), study.rows.loc["digits", "tiny", "Near"]
    X, X_test = (np.float32(data[key].reshape(-1, 64)[:, :8]) for key in ("X_train", "X_test"))
    predicted = KNeighborsClassifier(1).fit(X, data["y_train"]).predict(X_test)
    right = int(np.sum(predicted == data["y_test"]))
    expected = [right / 60, *binomtest(right, 60).proportion_ci()]
    assert row[["mean", "ci_low", "ci_high"]].tolist() == pytest.approx(expected)
    assert row["n_train"] == 90 and row["peak_mb"] > 10
    error = 100 - 100 * expected[0]
    assert f"{{our-study/digits/tiny/near/error}}{{{error:.2f}}}" in study.numbers


def test_differences_are_paired_by_test_sample_and_draw(study):
    row, own = study.rows.loc["few", "tiny", "semi"], hits(study, "few/tiny/semi/*")
    assert own.shape == (2, 60) and row["n_train"] == 12
    found = row[["difference", "difference_low", "difference_high"]].tolist()
    assert found == pytest.approx(bootstrap(own - hits(study, "few/tiny/near/*")))
    assert row["difference"] > 0  # only with the 78 unlabelled samples does it differ from Near
    assert "{our-study/few/tiny/semi/4-per-class/difference-low}" in study.numbers
    assert "near/4-per-class/difference" not in study.numbers and "{nan}" not in study.numbers


def test_only_the_sets_that_are_named_are_run_and_summed_up(study):
    near, far = (hits(study, f"sets/*/{name}/0").mean(axis=1) for name in ("near", "far"))
    rows = study.rows.loc["sets"].xs("Far", level="method")
    assert rows["mean"].tolist() == pytest.approx(far) and len(far) == 6
    assert rows["losses"]["S0"] == np.sum(far < near) > 3
    assert rows["holm_p"]["S0"] == pytest.approx(wilcoxon(far.round(9), near.round(9)).pvalue)
    assert f"{{our-study/sets/all/far/accuracy}}{{{100 * far.mean():.2f}}}" in study.numbers


def test_searches_are_listed_and_the_longest_runs_start_first(study):
    chosen = pd.read_csv(study.folder / "paper/our_study_searches.csv").query("chosen")
    assert chosen["setting"].tolist() == ["n_components = 8; scale = False"]
    [run] = results(study, "amounts/tiny/pls/0")
    rmse = np.sqrt(np.mean((run["predicted"] - run["y"]) ** 2))
    assert study.rows["mean"]["amounts", "tiny", "PLS"] == pytest.approx(rmse)
    started = re.findall(r"wildcards: name=our_study/\w+/\w+/(\w+)", study.output)
    assert started[:2] == ["semi"] * 2 and len(started) == 1 + 4 + 12 + 1 + 2 + 1


def test_a_detector_is_trained_on_the_good_parts_of_the_other_fold(study):
    data = Dataset.load(study.folder / "results/data/faults_parts.npz")
    X, areas = data.samples.samples[..., 0], []
    for run in results(study, "faults/parts/ellipse/*"):
        good = np.setdiff1d(np.flatnonzero(data.y == 0), run["rows"])
        scores = EllipticEnvelope(support_fraction=1).fit(X[good]).score_samples(X[run["rows"]])
        areas.append(roc_auc_score(run["y"], -scores))
    row = study.rows.loc["faults", "parts", "Ellipse"]
    assert row[["mean", "n_train", "n_test"]].tolist() == pytest.approx([np.mean(areas), 20, 30])


def test_an_anomaly_is_found_within_a_hundred_steps_and_twins_are_a_group(study):
    [run] = results(study, "places/anomalies/loudest/0")
    assert run["predicted"].tolist() == [0, 1, 1, 1, 0, 0] and run["groups"][5] == run["groups"][0]
    assert study.rows["mean"]["places", "anomalies", "Loudest"] == 0.5


def test_it_is_published_without_a_path_of_this_machine_and_then_verified(study, tmp_path):
    run = study.copy(tmp_path)
    run("publish_our_study")
    published = {path.name: path.read_bytes() for path in (run.folder / "published").iterdir()}
    assert all(name.startswith("our_study") for name in published)
    assert {"our_study.md", "our_study_sets.tex"} <= published.keys()
    for place in (study.folder.parent, ROOT):
        assert not any(bytes(place) in content for content in published.values())
    assert (
        json.loads(published["our_study_provenance.json"])["packages"]["PyYAML"] == yaml.__version__
    )

    # Someone who lacks the archive has built the other tables.
    shutil.rmtree(run.folder / "archive")
    (run.folder / "paper/our_study_sets.csv").unlink()
    rows = pd.read_csv(run.folder / "published/our_study.csv")
    rows.loc[rows["experiment"] == "digits", "mean"] -= 0.3
    rows.to_csv(run.folder / "published/our_study.csv", index=False)
    output = run("verify_our_study", succeeds=False)
    assert "our_study_few.csv: the same errors" in output
    assert re.search("tiny, Near: .* OUTSIDE", output)


def test_only_our_study_asks_for_its_data_and_packages(fresh):
    fresh.configs = ["changes.yaml"]
    tables = {
        "images": {"classifiers": {"Peer": {"estimator": "absent.Peer"}}, "methods": ["Peer"]},
        "atoms": {"comparisons": []},
    }
    fresh.configure(our_study={"tables": tables})
    output = fresh("paper/our_study_images.md", "--dry-run", succeeds=False)
    assert "images: there is no inputs" in output and "absent.Peer cannot be imported" in output
    assert "atoms.comparisons: unknown key" in fresh("paper/our_study_atoms.md", succeeds=False)
    plan = fresh.planned("extensions", "paper/our_study_few_labels.md")
    assert "render_extensions" in plan and plan["render_our_table"] == 1


@pytest.mark.parametrize("name", SHIPPED.our_study.tables)
def test_each_shipped_table_is_valid_and_few_labels_are_never_searched(name):
    table = ours.read_table(SHIPPED, ROOT / "config", name, imports=False)
    runs = [plan.run for plan in ours.plan_runs(name, table).values()]
    assert len(runs) >= len(table.datasets) * len(table.methods)
    for run in runs if table.comparison.n_per_class else ():
        assert run.draw.keeps_split and not run.recipe.search.grid
