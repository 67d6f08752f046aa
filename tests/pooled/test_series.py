"""Recordings as people have them, the model's reasons, and scans."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from sdlrepro import ShiftInvariantClassifier, load, plot_atoms, plot_evidence, save
from sdlrepro.cli.predict import predict
from sdlrepro.pooled import ridge_head

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
KNOCK = 2.5 * np.hanning(16) * np.cos(1.5 * np.arange(16))


def recordings(lengths, is_faulty, seed):
    """Two channels of a noisy tone. A faulty one knocks once, in channel 1, from its start on."""
    rng, series, starts = np.random.default_rng(seed), [], []
    for length, knocks in zip(lengths, is_faulty, strict=True):
        x = np.sin(np.arange(length)[:, None] / 9 + rng.uniform(0, 7, 2))
        starts.append(start := rng.integers(length - 16))
        x[start : start + 16, 1] += knocks * KNOCK
        series.append((x + rng.normal(0, 0.3, x.shape)) * [1000, 0.01])
    return series, np.where(is_faulty, "knock", "fine"), np.array(starts)


@pytest.fixture(scope="module")
def model():
    X, y, _ = recordings([160] * 100, np.arange(100) < 6, 0)
    return ShiftInvariantClassifier(class_weight="balanced", random_state=0).fit(X, y)


def test_a_rare_short_event_is_found_and_pointed_at(model):
    X, y, starts = recordings([160] * 60, np.arange(60) < 20, 1)
    assert model.kind_ == "series" and model.score(X, y) > 0.95
    assert roc_auc_score(y == "knock", model.decision_function(X)) > 0.99
    hits = 0
    for x, start, evidence in zip(X[:20], starts, model.evidence(X, "knock"), strict=False):
        matches = model.explain(x, "knock")
        best = next(matches.itertuples())
        hits += best.channel == 1 and best.start < start + 16 and start < best.stop
        assert matches["contribution"].is_monotonic_decreasing
        atoms = model.components_[model.patch_sizes_.index(best.size)]
        assert atoms[best.atom, :, best.channel].any()
        assert start <= evidence.argmax() < start + 16
    assert hits >= 19
    assert list(matches) == ["atom", "size", "channel", "start", "stop", "contribution"]


@pytest.mark.parametrize(("length", "n_channels", "gain"), [(600, 1, 0.5), (400, 6, 0.6)])
def test_a_faint_short_event_in_a_long_recording_is_found(length, n_channels, gain):
    """Skipping positions, or seeing a channel only by its values, would lose it."""
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = np.sin(np.arange(length)[:, None] / 9 + rng.uniform(0, 7, (300, 1, n_channels)))
    for x, start in zip(X[1::2], rng.integers(length - 16, size=150), strict=True):
        x[start : start + 16, -1] += gain * KNOCK
    X += rng.normal(0, 0.3, X.shape)
    model = ShiftInvariantClassifier(random_state=0).fit(X[:100], y[:100])
    assert roc_auc_score(y[100:], model.decision_function(X[100:])) > 0.95


def test_the_pictures_show_the_event_and_its_atoms(model):
    [x], _, [start] = recordings([200], [True], 2)
    ax = plot_evidence(model, x.T, ax=Figure().subplots())
    _, channel, match, *_ = ax.lines
    steps, curve = match.get_data()
    assert abs(steps.mean() - start - 8) < 8
    assert np.corrcoef(curve, channel.get_ydata()[steps])[0, 1] > 0.7
    figure = plot_atoms(model, ["knock"], figure=Figure())
    seen = [ax.get_title().splitlines()[1] for ax in figure.axes]
    assert len(seen) == 6 and set(seen) <= {"channel 1", "channel 0 to channel 1"}


def test_channels_may_come_first():
    X, y, _ = recordings([40] * 20, np.arange(20) % 2, 0)
    last = ShiftInvariantClassifier(12, random_state=0).fit(X, y)
    turned = np.transpose(X, (0, 2, 1))
    first = ShiftInvariantClassifier(12, random_state=0).fit(turned, y)
    np.testing.assert_array_equal(first.components_[0], last.components_[0].mT)
    assert last.components_[0].shape == (12, 9, 2)
    for fitted, given in [
        (first, turned),
        (first, X),
        (last, turned),
        (first, turned.reshape(20, -1)),
    ]:
        np.testing.assert_allclose(fitted.predict_proba(given), last.predict_proba(X))
    with pytest.raises(ValueError, match="series of 40 steps in 2 channels"):
        last.predict(np.ones((2, 40, 3)))


@pytest.mark.parametrize("supervised", [False, True])
@pytest.mark.slow
def test_series_may_have_any_length_and_padding_changes_nothing(supervised, tmp_path):
    lengths = np.random.default_rng(0).integers(40, 120, 60)
    X, y, _ = recordings(lengths, np.arange(60) % 2, 0)
    model = ShiftInvariantClassifier(48, supervised=supervised, random_state=0).fit(X[:30], y[:30])
    assert model.score(X[30:], y[30:]) > 0.9 and (len(model.loss_curve_) > 0) == supervised
    save(model, tmp_path / "model.npz")
    X.append(X[0][:1])
    padded = np.array([np.pad(x, [(0, 170 - len(x)), (0, 0)], constant_values=np.nan) for x in X])
    alone = np.vstack([model.predict_proba([x]) for x in X])
    np.testing.assert_allclose(load(tmp_path / "model.npz").predict_proba(padded), alone, atol=1e-9)
    assert not model.evidence(padded[:1])[0, lengths[0] :].any()


def test_a_table_of_another_width_is_refused_but_a_list_of_series_is_not():
    X, y = np.random.default_rng(0).normal(size=(8, 30)), np.arange(8) % 2
    model = ShiftInvariantClassifier(4).fit(X, y)
    assert len(model.predict(list(X[:, :25]))) == 8
    with pytest.raises(ValueError, match="expecting 30 features"):
        model.predict(np.c_[y, X])


def test_gaps_are_no_evidence(model):
    X, y, starts = recordings([160] * 40, np.arange(40) % 2, 3)
    X, rng = np.array(X), np.random.default_rng(0)
    for x, start in zip(X, starts, strict=True):
        is_far = abs(np.arange(160) - start - 8) > 12
        x[is_far & (abs(np.arange(160) - rng.integers(160)) < 30)] = np.nan
        x[is_far & (rng.random(160) < 0.1), 1] = np.nan
    X[:6, :, 0] = np.nan
    assert model.score(X, y) > 0.92 and np.isfinite(model.transform(X)).all()
    assert (
        ShiftInvariantClassifier(96, random_state=0).fit(X[:24], y[:24]).score(X[24:], y[24:]) > 0.9
    )


def test_samples_beyond_the_basis_count_too(monkeypatch):
    X, y, _ = recordings([40] * 260, np.arange(260) % 2, 0)
    for name in ("_MAX_BASIS", "_MIN_BASIS"):
        monkeypatch.setattr(ridge_head, name, 20)
    wrong = np.where(np.random.default_rng(0).random(200) < 0.25, np.roll(y[:200], 1), y[:200])
    few, many = (
        ShiftInvariantClassifier(24, random_state=0).fit(X[:n], wrong[:n]).score(X[200:], y[200:])
        for n in (20, 200)
    )
    assert many > 0.9 > few + 0.1


def test_a_scan_is_the_prediction_for_each_window(model):
    [x], _, [start] = recordings([2000], [True], 4)
    x[650:900] = np.nan
    found = model.scan(np.ma.masked_invalid(x).T, 70)
    assert found["start"].tolist() == list(range(0, 1841, 70))
    assert found["start"][found["label"].isna()].tolist() == [700]
    found = found.dropna()
    windows = [x[a:b] for a, b in zip(found["start"], found["stop"], strict=True)]
    np.testing.assert_allclose(found[["p_fine", "p_knock"]], model.predict_proba(windows))
    best = found.loc[found["p_knock"].idxmax()]
    assert best["label"] == "knock" and best["start"] <= start < best["stop"]
    for arguments, message in [((x, 0), "step must be"), ((x[:99], 1), "has 99 steps")]:
        with pytest.raises(ValueError, match=message):
            model.scan(*arguments)


@pytest.mark.slow
def test_a_scans_memory_does_not_grow_with_the_recording():
    rng, peaks = np.random.default_rng(0), []
    model = ShiftInvariantClassifier(2, patch_sizes=72).fit(rng.normal(size=(4, 1000)), [0, 1] * 2)
    for recording in (rng.normal(size=length) for length in (1_000_000, 4_000_000)):
        tracemalloc.start()
        model.scan(recording, 500)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_the_channels_of_data_frames_are_found_by_name(tmp_path, capsys):
    series, y, _ = recordings([60, 70] * 10, np.arange(20) < 10, 0)
    X = [pd.DataFrame(x, columns=["force", "sound"]) for x in series]
    swapped = [x[["sound", "force"]] for x in X]
    expected = ShiftInvariantClassifier(12, random_state=0).fit(series, y).predict_proba(series)
    fitted = ShiftInvariantClassifier(12, random_state=0).fit([X[0], *swapped[1:]], y)
    save(fitted, tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    np.testing.assert_allclose(model.predict_proba(swapped), expected, atol=1e-6)
    assert (table := model.explain(swapped[0])).equals(model.explain(series[0]))
    assert table["channel_name"].tolist() == [X[0].columns[n] for n in table["channel"]]
    assert model.scan(swapped[1], 5).equals(model.scan(series[1], 5))
    with pytest.raises(ValueError, match=r"X\[1\] differs .*: no column is named 'sound'"):
        model.predict([X[0], X[1].rename(columns={"sound": "heat"})])
    swapped[0].to_csv(tmp_path / "new.csv", index=False)
    predict([str(tmp_path / "model.npz"), str(tmp_path / "new.csv")])
    [novelty] = model.novelty(series[:1])
    assert capsys.readouterr().out.endswith(f",knock,{expected[0, 1]:.4f},{novelty:.3f}\n")


@pytest.mark.parametrize("kept", [np.s_[:5], np.s_[-5:], np.s_[70:75], np.s_[31::32]])
def test_five_known_values_give_no_confidence(model, kept):
    X = np.array(recordings([160] * 10, np.arange(10) % 2, 5)[0])
    few = np.full(X.shape, np.nan)
    few[:, kept] = X[:, kept]
    assert model.predict_proba(few).max() < 0.7
    assert np.median(model.predict_proba(X).max(axis=1)) > 0.9


def test_a_fragment_keeps_its_confidence_where_that_is_enough():
    y = np.arange(120) % 2
    X = np.sin(
        np.arange(400) * (0.4 + y[:, None]) + np.random.default_rng(0).uniform(0, 7, (120, 1))
    )
    model = ShiftInvariantClassifier(16, patch_sizes=9, random_state=0).fit(X[:60], y[:60])
    assert model.predict_proba(list(X[60:, :200]))[np.arange(60), y[60:]].min() > 0.85


def test_reasons_are_given_on_the_datas_own_axis():
    X, y, _ = recordings([60] * 20, np.arange(20) % 2, 0)
    timed = ShiftInvariantClassifier(12, rate=50, channels=["force", "$ound"]).fit(X, y)
    table, ax = timed.explain(X[1]), plot_evidence(timed, X[1], ax=Figure().subplots())
    np.testing.assert_allclose(table[["axis_start", "axis_stop"]], table[["start", "stop"]] / 50)
    assert set(table["axis_unit"]) == {ax.get_xlabel()} == {"s"}
    np.testing.assert_allclose(
        [50 * float(x.get_text()) for x in ax.get_xticklabels()], ax.get_xticks()
    )
    assert [name.get_text() for name in ax.get_yticklabels()] == ["force", "$ound"]

    spectra = pd.DataFrame(np.array(X)[..., 1], columns=[f"{900 - 2 * n} nm" for n in range(60)])
    table = ShiftInvariantClassifier(12).fit(spectra, y).explain(spectra.to_numpy()[1])
    assert table["axis_start"].tolist() == (900 - 2 * table["start"]).tolist()
    assert table["axis_stop"].tolist() == (902 - 2 * table["stop"]).tolist()
    assert set(table["axis_unit"]) == {"nm"}
