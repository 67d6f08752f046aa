"""Sounds: spectrograms and envelopes as views, events, and reasons in seconds and hertz."""

from copy import copy

import numpy as np
import pandas as pd
import pytest
import soundfile
from matplotlib.figure import Figure
from scipy.signal import fftconvolve

import sdlrepro
from sdlrepro import ShiftInvariantClassifier, ShiftInvariantFeatures, ShiftInvariantRegressor
from sdlrepro.cli.predict import predict
from sdlrepro.estimators.verdicts import Verdicts
from sdlrepro.pooled.spectrograms import Framing

RATE = 8000
SWEEPS = {"up": (500, 1000), "down": (1000, 500), "high": (2500, 2700)}


def whistle(name, seconds, rng):
    pitch = np.linspace(*SWEEPS[name], int(seconds * RATE)) * rng.uniform(0.9, 1.1)
    return np.hanning(len(pitch)) ** 0.5 * np.sin(2 * np.pi * pitch.cumsum() / RATE)


def clips(n, seed):
    """Of any length and gain. A whistle of 0.25 s begins at step 500."""
    rng, y = np.random.default_rng(seed), np.resize([*SWEEPS, "hiss"], n)
    X = [rng.normal(0, 0.05, rng.integers(2800, 3600)) for _ in y]
    for x, name in zip(X, y, strict=True):
        x[500:2500] += whistle(name, 0.25, rng) if name in SWEEPS else 0
        x *= 10 ** rng.uniform(-3, 0)
    return X, y


def recording(parts, seconds=10):
    rng = np.random.default_rng(2)
    x = rng.normal(0, 0.05, seconds * RATE)
    for at, name in parts:
        x[int(at * RATE) :][:2000] += whistle(name, 0.25, rng)
    return x / 2


@pytest.fixture(scope="module")
def model():
    return ShiftInvariantClassifier(16, rate=RATE, random_state=0).fit(*clips(48, 0))


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    sdlrepro.save(model, path := tmp_path_factory.mktemp("sounds") / "model.npz")
    return path


@pytest.mark.parametrize("hertz", [150, 1000, 3300])
def test_a_tone_lies_in_its_band_and_its_frames(hertz):
    framing, steps = Framing(80, 200, 64, 700 / RATE), np.arange(4000)
    tone = np.sin(2 * np.pi * hertz * steps / RATE) * (abs(steps - 2000) < 400)
    [powers] = framing.powers(tone[None, :, None])
    band = powers.sum(axis=1).argmax()
    assert powers.shape == (64, 50)
    assert framing.edges[band] * RATE - 20 < hertz < framing.edges[band + 1] * RATE + 20
    assert np.flatnonzero(powers[band] > 0.5).tolist() == list(range(20, 30))


def test_sounds_are_told_apart_at_any_level_alone_or_together_and_after_loading(model, saved):
    X, y = clips(24, 1)
    shares = model.predict_proba(X)
    assert model.classes_[shares.argmax(axis=1)].tolist() == y.tolist()
    np.testing.assert_allclose(model.predict_proba([x / 1000 for x in X]), shares, atol=0.01)
    np.testing.assert_allclose(model.predict_proba(X[5:6]), shares[5:6], atol=1e-5)
    np.testing.assert_array_equal(sdlrepro.load(saved).predict_proba(X), shares)


def test_silence_a_click_and_a_gap_have_answers(model):
    [x], _ = clips(1, 3)
    x[2600:2700] = np.nan
    shares = model.predict_proba([np.zeros(3000), np.r_[0.0, 1, 0], x])
    assert shares[1].max() < 0.4 and model.classes_[shares[2].argmax()] == "up"
    assert np.isfinite(shares).all()


@pytest.mark.parametrize("change", ["level", "sign"])
def test_what_a_spectrogram_hides_still_tells_classes_apart(change):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = rng.normal(size=(40, 2400)) + np.where(abs(np.arange(2400) - 1000) < 100, 2, 0)
    X *= np.where(y, 1, 0.5 if change == "level" else -1)[:, None]
    model = ShiftInvariantClassifier(8, rate=RATE, random_state=0).fit(X[:30], y[:30])
    assert model.score(X[30:], y[30:]) == 1


