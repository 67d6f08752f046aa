"""Each method, set and μ gets its own tuning, and the published numbers are the models' own."""

import json
import re
import shutil
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC

from sdlrepro import SDLClassifier, load, sparse_code
from sdlrepro.benchmark import dictionaries
from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.records import Label, Tuning
from sdlrepro.benchmark.stages import Validation
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.splits import Folds, subsample
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.voting import elect
from sdlrepro.pipeline.identity import derive_seed
from sdlrepro.pipeline.origins import Origins
from sdlrepro.replication.publishing import check_run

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
WIDE = {"seed": 1, "methods": list(CHOSEN), "grid": {"n_best": 2}, "figure3": {"mu": [1, 0]}}
SLUGS = {"SDL-D L": "sdl-d-l", "SDL-G L": "sdl-g-l", "REC BL": "rec-bl"}


@pytest.fixture(scope="module")
def wide(finished, tmp_path_factory):
    """Three methods, two sets, two values of μ, the extensions and the article's numbers."""
    run = finished.copy(tmp_path_factory.mktemp("wide"))
    run.configure(**WIDE)
    files = {method: f"results/tuning/tiny/{slug}.json" for method, slug in SLUGS.items()}
    run(*files.values())
    for method, file in files.items():
        record = json.loads((run.folder / file).read_text())
        record["trials"][record["best"]]["choice"] = CHOSEN[method]
        (run.folder / file).write_text(json.dumps(record | {"start_error": None}))
    run("all", "extensions", "paper_study")
    run.data = Dataset.load(run.folder / "results/data/tiny.npz")
    return run


def cross_validate(data, *validation):
    untuned = Tuning(Label("", ""), [], None)
    return dictionaries.cross_validate(data, untuned, Validation(*validation)).errors


def csv(run, name):
    return pd.read_csv(run.folder / f"paper/{name}.csv")


@pytest.mark.parametrize("method", CHOSEN)
def test_a_method_is_cross_validated_ranked_trained_and_voted_with_its_own_tuning(wide, method):
    data, arguments = wide.data, SHARED | FIXED[method] | CHOSEN[method]
    points = csv(wide, "cross_validation").query("method == @method").groupby("n_components")
    for k, rows in points:
        settings = Settings(k, **arguments)
        seeds = [derive_seed(1, "cross-validation", "tiny", fold) for fold in (0, 1)]
        folds = Folds(2, derive_seed(1, "folds", "tiny"))
        shortcut = replace(settings, mu=settings.mu[-1:])
        errors = cross_validate(data, shortcut, folds, seeds)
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
    found = csv(wide, "figure3")[["mu", "error"]]
    np.testing.assert_allclose(found, [[0, errors[0]], [1, errors[1]]], atol=1e-4)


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
    verdicts = csv(wide, "claims").groupby("counts_as")["verdict"].agg(set).tolist()
    assert numbers["verdicts/reproduced"] == str(verdicts.count({"reproduced"}))
    assert numbers["verdicts/all"] == str(len(verdicts))
    pairs = csv(wide, "survey").to_dict("records")
    behind = [pair for pair in pairs if pair["SDL-G BL"] > pair["REC BL"]]
    assert (numbers["survey/sdl-g-behind"], numbers["survey/pairs"]) == (str(len(behind)), "2")
    edges = csv(wide, "searches").query("experiment == 'textures' and chosen")["at_edge"]
    assert numbers["edges/textures"] == f"{edges.notna().sum()} of {len(edges)}"


def test_extensions_have_their_own_table_and_verdicts(wide):
    table = csv(wide, "extensions")
    assert ",".join(table).startswith("dataset,method,error,ci_low,ci_high,published,experiment,")
    experiments = ["shifts", "multiclass", "new data", "kernels", "sets", "solver", "textures"]
    assert table["experiment"].unique().tolist() == experiments
    assert table.set_index("variant")["m"]["softmax"] == 30
    judged = {"Pairwise beats softmax", "K beats Fisher, noisy", "Batch SDL-D BL gains on REC BL"}
    assert judged <= set(csv(wide, "claims")["claim"])
    [file] = wide.folder.glob("results/experiments/variants/*one-vs-one*.npz")
    assert Predictions.load(file).training.options["lambda0"] == CHOSEN["SDL-D L"]["lambda0"]
    wide("--report", "report.html")
    assert (wide.folder / "report.html").stat().st_size > 10_000


def test_new_data_gets_the_settings_that_were_chosen_on_the_old(wide):
    [file] = wide.folder.glob("results/experiments/variants/*borrowed*.npz")
    record, data = (
        Predictions.load(file),
        Dataset.load(wide.folder / "results/data/digits.npz"),
    )
    arguments = SHARED | FIXED["SDL-D L"] | CHOSEN["SDL-D L"]
    picks = csv(wide, "picks").query("method == 'SDL-D L'")["n_components"]
    sets = [
        SDLClassifier(k, random_state=derive_seed(1, "variants", "digits") + index, **arguments)
        for index, k in enumerate(picks)
    ]
    rows = subsample(data.y_train, None, derive_seed(1, "variants", "digits"))
    predicted = elect(
        one.fit(data.X_train[rows], data.y_train[rows])._voice(data.X_test)[0] for one in sets
    )
    assert sorted(picks) == [4, 6] and record.training.trials == []
    assert np.array_equal(record.predicted, predicted)
    assert not (wide.folder / "results/tuning/digits").exists()


