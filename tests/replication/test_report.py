"""Intervals, verdicts, tables and plots."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from sdlrepro import SDLClassifier, plot_dictionary, plot_mu_path
from sdlrepro.benchmark.predictions import Predictions, Training
from sdlrepro.benchmark.records import Label, Trial, Tuning
from sdlrepro.benchmark.report.searches import list_tuning
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.benchmark.report.table1 import table1
from sdlrepro.learning.settings import METHODS
from sdlrepro.replication.claims import digit_claims
from sdlrepro.replication.extensions import calibration
from sdlrepro.replication.figures import beside_rec, figure3, likeness, roughness
from sdlrepro.replication.records import TextureRun, TextureScore
from sdlrepro.replication.textures.report import TextureErrors, table2
from sdlrepro.replication.verify import compare


def score(wrong, method="", n_train=5, dataset="d"):
    rows, training = np.arange(1000), Training(n_train, {"method": method.lower().split(" ")[0]})
    return Predictions(Label(dataset, method), training, 0 * rows, 1 * np.isin(rows, wrong), rows)


def texture_run(m, sdl_by_block, rec_by_block=(20,) * 8):
    def entry(wrong):
        return TextureScore(Trial({}, 0), np.mean(wrong), list(wrong), [], "batch")

    methods = dict.fromkeys(METHODS, entry(rec_by_block)) | {"SDL-D BL": entry(sdl_by_block)}
    return TextureRun(Label("t", ""), m, [100] * 8, methods)


def test_texture_intervals_resample_blocks():
    even, uneven = (
        TextureErrors([texture_run(9, wrong)]).errors(9)["SDL-D BL"]
        for wrong in ([10] * 8, [80] + [0] * 7)
    )
    assert even == (10, 10, 10)
    assert uneven == (10, 0, 30)


def test_a_texture_interval_over_seeds_covers_their_spread():
    expected = stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    runs = [texture_run(9, [wrong] * 8) for wrong in (1, 2, 6)]
    np.testing.assert_allclose(TextureErrors(runs).errors(9)["SDL-D BL"][1:], expected, atol=0.7)


def test_the_balanced_error_is_the_mean_over_the_classes():
    y, rows = np.repeat([0, 1], [90, 10]), np.arange(100)
    run = Predictions(Label("d", "m"), Training(), y, 1 * (rows >= 95), rows)
    assert table1([run], {"d": "D"}, {}).groups[0][::2] == [
        ["D", "5.00"],
        ["balanced error", "25.00"],
    ]


def test_calibration_of_a_known_case():
    loss, error = calibration(np.tile([0.9, 0.1], (10, 1)), np.array([0] * 7 + [1] * 3)).values()
    assert error == pytest.approx(20)
    assert loss == pytest.approx(-0.7 * np.log(0.9) - 0.3 * np.log(0.1))


def test_table_1_has_the_mean_over_seeds_and_counts_the_consistent_cells():
    scores = [score(range(n), "SDL-D L") for n in (40, 50, 60)]
    scores += [score(range(100), "REC L"), score(range(100), "k-NN")]
    published = {"d": {"SDL-D L": 5.5, "REC L": 20, "k-NN": 10}}
    table = table1(scores, {"d": "D"}, published)
    assert table.groups[0][0] == ["D", "5.00 ± 1.00", "10.00", "10.00"]
    found = [(row["n_seeds"], row["consistent"]) for row in table.data]
    assert found == [(3, True), (1, False), (1, True)]
    assert "hold 1 of the dictionary methods' 2 published errors" in table.caption


def test_table_2_has_means_deviations_and_the_gain(tmp_path):
    runs = [texture_run(9, [14] * 8), texture_run(9, [16] * 8)]
    published = {9: dict.fromkeys(METHODS, 77.7) | {"gain": 3}}
    table2("t", runs, published).save(tmp_path / "t.csv")
    row = pd.read_csv(tmp_path / "t.csv").iloc[-1]
    assert row[["error", "std", "gain", "published"]].tolist() == [15, 1.4142, 25, 77.7]
    text = (tmp_path / "t.md").read_text(encoding="utf-8")
    assert "batch solver" in text
    assert ["published" in line for line in text.splitlines() if "77.7" in line] == [True]


def test_names_stay_text_in_every_format(tmp_path):
    name = '[a]_50% & <b>, "c" | \\d'
    table1([score([1], "k-NN", dataset=name)], {name: name}, {}).save(tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv")["dataset"].tolist() == [name]
    assert r"{}[a]\_50\% \& " in (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert "&amp; &lt;b&gt;" in (tmp_path / "t.html").read_text(encoding="utf-8")
    assert r'\[a\]\_50% & \<b>, "c" \| \\d' in (tmp_path / "t.md").read_text(encoding="utf-8")


def test_a_rival_with_fewer_samples_is_flagged_and_not_judged():
    scores = {"SDL-D L": score([1], "SDL-D L"), "SVM-Gauss": score(range(90), "SVM-Gauss", 3)}
    table = table1(list(scores.values()), {"d": "D"}, {})
    assert "SVM-Gauss saw only 3 samples of D." in table.caption
    assert not list(digit_claims("d", {name: [one] for name, one in scores.items()}, {}))


def test_the_comparison_with_sdl_d_l_is_paired():
    ours = score(range(100), "SDL-D L")
    nested, apart = score(range(120), "nested"), score(range(100, 220), "apart")
    own, near, far = table1([ours, nested, apart], {"d": "D"}, {}).data
    assert (own["difference"], near["difference"], far["difference"]) == (None, 2, 2)
    assert far["difference_low"] < 0 < near["difference_low"] < 2 < near["difference_high"]
    assert "SDL" not in table1([nested], {"d": "D"}, {}).caption


def test_figure_3_plots_each_error_at_its_mu(tmp_path, monkeypatch):
    atoms = {"REC L": np.eye(4), "SDL-D L": -np.eye(4), "class": "9", "shape": np.array([2, 2])}
    y, drawn = np.zeros((40, 2), bool), []
    probe = [
        Predictions(
            Label("d", "SDL-D L"),
            Training(9, {"mu": mu, "C": [1, 1], "solver": "batch"}),
            y,
            np.arange(80).reshape(40, 2) < n_wrong,
            np.arange(40),
        )
        for mu, n_wrong in [(0, 30), (0.99, 10)]
    ]
    monkeypatch.setattr(
        Figure, "savefig", lambda self, path, **_: drawn.append(self) or path.touch()
    )
    figure3(atoms, probe, ("A", "B"), [str(tmp_path / "f.png")], tmp_path / "f.csv")
    rec, sdl, curve = drawn[0].axes
    assert curve.lines[0].get_ydata().tolist() == [37.5, 12.5] and "batch" in curve.get_xlabel()
    highest = pd.read_csv(tmp_path / "f.csv")["ci_high"].max()
    assert curve.collections[0].get_paths()[0].vertices[:, 1].max() == highest > 45
    assert [label.get_text() for label in curve.get_xticklabels()] == ["0", "0.99"]
    assert (rec.images[0].get_array()[0, 0], sdl.images[0].get_array()[0, 0]) == (1, -1)
    assert rec.get_title().endswith("REC, A") and curve.get_title().endswith("probe, B")


def test_likeness_ignores_order_and_sign_and_roughness_tells_noise():
    noise, other = np.random.default_rng(0).normal(size=(2, 16, 400))
    assert likeness(noise, -3 * noise[::-1]) == pytest.approx(1)
    assert likeness(noise, other) < 0.15
    assert likeness(np.eye(4), np.eye(4)[[0] * 4]) == 0.25  # no atom is matched twice
    assert roughness(noise) == pytest.approx(1, abs=0.05) and roughness(np.ones((2, 9))) == 0


def test_every_seed_is_compared_with_its_own_rec():
    first, second, third = np.eye(6).reshape(3, 2, 6)
    seeds = [{"REC BL": first, "SDL-D BL": third}, {"REC BL": second, "SDL-D BL": -second}]
    compared = beside_rec(seeds, {"batch": first})
    assert {name: one.likeness for name, one in compared.items()} == {
        "REC": 1,
        "SDL-D BL": 0,
        "SDL-D BL, seed 2": 1,
        "SDL-D BL, batch": 1,
        "REC, another seed": 0,
    }
    assert list(beside_rec(seeds[:1], {})) == ["REC", "SDL-D BL"]


@pytest.mark.parametrize(("best", "edges"), [(0, "C"), (1, ""), (2, "C")])
def test_a_choice_at_the_edge_of_its_grid_is_marked(best, edges, tmp_path):
    trials = [Trial({"C": C, "gamma": 1, "weights": "a"}, 5) for C in (1, 10, 100)]
    list_tuning([Tuning(Label("d", "m"), trials, best)], tmp_path / "t.csv")
    rows = pd.read_csv(tmp_path / "t.csv", na_filter=False)
    assert rows["chosen"].tolist() == [index == best for index in range(3)]
    assert "".join(rows["at_edge"]) == edges


def test_exact_columns_are_not_rounded(tmp_path):
    write_csv(tmp_path / "t.csv", [{"kappa": 3e-5, "error": 1 / 3}], exact=["kappa"])
    assert (tmp_path / "t.csv").read_text() == "kappa,error\n3e-05,0.3333\n"


def test_plot_dictionary_tiles_the_atoms():
    atoms = np.arange(1.0, 19).reshape(3, 6)
    sheet = plot_dictionary(atoms, (2, 3), ax=Figure().subplots()).images[0].get_array()
    np.testing.assert_allclose(sheet[:2, 4:7], atoms[1].reshape(2, 3) / 12)
    with pytest.raises(ValueError, match=r"components_\[0\]"):
        plot_dictionary(atoms[None])


def test_plot_mu_path_shows_the_validation_errors(digits):
    model = SDLClassifier(4, max_iter=12, random_state=0).fit(*digits[:2])
    path, kept = plot_mu_path(model, ax=Figure().subplots()).lines
    np.testing.assert_allclose(path.get_ydata(), 100 * model.validation_errors_)
    assert model.mu_path_[kept.get_xdata()[0]] == model.mu_


def test_verify_names_an_added_row_and_fails_on_a_lost_one(tmp_path):
    for name, rows in {"fewer": "0,2.0\n", "more": "0,2.0\n1,1.0\n"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "figure3.csv").write_text(f"mu,error\n{rows}")
    lines, agrees = compare([tmp_path / "more/figure3.csv"], tmp_path / "fewer")
    assert agrees and "mu = 1: not in the reference" in lines[1]
    lines, agrees = compare([tmp_path / "fewer/figure3.csv"], tmp_path / "more")
    assert not agrees and "mu = 1: not in this run" in lines[1]


def test_verify_can_keep_to_the_data_sets_of_a_run(tmp_path):
    for name, rows in {"run": "b,M,4,3,5\n", "reference": "a,M,1,0,2\nb,M,4.5,3,5\n"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "table1.csv").write_text(f"dataset,method,error,ci_low,ci_high\n{rows}")
    files = [tmp_path / "run/table1.csv"], tmp_path / "reference"
    assert compare(*files, {"b"})[1] and not compare(*files)[1]
    with pytest.raises(ValueError, match="no row for c"):
        compare(*files, {"c"})
