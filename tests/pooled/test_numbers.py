import io
import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from sdlrepro import ShiftInvariantRegressor, load, plot_atoms, plot_evidence, save
from sdlrepro.cli.predict import predict

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
WAVELENGTHS = np.arange(1100, 1260, 2)


def small(**options):
    return ShiftInvariantRegressor(**{"n_components": 8, "random_state": 0} | options)


def tones(n, seed=0, length=60):
    pitch, phase = np.random.default_rng(seed).uniform([0.2, 0], [0.6, 7], (n, 2)).T
    return np.sin(pitch[:, None] * np.arange(length) + phase[:, None]), pitch


def spectra(n, seed=0, most=1.0):
    """Mixtures of three bands on a baseline, and the amounts of each. The first is at 1140."""
    rng = np.random.default_rng(seed)
    bands = np.exp(-(((WAVELENGTHS - np.array([[1140], [1190], [1205]])) / 10) ** 2))
    amounts = rng.uniform(0, [most, 1, 1], (n, 3))
    X = amounts @ bands + rng.normal(0, 0.1, (n, 1)) + rng.normal(0, 0.01, (n, len(WAVELENGTHS)))
    return pd.DataFrame(X, columns=[f"{x} nm" for x in WAVELENGTHS]), amounts


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2, axis=0))


@pytest.fixture(scope="module")
def on_tones():
    return small(n_components=32).fit(*tones(60))


@pytest.fixture(scope="module")
def on_spectra():
    X, amounts = spectra(50)
    return small().fit(X, pd.DataFrame(amounts[:, :2], columns=["fat", "water"]))


@parametrize_with_checks(
    [small()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "the atoms are random"
    },
)
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_pitch_is_read_at_any_phase_and_length(on_tones):
    assert on_tones.score(*tones(40, 1)) > 0.98
    X, y = tones(40, 1, length=90)
    assert on_tones.score(list(X), y) > 0.9


def test_a_target_whose_number_is_the_name_of_another_is_refused():
    X, amounts = spectra(12)
    model = small().fit(X, pd.DataFrame(amounts[:, :2], columns=[1, 2]))
    np.testing.assert_array_equal(model.evidence(X, "1"), model.evidence(X, 0))
    with pytest.raises(ValueError, match="number of '2', but also the name of another"):
        model.evidence(X, 1)


def test_a_linear_truth_is_met_nearly_as_by_pls_and_extrapolates(on_spectra):
    (X, amounts), (new, truth) = spectra(50), spectra(200, 1)
    peer = PLSRegression(4, scale=False).fit(X, amounts[:, :2])
    # The peer is told the true number of components.
    assert (rmse(on_spectra, new, truth[:, :2]) < 1.3 * rmse(peer, new, truth[:, :2])).all()
    far, truth = spectra(50, 2, most=3)
    assert rmse(on_spectra, far, truth[:, :2]).max() < 0.03


def test_a_trend_in_loudness_extrapolates():
    X, gains = tones(80)[0], np.r_[np.linspace(1, 2, 60), np.linspace(3, 5, 20)]
    X *= gains[:, None]
    assert small().fit(X[:60], gains[:60]).predict(X[60:]) == pytest.approx(gains[60:], rel=0.1)


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (-3, 1e7)])
def test_the_unit_and_offset_of_the_targets_do_not_matter(on_tones, unit, offset):
    (X, y), new = tones(60), tones(10, 1)[0]
    model = small(n_components=32).fit(X, unit * y + offset)
    assert (model.predict(new) - offset) / unit == pytest.approx(on_tones.predict(new), abs=1e-4)
    assert model.margin() / abs(unit) == pytest.approx(on_tones.margin(), rel=1e-3)


