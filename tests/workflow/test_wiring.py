"""Each method, set and μ gets its own tuning, and the published numbers are the models' own."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC

from sdlrepro import SDLClassifier, load, sparse_code
from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.dictionaries import cross_validate
from sdlrepro.pipeline.identity import derive_seed
from sdlrepro.preprocessing import preprocess
from sdlrepro.settings import Settings
from sdlrepro.specs import Folds

# Planted in place of what tuning chose, so that no two methods can be swapped unseen.
CHOSEN = {
    "SDL-D L": {"lambda2": 0.07, "lambda0": 150.0, "mu": (0.9, 0.995)},
    "SDL-G L": {"lambda2": 0.2, "lambda0": 2.0},
    "REC BL": {"lambda2": 3.0},
}
FIXED = {
    "SDL-D L": {"method": "sdl-d", "max_iter": 20},
    "SDL-G L": {"method": "sdl-g", "max_iter": 5},
    "REC BL": {"method": "rec", "model": "bilinear"},
}
SHARED = {"rec_iter": 5, "preprocess": "center-normalize", "validation_fraction": None}
SLUGS = {"SDL-D L": "sdl-d-l", "SDL-G L": "sdl-g-l", "REC BL": "rec-bl"}


@pytest.fixture(scope="module")
def wide(finished, tmp_path_factory):
    """Three methods, two sets, two values of μ, the extensions and the article's numbers."""
    run = finished.copy(tmp_path_factory.mktemp("wide"))
    run.configure(seed=1, methods=list(CHOSEN), grid={"n_best": 2}, figure3={"mu": [1, 0]})
    files = {method: f"results/tuning/tiny/{slug}.json" for method, slug in SLUGS.items()}
    run(*files.values())
    for method, file in files.items():
        record = json.loads((run.folder / file).read_text())
        record["trials"][record["best"]]["choice"] = CHOSEN[method]
        (run.folder / file).write_text(json.dumps(record | {"start_error": None}))
    run("all", "extensions", "paper/numbers.tex")
    run.data = Dataset.load(run.folder / "results/data/tiny.npz")
    return run


def csv(run, name):
    return pd.read_csv(run.folder / f"paper/{name}.csv")


@pytest.mark.parametrize("method", CHOSEN)
def test_a_method_is_cross_validated_ranked_trained_and_voted_with_its_own_tuning(wide, method):
    data, arguments = wide.data, SHARED | FIXED[method] | CHOSEN[method]
    points = csv(wide, "cross_validation").query("method == @method").groupby("n_components")
    for k, rows in points:
        settings = Settings(k, **arguments)
        seeds = [derive_seed(1, "cross-validation", "tiny", k, 0.15, fold) for fold in (0, 1)]
        folds = Folds(2, derive_seed(1, "folds", "tiny"))
        shortcut = replace(settings, mu=settings.mu[-1:])
        errors = cross_validate(data.X_train, data.y_train, shortcut, folds, seeds)
        assert rows["error"].tolist() == pytest.approx(errors, abs=1e-4)

    scores = []
    for rank, k in enumerate(points["error"].mean().sort_values(kind="stable").index, start=1):
        seed = derive_seed(1, "final set", "tiny", SLUGS[method], rank)
        expected = SDLClassifier(k, random_state=seed, **arguments).fit(data.X_train, data.y_train)
        stored = load(wide.folder / f"results/models/tiny/{SLUGS[method]}-rank{rank}.npz")
        np.testing.assert_array_equal(stored.coef_, expected.coef_)
        scores.append(expected.decision_function(data.X_test))
    votes = np.floor(scores).sum(axis=0) + np.mod(scores, 1).mean(axis=0)
    error = 100 * np.mean(votes.argmax(axis=1) != data.y_test)
    assert csv(wide, "table1").set_index("method")["error"][method] == pytest.approx(
        error, abs=1e-4
    )


def test_figure_3_shows_the_probes_error_at_each_mu(wide):
    data, errors = wide.data, []
    X, X_test = (preprocess(X, "center-normalize") for X in (data.X_train, data.X_test))
    for path in [(0,), (0.9, 0.995, 1)]:
        arguments = SHARED | FIXED["SDL-D L"] | CHOSEN["SDL-D L"] | {"mu": path}
        seed = derive_seed(1, "probe", "tiny")
        model = SDLClassifier(4, multiclass="ovr", random_state=seed, **arguments)
        accuracies = [
            LinearSVC(dual=False)
            .fit(sparse_code(X, atoms, 0.15), data.y_train == label)
            .score(sparse_code(X_test, atoms, 0.15), data.y_test == label)
            for label, atoms in enumerate(model.fit(data.X_train, data.y_train).components_)
        ]
        errors.append(100 * (1 - np.mean(accuracies)))
    assert errors[0] != errors[1]
    np.testing.assert_allclose(csv(wide, "figure3"), [[0, errors[0]], [1, errors[1]]], atol=1e-4)


