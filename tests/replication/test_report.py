"""Intervals, verdicts, tables and plots."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from sdlrepro import SDLClassifier, plot_dictionary, plot_mu_path
from sdlrepro.benchmark.records import Label, Score, Trial, Tuning
from sdlrepro.benchmark.report.searches import tuning_rows
from sdlrepro.benchmark.report.statistics import binomial, lead, mean_error, paired
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.benchmark.report.table1 import table1
from sdlrepro.learning.settings import METHODS
from sdlrepro.replication.claims import digit_claims
from sdlrepro.replication.probe.figure3 import figure3
from sdlrepro.replication.probe.records import ProbePoint
from sdlrepro.replication.textures.errors import TextureErrors
from sdlrepro.replication.textures.likeness import beside_rec, likeness, roughness
from sdlrepro.replication.textures.records import TextureRun, TextureScore
from sdlrepro.replication.textures.table2 import table2
from sdlrepro.replication.verify import compare


def score(wrong, method="", n_train=5, dataset="d"):
    return Score(Label(dataset, method), n_train, 1000, list(wrong))


def texture_run(m, sdl_by_block, rec_by_block=(20,) * 8):
    def entry(wrong):
        return TextureScore(Trial({}, 0), np.mean(wrong), list(wrong))

    methods = dict.fromkeys(METHODS, entry(rec_by_block)) | {"SDL-D BL": entry(sdl_by_block)}
    return TextureRun("t", m, [100] * 8, methods)


def test_the_binomial_interval_is_clopper_pearson():
    expected = 100 * stats.beta.ppf([0.025, 0.975], [30, 31], [971, 970])
    np.testing.assert_allclose(binomial(score(range(30)))[1:], expected)


def test_the_paired_interval_agrees_with_the_t_test():
    first, second = 100.0 * (np.random.default_rng(0).random((2, 4000)) < [[0.06], [0.04]])
    expected = stats.ttest_rel(first, second).confidence_interval()
    np.testing.assert_allclose(paired(first, second)[1:], expected, atol=0.08)


def test_texture_intervals_resample_blocks():
    even, uneven = (
        TextureErrors([texture_run(9, wrong)]).errors(9)["SDL-D BL"]
        for wrong in ([10] * 8, [80] + [0] * 7)
    )
    assert even == (10, 10, 10)
    assert uneven == (10, 0, 30)


def test_an_interval_over_seeds_covers_their_spread():
    alike, apart = ([score(range(n)) for n in counts] for counts in ([50] * 3, [10, 50, 90]))
    assert mean_error(alike).value == mean_error(apart).value == pytest.approx(5)
    np.testing.assert_allclose(mean_error(alike), binomial(alike[0]), atol=0.3)
    by_seed = np.array([[1.0], [2.0], [6.0]]) * np.ones(50)
    expected = stats.ttest_1samp(by_seed[:, 0], 0).confidence_interval()
    np.testing.assert_allclose(paired(by_seed)[1:], expected, atol=0.7)
    runs = [texture_run(9, [wrong] * 8) for wrong in (1, 2, 6)]
    np.testing.assert_allclose(TextureErrors(runs).errors(9)["SDL-D BL"][1:], expected, atol=0.7)
    assert lead(apart, [score(range(70))]).value == pytest.approx(2)


def test_table_1_has_the_mean_over_seeds_and_counts_the_consistent_cells():
    scores = [score(range(n), "SDL-D L") for n in (40, 50, 60)]
    scores += [score(range(100), "REC L"), score(range(100), "k-NN")]
    published = {"d": {"SDL-D L": 5.5, "REC L": 20, "k-NN": 10}}
    table = table1(scores, {"d": "D"}, published, "stochastic")
    assert table.groups[0][0] == ["D", "5.00 ± 1.00", "10.00", "10.00"]
    found = [(row["n_seeds"], row["consistent"]) for row in table.data]
    assert found == [(3, True), (1, False), (1, True)]
    assert "hold 1 of the dictionary methods' 2 published errors" in table.caption


def test_table_2_has_means_deviations_and_the_gain(tmp_path):
    runs = [texture_run(9, [14] * 8), texture_run(9, [16] * 8)]
    published = {9: dict.fromkeys(METHODS, 77.7) | {"gain": 3}}
    table2("t", runs, published, "batch").write(tmp_path / "t")
    row = pd.read_csv(tmp_path / "t.csv").iloc[-1]
    assert row[["error", "std", "gain", "published"]].tolist() == [15, 1.4142, 25, 77.7]
    text = (tmp_path / "t.md").read_text(encoding="utf-8")
    assert "batch solver" in text
    assert ["published" in line for line in text.splitlines() if "77.7" in line] == [True]


def test_names_stay_text_in_every_format(tmp_path):
    name = '[a]_50% & <b>, "c" | \\d'
    table1([score([1], "k-NN", dataset=name)], {name: name}, {}, "stochastic").write(tmp_path / "t")
    assert pd.read_csv(tmp_path / "t.csv")["dataset"].tolist() == [name]
    assert r"{}[a]\_50\% \& " in (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert "&amp; &lt;b&gt;" in (tmp_path / "t.html").read_text(encoding="utf-8")
    assert r'\[a\]\_50% & \<b>, "c" \| \\d' in (tmp_path / "t.md").read_text(encoding="utf-8")


def test_a_rival_with_fewer_samples_is_flagged_and_not_judged():
    scores = {"SDL-D L": score([1], "SDL-D L"), "SVM-Gauss": score(range(90), "SVM-Gauss", 3)}
    table = table1(list(scores.values()), {"d": "D"}, {}, "stochastic")
    assert "SVM-Gauss saw only 3 samples of D." in table.caption
    assert not list(digit_claims("d", {name: [one] for name, one in scores.items()}, {}))


def test_the_comparison_with_sdl_d_l_is_paired():
    ours = score(range(100), "SDL-D L")
    nested, apart = score(range(120), "nested"), score(range(100, 220), "apart")
    own, near, far = table1([ours, nested, apart], {"d": "D"}, {}, "stochastic").data
    assert (own["difference"], near["difference"], far["difference"]) == (None, 2, 2)
    assert far["difference_low"] < 0 < near["difference_low"] < 2 < near["difference_high"]
    assert "SDL" not in table1([nested], {"d": "D"}, {}, "stochastic").caption


def test_figure_3_plots_each_error_at_its_mu(tmp_path):
    atoms = {"REC L": np.eye(4), "SDL-D L": -np.eye(4), "class": "9", "shape": np.array([2, 2])}
    probe = [ProbePoint(0, [1, 1], [2, 1, 0, 0]), ProbePoint(0.99, [1, 1], [1, 0, 0, 0])]
    rec, sdl, curve = figure3(str(tmp_path / "f"), atoms, probe, ("A", "B"), "batch").axes
    assert curve.lines[0].get_ydata().tolist() == [37.5, 12.5]
    assert curve.collections[0].get_paths()[0].vertices[:, 1].max() == 75  # the interval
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
def test_a_choice_at_the_edge_of_its_grid_is_marked(best, edges):
    trials = [Trial({"C": C, "gamma": 1, "weights": "a"}, 5) for C in (1, 10, 100)]
    rows = tuning_rows([Tuning(Label("d", "m"), trials, best)])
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