@pytest.mark.parametrize("rate", [RATE, None])
def test_the_pace_of_knocks_is_known_in_a_machine_that_rings_at_another_pitch(rate):
    rng, steps = np.random.default_rng(0), np.arange(60)
    y, groups = np.arange(60) % 2, np.arange(60) // 10
    X = rng.normal(0, 0.15, (60, 2400))
    for x, label, group in zip(X, y, groups, strict=True):
        knocks = (np.arange(2400) + rng.integers(99)) % (60 + 20 * label) == 0
        ring = np.exp(-steps / 8) * np.sin(
            steps * rng.uniform(1, 1.1) * [1, 2, 1.3, 2.4, 1.6, 0.8][group]
        )
        x += fftconvolve(knocks, ring)[:2400]
    model = ShiftInvariantClassifier(8, rate=rate, random_state=0)
    assert model.fit(X[:50], y[:50], groups=groups[:50]).score(X[50:], y[50:]) == 1


def test_a_match_has_a_time_and_a_band_and_is_framed_there(model):
    x = clips(3, 4)[0][2]
    best = model.explain(x).iloc[0]
    assert best.band_low < 2800 and best.band_high > 2400 and best.band_low > 1000
    assert best.axis_start < 2500 / RATE and best.axis_stop > 500 / RATE
    assert best.axis_start == best.start / RATE and best.axis_unit == "s"
    assert model.components_[model.patch_sizes_.index(best["size"])][best.atom].ndim == 2
    evidence = model.evidence(x)
    assert len(evidence) == len(x) and evidence[300:2700].sum() > 0.8 * evidence.sum() > 0

    ax = sdlrepro.plot_evidence(model, x, ax=Figure().subplots())
    frame = ax.patches[0].get_bbox()
    assert (frame.x0, frame.x1, ax.get_ylabel()) == (best.start, best.stop, "Hz")
    heights = dict(
        zip((own.get_text() for own in ax.get_yticklabels()), ax.get_yticks(), strict=True)
    )
    assert heights["1000"] < frame.y0 < heights["2000"] + 0.15 < frame.y1 + 0.1
    assert len(sdlrepro.plot_atoms(model, figure=Figure()).axes) == 24


def test_each_channel_has_a_spectrogram_and_supervision_trains_its_atoms():
    X, y = clips(16, 0)
    X = [np.c_[np.random.default_rng(n).normal(0, x.std(), len(x)), x] for n, x in enumerate(X)]
    model = ShiftInvariantClassifier(8, rate=RATE, max_iter=2, random_state=0).fit(X, y)
    assert model.explain(X[2]).iloc[0].channel == 1 and len(model.loss_curve_) == 2


def test_numbers_and_features_come_from_the_spectrogram_too():
    rng = np.random.default_rng(0)
    pitch = rng.uniform(400, 1200, 50)
    X = np.sin(2 * np.pi * pitch[:, None] * np.arange(2400) / RATE) + rng.normal(0, 0.3, (50, 2400))
    model = ShiftInvariantRegressor(8, rate=RATE, random_state=0).fit(X[:40], pitch[:40])
    assert model.score(X[40:], pitch[40:]) > 0.95
    features = ShiftInvariantFeatures(4, rate=RATE, random_state=0).fit(X[:8])
    assert features.framing_.hop == 60 and np.isfinite(features.transform(X[8:10])).all()


def test_events_are_the_stretches_that_are_not_background(model):
    parts = [(0.02, "up"), (2, "high"), (4, "down"), (6, "up"), (9.72, "down")]
    events = model.events(recording(parts), background="hiss")
    assert events["label"].tolist() == [name for _, name in parts]
    middles = (events["axis_start"] + events["axis_stop"]) / 2
    np.testing.assert_allclose(middles, [at + 0.125 for at, _ in parts], atol=0.12)
    assert (events["axis_stop"] == events["stop"] / RATE).all() and events[
        "probability"
    ].min() > 0.5
    assert model.events(recording(parts), ["hiss", "up"])["label"].tolist() == [
        "high",
        "down",
        "down",
    ]
    assert model.events(recording([]), "hiss").columns.tolist() == events.columns.tolist()
    assert model.events(recording([]), "hiss").empty
    with pytest.raises(ValueError, match="background"):
        model.events(recording([]), "quiet")