def test_the_texture_claims_rest_on_the_survey(wide):
    survey, claims = csv(wide, "survey"), csv(wide, "claims").set_index(["claim", "dataset"])
    drawn = csv(wide, "survey_screening").query("drawn")
    assert survey[["first", "second"]].equals(drawn[["first", "second"]]) and len(survey) == 2
    gains = 100 * (1 - survey["SDL-D BL"] / survey["REC BL"])
    assert survey["gain"].tolist() == pytest.approx(gains.tolist(), abs=1e-3)
    on_survey, on_one = (
        claims.loc["SDL-D BL gains on REC BL", d] for d in ("survey", "grass-gravel")
    )
    assert on_survey["ours"] == pytest.approx(gains.median(), abs=1e-3)
    assert pd.notna(on_survey["counts_as"]) and pd.isna(on_one["counts_as"])


@pytest.mark.skipif(not shutil.which("latexmk"), reason="needs TeX")
def test_the_article_is_typeset_from_the_published_results_alone(fresh):
    fresh.configs = ["changes.yaml"]
    assert fresh.planned("article") == {"article": 1}
    fresh("article")
    assert (fresh.folder / "paper/article.pdf").stat().st_size > 100_000


def test_only_a_whole_run_of_one_code_and_config_is_published(wide, tmp_path):
    run, reference = wide.copy(tmp_path), tmp_path / "reference"
    assert "the shipped config alone" in run("publish", succeeds=False)
    run.configure(**WIDE, reference=str(reference))
    (run.folder / "paper/survey.csv").rename(tmp_path / "survey.csv")
    assert "survey.csv is missing" in run("publish", succeeds=False)
    (tmp_path / "survey.csv").rename(run.folder / "paper/survey.csv")

    def refusal(config=None, committed=False):
        origins, stated = Origins(run.folder), json.loads(provenance.read_text())["config"]
        with pytest.raises(ValueError, match="nothing was published") as error:
            check_run(
                [str(provenance)],
                origins,
                run.root / "workflow/scripts",
                config or stated,
                committed,
            )
        return str(error.value)

    provenance = run.folder / "paper/provenance_with_extensions.json"
    assert "comes from another config" in refusal({"seed": 2})
    file = run.folder / "results/origins/results/models/tiny/sdl-d-l-rank2.npz.json"
    original = file.read_text()
    file.write_text(re.sub(r'("sdlrepro.learning.adam": ")', r"\g<1>0", original))
    assert "rank2.npz was made by another version of sdlrepro.learning.adam" in refusal()
    assert "was made from an earlier results/models/tiny/sdl-d-l-rank2.npz" in refusal()
    file.write_text(re.sub(r'"commit": .*', '"commit": "1234-dirty"', original))
    assert "outside a clean git checkout" in refusal(committed=True)
    file.unlink()
    assert "has no record of its origin" in refusal()
    assert not reference.exists()

    file.write_text(original)
    run("publish")
    assert {path.name: path.read_bytes() for path in reference.glob("*.csv")} == run.csvs()
    without_textures = (run.folder / "paper/figure4_dictionaries.png").read_bytes()
    assert (reference / "figure4.png").read_bytes() == without_textures


def test_finalists_are_retrained_in_full_and_each_seed_trains_their_sets(rerun):
    budget = {"max_iter": {"rec": 2, "sdl-d": 2}, "max_train": 9, "finalists": {"sdl-d": 5}}
    rerun.configure(seed=1, grid={"repeats": {"SDL-D L": 2}}, cross_validation=budget)
    rerun("paper/table1.csv", "paper/picks.csv")
    data, picks = Dataset.load(rerun.folder / "results/data/tiny.npz"), csv(rerun, "picks")
    first, second = (
        load(rerun.folder / f"results/models/tiny/sdl-d-l{s}-rank1.npz") for s in ("", "-seed2")
    )
    settings = Settings(**{field.name: getattr(first, field.name) for field in fields(Settings)})
    folds, seeds = (
        Folds(2, derive_seed(1, "folds", "tiny"), max_used=1),
        [derive_seed(1, "cross-validation", "tiny", 0)],
    )
    for pick in picks.itertuples():
        full = replace(settings, n_components=pick.n_components)
        [error] = cross_validate(data, full, folds, seeds)
        assert pick.full_length_error == pytest.approx(error, abs=1e-4)
    assert len(picks) == 2 and picks["full_length_error"].is_monotonic_increasing
    assert (settings.max_iter, first.n_components, second.n_components) == (
        20,
        *[picks["n_components"][0]] * 2,
    )
    assert not np.array_equal(first.coef_, second.coef_)
    errors = [100 * (1 - model.score(data.X_test, data.y_test)) for model in (first, second)]
    row = csv(rerun, "table1").iloc[0]
    assert [row["error"], row["std"]] == pytest.approx(
        [np.mean(errors), np.std(errors, ddof=1)], abs=1e-4
    )


def test_verify_declares_the_extensions_and_the_reference(wide, tmp_path):
    run = wide.copy(tmp_path)
    (run.folder / "paper/extensions.csv").write_text("out of date")
    (run.folder / "results/origins/paper/extensions.csv.json").unlink()
    (run.folder / "results/origins/paper/extensions.tex.json").unlink()
    run.configure(**WIDE | {"figure3": {"mu": [0, 1]}}, reference=str(wide.folder / "paper"))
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