def test_the_articles_numbers_are_those_of_the_tables(wide):
    text = (wide.folder / "paper/numbers.tex").read_text().replace(r"\ensuremath{-}", "-")
    numbers = dict(re.findall(r"defineresult\{(.*?)\}\{(.*)\}", text))
    table1, table2, figure3 = (csv(wide, name) for name in ("table1", "table2", "figure3"))
    for row in table1[:3].itertuples():
        key = f"table1/tiny/{SLUGS[row.method]}"
        found = [numbers[f"{key}/{name}"] for name in ("error", "ci-low", "ci-high")]
        assert found == [f"{value:.2f}" for value in (row.error, row.ci_low, row.ci_high)]
    rec, sdl = table2.set_index("method")["error"][["REC BL", "SDL-D BL"]]
    assert numbers["table2/200/rec-bl/error"] == f"{rec:.1f}"
    assert numbers["table2/200/sdl-d-bl/gain"] == f"{100 * (rec - sdl) / rec:z.1f}"
    found = [numbers[f"figure3/{mu}/error"] for mu in (0.0, 1.0)]
    assert found == [f"{error:.2f}" for error in figure3["error"]]
    verdicts = csv(wide, "claims")["verdict"]
    assert numbers["verdicts/inconclusive"] == str((verdicts == "inconclusive").sum())
    assert numbers["verdicts/all"] == str(len(verdicts))


def test_extensions_have_their_own_table_and_verdicts(wide):
    table = csv(wide, "extensions")
    assert ",".join(table).startswith("dataset,method,error,ci_low,ci_high,published,experiment,")
    assert set(table["experiment"]) == {"shifts", "multiclass", "kernels", "sets", "textures"}
    assert table.set_index("variant")["m"]["softmax"] == 30
    assert {"Pairwise beats softmax", "K matches Fisher, noisy"} <= set(
        csv(wide, "claims")["claim"]
    )
    [file] = wide.folder.glob("results/extensions/variants/*one-vs-one*.json")
    assert json.loads(file.read_text())["options"]["lambda0"] == CHOSEN["SDL-D L"]["lambda0"]
    wide("--report", "report.html")
    assert (wide.folder / "report.html").stat().st_size > 10_000


def test_verify_declares_the_extensions_and_the_reference(wide, tmp_path):
    run = wide.copy(tmp_path)
    (run.folder / "paper/extensions.csv").write_text("out of date")
    (run.folder / "results/origins/paper/extensions.csv.json").unlink()
    (run.folder / "results/origins/paper/extensions.tex.json").unlink()
    settings = {"methods": list(CHOSEN), "grid": {"n_best": 2}, "figure3": {"mu": [0, 1]}}
    run.configure(seed=1, reference=str(wide.folder / "paper"), **settings)
    assert "extensions.csv: the same errors" in run("verify")
    table = csv(wide, "table2")
    table.loc[0, "error"] += 5
    table.to_csv(run.folder / "paper/table2.csv", index=False)
    output = run("verify", succeeds=False)
    assert "m = 200, REC L" in output and "OUTSIDE" in output


def test_in_the_whole_paper_a_job_reads_only_its_own_data_set(fresh):
    fresh.configs = ["changes.yaml"]
    plan = fresh("paper/replication.pdf", "--dry-run")
    jobs = re.findall(r"input: (.*)\n +output: .*\n(?: .*\n)*? +wildcards: source=([\w-]+)", plan)
    assert len(jobs) > 250
    for inputs, source in jobs:
        assert set(re.findall(r"results/\w+/([\w-]+)", inputs)) <= {source}

    manuscript = (fresh.root / "paper/manuscript/replication.tex").read_text(encoding="utf-8")
    included = re.findall(r"\\(?:input|includegraphics\[.*?\])\{(\w+)\}", manuscript)
    declared = re.search(r"rule typeset_article:\n +input: (.*)", plan)[1]
    assert len(included) > 5 and set(included) <= set(re.findall(r"(\w+)\.(?:tex|pdf)", declared))