def test_events_that_touch_are_parted_and_a_gap_is_none(model):
    x = recording([(1 + n / 4, "up" if n < 6 else "high") for n in range(12)], 6)
    x[5 * RATE :] = np.nan
    up, high = model.events(x, "hiss").itertuples()
    assert (up.label, high.label, up.stop) == ("up", "high", high.start)
    assert up.axis_stop == pytest.approx(2.5, abs=0.2)
    whole = model.events(x[: 5 * RATE])
    assert whole["label"].tolist() == ["hiss", "up", "high", "hiss"]
    assert whole["start"].tolist() == [0, *whole["stop"][:-1]]


def test_brief_events_are_found_where_no_background_is_named(model):
    x = recording([(0.02, "up"), (2, "high"), (4, "down")], 6)
    whole, events = model.events(x), model.events(x, "hiss")
    assert whole["label"].tolist() == ["up", "hiss", "high", "hiss", "down", "hiss"]
    assert whole["start"].tolist() == [0, *whole["stop"][:-1]]
    np.testing.assert_array_equal(whole[["start", "stop"]][::2], events[["start", "stop"]])


@pytest.mark.parametrize("slow", ["slow", "unknown"])
def test_unknown_may_be_a_background_and_the_name_of_a_class(slow):
    rng = np.random.default_rng(0)

    def wave(pitch, n):
        return np.sin(pitch * np.arange(n) + rng.uniform(0, 7)) + rng.normal(0, 0.1, n)

    X = np.array([wave(pitch, 64) for pitch in [0.3, 0.9] * 30])
    model = ShiftInvariantClassifier(8, random_state=0).fit(X, [slow, "quick"] * 30)
    x = np.r_[wave(0.3, 400), np.full(200, np.nan), wave(0.9, 400), wave(2.6, 400)]
    assert model.events(x)["label"].tolist() == [slow, "quick", "unknown"]
    assert model.events(x, [slow, "unknown"])["label"].tolist() == ["quick"]


def test_background_between_two_stray_windows_is_no_event(model, monkeypatch):
    def verdicts(_, samples):
        shares = np.tile([0.02, 0.02, 0.94, 0.02], (len(samples), 1))
        shares[[9, 11]] = [0.02, 0.94, 0.02, 0.02]
        return Verdicts.of_outputs(shares)

    monkeypatch.setattr(ShiftInvariantClassifier, "_verdicts", verdicts)
    assert model.events(recording([], 3), "hiss").empty
    with pytest.raises(ValueError, match="window must be a whole number"):
        model.events(recording([], 3), window="1 s")


def test_the_command_takes_any_spelling_of_a_background(model, tmp_path, capfd):
    numbered = copy(model)
    numbered.classes_ = np.arange(4.0)
    sdlrepro.save(numbered, saved := tmp_path / "model.npz")
    soundfile.write(path := tmp_path / "long.wav", recording([(1, "up")], 3), RATE)
    quiet = ["--background", "2.0", "--background", "unknown"]
    assert predict([str(saved), str(path), "--events", *quiet]) == 0
    assert [row.split(",")[3] for row in capfd.readouterr().out.split()] == ["label", "3"]


def test_a_recording_as_short_as_a_short_clip_is_one_window(model):
    [event] = model.events(recording([(0.06, "up")])[:2850], "hiss").itertuples()
    assert (event.start, event.stop, event.label) == (0, 2850, "up")


def test_the_command_lists_events_and_gives_no_one_label_to_a_long_file(saved, tmp_path, capfd):
    soundfile.write(path := tmp_path / "long.flac", recording([(2, "high"), (7, "down")]), RATE)
    with pytest.raises(SystemExit, match=r"long\.flac is over 10 times as long.*--events.*--step"):
        predict([str(saved), str(path)])
    with pytest.raises(SystemExit, match="'quiet', but the classes are down, high, hiss, up"):
        predict([str(saved), str(path), "--events", "--background", "quiet"])
    assert predict([str(saved), str(path), "--events", "--background", "hiss"]) == 0
    (tmp_path / "events.csv").write_text(capfd.readouterr().out)
    events = pd.read_csv(tmp_path / "events.csv")
    assert events["label"].tolist() == ["high", "down"] and set(events["input"]) == {str(path)}
    np.testing.assert_allclose(events["axis_start"], [2, 7], atol=0.25)