def test_each_target_is_fitted_as_if_alone(on_tones):
    (X, y), new = tones(60), tones(10, 1)[0]
    noise = np.random.default_rng(0).normal(size=60)
    model = small(n_components=32).fit(X, np.c_[noise, y, np.full(60, 0.1)])
    intervals = model.predict_interval(new)
    assert intervals.shape == (10, 3, 2) and (intervals[:, 2] == 0.1).all()
    assert intervals[:, 1] == pytest.approx(on_tones.predict_interval(new), abs=1e-4)


def test_weights_say_which_samples_count():
    X, y = tones(80)
    is_wrong = np.arange(80) % 4 == 0
    model = small(n_components=32).fit(X, y + is_wrong, np.where(is_wrong, 1e-4, 1))
    assert model.score(*tones(40, 1)) > 0.95


@pytest.mark.slow
def test_intervals_cover_a_new_group():
    def draw(n_groups, rng):
        """A group's look gives its offset away, but only for a group that was seen."""
        groups = np.arange(n_groups).repeat(4)
        X = rng.normal(size=(n_groups, 16))[groups] + rng.normal(0, 0.05, (len(groups), 16))
        return X, X[:, 0] + rng.normal(size=n_groups)[groups], groups

    rng, shares = np.random.default_rng(0), []
    for _ in range(25):
        (X, y, groups), (new, truth, _) = draw(30, rng), draw(100, rng)
        low, high = small().fit(X, y, groups=groups).predict_interval(new, 0.8).T
        shares.append(np.mean((low <= truth) & (truth <= high)))
    assert np.mean(shares) == pytest.approx(0.8, abs=0.06)  # two standard errors
    assert np.mean(abs((blind := small().fit(X, y)).predict(new) - truth) < blind.margin(0.8)) < 0.5


def test_a_coverage_that_the_samples_cannot_support_is_refused(on_tones):
    X, y = tones(18)
    assert on_tones.margin(60 / 61) > on_tones.margin(0.9) > on_tones.margin(0.5) > 0
    with pytest.raises(ValueError, match=r"0\.99 needs 99 distinct .* at most 0\.983"):
        on_tones.predict_interval(X, 0.99)
    with pytest.raises(ValueError, match="between 0 and 1, not 90"):
        on_tones.predict_interval(X, 90)
    assert small().fit(X, y, groups=np.arange(18) // 2).margin(0.9) > 0
    for groups, most in ((np.arange(18) // 6, "0.75"), (np.zeros(18), "0")):
        with pytest.raises(ValueError, match=f"at most {most}.$"):
            small().fit(X, y, groups=groups).margin(0.9)
    with pytest.raises(ValueError, match=r"at most 0\.8"):  # copies add nothing
        small().fit(np.tile(X[:4], (5, 1)), np.tile(y[:4], 5)).margin(0.9)


@pytest.mark.parametrize("fault", [np.nan, np.inf, None])
def test_a_bad_target_is_named_by_its_row(fault):
    X, y = tones(10)
    with pytest.raises(ValueError, match=r"y\[7\] holds NaN or infinity"):
        small().fit(X, [*y[:7], fault, *y[8:]])


def test_reasons_for_a_spectrum_are_in_its_wavelengths(on_spectra):
    X, amounts = spectra(30, 3)
    for row, sign in ((amounts[:, 0].argmax(), 1), (amounts[:, 0].argmin(), -1)):
        best = on_spectra.explain(X.iloc[row], "fat").iloc[0]
        assert best.axis_start < 1140 < best.axis_stop < 1170 and best.axis_unit == "nm"
        assert best.atom == -1 and sign * best.contribution > 0.2
    added = on_spectra.evidence(X, "water").sum(axis=1)
    assert np.corrcoef(added, amounts[:, 1])[0, 1] > 0.99
    with pytest.raises(ValueError, match="target must be one of"):
        on_spectra.explain(X.iloc[0], "sugar")


@pytest.mark.parametrize("n_channels", [1, 3])
def test_the_evidence_for_a_bumps_height_lies_at_the_bump(n_channels):
    rng = np.random.default_rng(0)
    heights, places = rng.uniform(1, 4, 80), rng.integers(10, 90, 80)
    X = rng.normal(0, 0.05, (80, 100, n_channels))
    X[..., -1] += heights[:, None] * np.exp(-(((np.arange(100) - places[:, None]) / 3) ** 2))
    model, tall = small().fit(X[:60], heights[:60]), 60 + np.flatnonzero(heights[60:] > 3.2)
    assert model.score(X[60:], heights[60:]) > 0.98
    assert np.median(abs(model.evidence(X[tall]).argmax(axis=1) - places[tall])) < 6
    best = model.explain(X[tall[0]]).iloc[0]
    assert best.start < places[tall[0]] < best.stop and best.channel == n_channels - 1


@pytest.mark.slow
def test_a_sounds_pitch_is_read_and_explained():
    rng, pitches = np.random.default_rng(0), np.random.default_rng(1).uniform(300, 900, 50)
    X = [
        np.sin(2 * np.pi * pitch * np.arange(rng.integers(3000, 4000)) / 8000) for pitch in pitches
    ]
    model = small(rate=8000).fit(X[:40], pitches[:40])
    assert model.score(X[40:], pitches[40:]) > 0.9
    assert model.evidence(X[40]).shape == X[40].shape and len(model.explain(X[40])) == 20


@pytest.mark.parametrize(
    ("gap", "hides_fat"), [(np.s_[8:33], True), (np.s_[10:], True), (np.s_[70:75], False)]
)
def test_an_interval_widens_by_what_a_gap_hides(on_spectra, gap, hides_fat, tmp_path):
    X, amounts = spectra(200, seed=1)
    whole = np.diff(on_spectra.predict_interval(X)[:, 0]).mean()
    X.iloc[:, gap] = np.nan
    save(on_spectra, tmp_path / "model.npz")
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        intervals = on_spectra.predict_interval(X)
        assert np.array_equal(load(tmp_path / "model.npz").predict_interval(X), intervals)
        np.testing.assert_allclose(on_spectra.predict_interval(X[:1]), intervals[:1], atol=1e-5)
    low, high = intervals[:, 0].T
    assert np.mean((low <= amounts[:, 0]) & (amounts[:, 0] <= high)) > 0.8
    widening = np.mean(high - low) / whole
    assert widening > 5 if hides_fat else widening < 1.5


def test_the_command_widens_the_interval_of_a_sample_with_a_gap(on_spectra, tmp_path, capsys):
    X, _ = spectra(2, seed=1)
    X.iloc[1, 8:33] = np.nan
    X.to_csv(tmp_path / "new.csv", index=False)
    save(on_spectra, tmp_path / "model.npz")
    predict([str(tmp_path / "model.npz"), str(tmp_path / "new.csv")])
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    whole, with_gap = table.fat_high - table.fat_low
    assert with_gap > 5 * whole


def test_scan_follows_a_changing_pitch(on_tones):
    recording = np.r_[np.sin(0.3 * np.arange(60)), np.full(60, np.nan), np.sin(0.5 * np.arange(60))]
    table = on_tones.scan(recording, step=60)
    assert table.columns.tolist() == ["start", "stop", "value", "value_gap_error", "novelty"]
    assert table.value.tolist() == pytest.approx([0.3, np.nan, 0.5], abs=0.03, nan_ok=True)


def test_a_saved_model_is_the_same(on_spectra, on_tones, tmp_path):
    for model, X in ((on_spectra, spectra(3, 1)[0]), (on_tones, tones(3, 1)[0])):
        save(model, tmp_path / "model.npz")
        loaded = load(tmp_path / "model.npz")
        assert np.array_equal(loaded.predict_interval(X, 0.7), model.predict_interval(X, 0.7))
        assert np.array_equal(loaded.evidence(X), model.evidence(X))
        assert loaded.target_names_.tolist() == model.target_names_.tolist()


@pytest.mark.parametrize("options", [{}, {"max_iter": 30, "augment": "mirror"}])
@pytest.mark.slow
def test_spots_in_images_are_counted(options):
    rng, counts = np.random.default_rng(0), np.arange(100) % 7 - 3.0
    X = rng.normal(0, 0.05, (100, 20, 20))
    for image, count in zip(X, counts + 4, strict=True):
        for row, column in rng.integers(18, size=(int(count), 2)):
            image[row : row + 2, column : column + 2] += np.eye(2) - 0.5
    model = small(n_components=16, **options).fit(X[:70], counts[:70])
    assert model.score(X[70:], counts[70:]) > 0.85
    assert model.evidence(X[0]).shape == (20, 20)
    if options:
        assert model.loss_curve_[-5:].mean() < 0.7 * model.loss_curve_[:5].mean()


def test_the_plots_show_a_target(on_spectra, on_tones):
    ax = plot_evidence(on_spectra, spectra(1, 4)[0].iloc[0], "water")
    assert (ax.get_title(), ax.get_xlabel()) == ("evidence for water", "nm")
    assert "1200" in [label.get_text() for label in ax.get_xticklabels()]
    assert [text.get_text() for ax in plot_atoms(on_tones).axes for text in ax.texts] == ["value"]


@pytest.fixture
def command(tmp_path, capsys):
    def run(model, X, *flags):
        save(model, tmp_path / "model.npz")
        np.save(tmp_path / "new.npy", X)
        assert predict([str(tmp_path / "model.npz"), str(tmp_path / "new.npy"), *flags]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    return run


def test_the_command_prints_values_and_intervals(on_spectra, on_tones, command):
    table = command(on_tones, X := tones(3, 1)[0], "--coverage", "0.8")
    assert table.columns.tolist() == ["input", "value", "low", "high", "novelty"]
    expected = np.c_[on_tones.predict(X), on_tones.predict_interval(X, 0.8)]
    assert table.iloc[:, 1:4].to_numpy() == pytest.approx(expected, abs=on_tones.margin(0.8) / 100)
    windows = command(on_tones, X.ravel(), "--step", "60", "--coverage", "0.8")
    assert windows.stop.tolist() == [60, 120, 180] and windows.high.equals(table.high)
    table = command(on_spectra, X := spectra(3, 1)[0])
    expected = on_spectra.predict_interval(X)[:, 1]
    assert table[["water_low", "water_high"]].to_numpy() == pytest.approx(expected, abs=1e-4)


def test_the_command_gives_no_interval_that_it_cannot_support(command, caplog):
    model = small().fit(X := tones(6)[0], np.arange(6))
    table = command(model, X)
    assert table.value.notna().all() and table.low.isna().all() and "at most 0.857" in caplog.text
    with pytest.raises(SystemExit, match=r"at most 0\.857"):
        command(model, X, "--coverage", "0.9")
    with pytest.raises(SystemExit, match="predicts numbers"):
        command(model, X, "--probabilities")


@pytest.mark.parametrize("pattern", ["one band", "scattered"])
def test_harmless_gaps_in_training_do_not_vouch_for_a_harmful_one(pattern):
    rng, steps = np.random.default_rng(0), np.arange(150)
    amounts = rng.uniform(0, 10, (100, 2))
    X = amounts @ np.exp(-(((steps - np.array([[55], [80]])) / np.array([[3], [12]])) ** 2))
    X, new = np.split(X + rng.normal(0, 0.1, X.shape), [60])
    is_missing = np.outer(np.arange(60) < 10, steps < 20)
    X[is_missing if pattern == "one band" else rng.random(X.shape) < 0.12] = np.nan
    new[:, 48:63] = np.nan
    model = ShiftInvariantRegressor(16, random_state=0).fit(X, amounts[:60, 0])
    low, high = model.predict_interval(new).T
    assert np.mean((low <= amounts[60:, 0]) & (amounts[60:, 0] <= high)) >= 0.75
