"""`NoveltyDetector`, through what users call, and its kernel against NumPy."""

import io
import pickle

import matplotlib
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import parametrize_with_checks

from sdlrepro import NoveltyDetector, load, plot_evidence, save
from sdlrepro.cli.predict import predict
from sdlrepro.pooled import novelty
from sdlrepro.pooled.nearest import nearest_atoms
from sdlrepro.pooled.tails import fit_tail

KNOCK = 1.5 * np.hanning(30) * np.sin(1.2 * np.arange(30))


def hum(seed, length, knocks=(), n_channels=2):
    """The knocks are in the last channel."""
    rng = np.random.default_rng(seed)
    turn = np.cumsum(rng.normal(0.1, 0.01, length))[:, None] + rng.uniform(0, 7)
    x = np.sin(turn + np.arange(n_channels)) + rng.normal(0, 0.1, (length, n_channels))
    for start in knocks:
        x[start : start + 30, -1] += KNOCK
    return x


def middles(places):
    return ((places.start + places.stop) / 2).tolist()


@pytest.fixture(scope="module")
def detector():
    return NoveltyDetector(channels=["a", "b"], rate=100, random_state=0).fit([hum(0, 4000)])


# The checks want alarms among 300 training samples, and those are more normal than new ones.
@parametrize_with_checks([NoveltyDetector(0.1, kind="series")])
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_patches, n_atoms", [(1, 1), (17, 7), (50, 64)])
def test_the_kernel_finds_the_nearest_atom(n_patches, n_atoms):
    rng = np.random.default_rng(0)
    patches, atoms = (rng.normal(size=(n, 19)).astype("f") for n in (n_patches, n_atoms))
    distances, numbers = nearest_atoms(patches, atoms)
    np.testing.assert_allclose(distances, cdist(patches, atoms).min(axis=1), rtol=1e-4)
    assert (numbers == cdist(patches, atoms).argmin(axis=1)).all()


def test_a_tail_tells_the_truth_beyond_its_scores_and_ignores_strays():
    rng, rates = np.random.default_rng(0), []
    for _ in range(300):
        tail = fit_tail(np.r_[rng.exponential(size=100), 30, 31, 40], has_strays=True)
        rates.append(np.exp(-tail.score_of(np.log(0.002 * 100))))
    assert np.mean(rates) == pytest.approx(0.002, rel=0.3)


def test_two_equal_faults_are_both_found_and_nothing_else(detector):
    places = detector.locate(hum(1, 3000, [700, 2200]))
    novel = places[places.is_novel]
    assert sorted(middles(novel)) == pytest.approx([715, 2215], abs=20)
    assert set(novel.channel) == {1} and set(novel.channel_name) == {"b"}
    assert places.score.is_monotonic_decreasing and len(places) == 10
    assert (places.axis_start == places.start / 100).all() and set(places.axis_unit) == {"s"}


def test_locate_and_predict_agree(detector):
    X = [hum(seed, 300 * seed, [100] * (seed % 2)) for seed in range(1, 7)]
    assert detector.predict(X).tolist() == [-1, 1] * 3
    assert [detector.locate(x).is_novel.any() for x in X] == [True, False] * 3


def test_a_fault_that_never_stops_is_novel(detector):
    x = hum(1, 3000, range(0, 2970, 30))
    assert detector.predict([x, 3 * hum(1, 3000)]).tolist() == [-1, -1]


def test_the_ends_of_a_recording_without_noise_are_no_faults():
    wave = np.sin(np.arange(5000) / 7.3)
    detector = NoveltyDetector(random_state=0).fit([wave[:2000]])
    assert (
        detector.predict([wave[start : start + 700] for start in range(2000, 2040, 8)]) > 0
    ).all()


def test_gaps_are_no_faults_and_hide_none(detector):
    x = hum(2, 3000, [2000])
    x[500:800, 0] = x[1200:1203] = x[np.random.default_rng(0).integers(1900, size=40), 1] = np.nan
    assert middles(detector.locate(x).query("is_novel")) == pytest.approx([2015], abs=20)


def test_channels_that_fall_out_of_step_are_novel(detector):
    x = hum(3, 1000)
    assert detector.predict([x, x * [1, -1]]).tolist() == [1, -1]


def test_pieces_of_a_long_recording_give_what_the_whole_does(detector, monkeypatch):
    monkeypatch.setattr(novelty, "_PIECE", 1)
    x = hum(4, 33_333, [16_370])
    in_pieces = detector.locate(x)
    monkeypatch.undo()
    pd.testing.assert_frame_equal(in_pieces, detector.locate(x), rtol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("n_faults", [0, 4])
def test_the_false_alarm_rate_holds_also_with_faults_in_training(n_faults):
    def draw(seeds, n_faults):
        return np.array([hum(s, 128, [50] * (s - seeds[0] < n_faults), 1) for s in seeds])

    detector = NoveltyDetector(0.05, random_state=0).fit(draw(range(200), n_faults))
    assert 0.015 < np.mean(detector.predict(draw(range(200, 800), 0)) < 0) < 0.09
    assert (detector.predict(draw(range(800, 820), 20)) < 0).all()


def test_faults_in_one_long_recording_do_not_blind_it():
    detector = NoveltyDetector(random_state=0).fit([hum(0, 8000, [1000, 3500, 6100], 1)])
    places = detector.locate(hum(1, 3000, [900], 1))
    assert middles(places[places.is_novel]) == pytest.approx([915], abs=20)


def test_per_counts_by_length():
    x, new = hum(0, 1000, n_channels=1), hum(1, 500, n_channels=1)
    by_sample, by_steps, by_time = (
        NoveltyDetector(per=per, rate=50, random_state=0).fit([x]).score_samples([new])[0]
        for per in (None, 3000, "1 min")
    )
    assert by_steps == by_time == pytest.approx(by_sample + np.log(6))


def test_with_groups_a_new_group_is_normal():
    rng, groups = np.random.default_rng(0), np.arange(96) // 4
    X = np.array([hum(seed, 64, n_channels=1) for seed in range(96)])
    X += rng.normal(0, 1, (24, 64, 1))[groups]  # each machine has a signature of its own
    with_groups = NoveltyDetector(random_state=0).fit(
        X[:48][order := rng.permutation(48)], groups=groups[order]
    )
    without = NoveltyDetector(random_state=0).fit(X[order])
    assert np.mean(with_groups.predict(X[48:]) < 0) < 0.2 < np.mean(without.predict(X[48:]) < 0)


def test_unit_threads_and_files_change_nothing(detector, tmp_path):
    X = [hum(1, 900, [400]), hum(2, 500)]
    other = NoveltyDetector(rate=100, random_state=0, n_jobs=2).fit([1e6 * hum(0, 4000) + 5])
    scores = detector.score_samples(X)
    np.testing.assert_allclose(other.score_samples([1e6 * x + 5 for x in X]), scores, atol=0.01)
    save(detector, tmp_path / "model.npz")
    for copy in (load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(detector))):
        assert (copy.score_samples(X) == scores).all()
        pd.testing.assert_frame_equal(copy.locate(X[0]), detector.locate(X[0]))


@pytest.mark.parametrize("name", ["scales", "views", "atoms_0", "tolerances_0"])
def test_a_damaged_file_is_refused(detector, tmp_path, name):
    save(detector, path := tmp_path / "model.npz")
    arrays = dict(np.load(path))
    arrays[name] = arrays[name] * 99 if arrays[name].dtype.kind == "i" else arrays[name][..., 1:]
    np.savez(path, **arrays)
    with pytest.raises(ValueError, match="damaged"):
        load(path)


@pytest.mark.parametrize(
    "arguments, X, complaint",
    [
        ({"false_alarm_rate": 0}, np.ones((9, 20)), "between 0 and 1"),
        ({"per": "a while"}, np.ones((9, 20)), "whole number of steps"),
        ({"per": "1 s"}, np.ones((9, 20)), "`rate`"),
        ({"per": 100}, np.ones((9, 20, 20)), "needs series"),
        ({}, np.ones((500, 1)), r"as \[x\]"),
    ],
)
def test_bad_input_is_named(arguments, X, complaint):
    with pytest.raises(ValueError, match=complaint):
        NoveltyDetector(**arguments).fit(X)


def test_a_sample_that_is_too_short_is_not_called_normal(detector):
    with pytest.raises(ValueError, match=r"X\[1\] has too few"):
        detector.predict([hum(0, 100), hum(0, 5)])


def test_a_mark_on_a_texture_is_framed_at_any_exposure():
    matplotlib.use("agg")
    rng = np.random.default_rng(0)
    X = 2 + 0.3 * np.sin(np.arange(48) + rng.uniform(0, 7, (14, 1, 1)))
    X = X + rng.normal(0, 0.03, (14, 40, 48))
    X[13, 10:14, 30:34] = 0.8
    detector = NoveltyDetector(random_state=0).fit(X[:12])
    assert detector.predict(3 * X[12:]).tolist() == [1, -1]
    box = detector.locate(X[13]).iloc[0]
    assert box.top <= 13 and box.bottom > 10 and box.left <= 33 and box.right > 30
    assert plot_evidence(detector, X[13]).patches[0].get_xy() == (box.left - 0.5, box.top - 0.5)


def test_the_plot_shows_the_place_beside_a_normal_pattern(detector):
    matplotlib.use("agg")
    ax = plot_evidence(detector, hum(1, 1000, [600]))
    place, normal = (line.get_ydata() for line in ax.child_axes[0].lines)
    assert ax.get_title() == "novel places: 1" and 580 < ax.patches[0].get_x() < 620
    assert np.diff(place).std() > 2 * np.diff(normal).std()


def test_the_command_lists_the_places(detector, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    save(detector, "model.npz")
    for name, knocks in {"bad.csv": [200, 700], "good.csv": []}.items():
        pd.DataFrame(hum(5, 1000, knocks), columns=["a", "b"]).to_csv(name, index=False)
    assert predict(["model.npz", "bad.csv", "good.csv"]) == 0
    rows = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert rows.input.tolist() == ["bad.csv", "bad.csv", "good.csv"]
    assert rows.is_novel.tolist() == [True, True, False]


@pytest.mark.parametrize(("in_training", "in_new"), [(0, 0.2), (0.2, 0), (0.2, 0.2)])
def test_scattered_gaps_are_no_faults(in_training, in_new):
    def with_gaps(x, share):
        return np.where(rng.random(x.shape) < share, np.nan, x)

    rng = np.random.default_rng(0)
    model = NoveltyDetector(random_state=0).fit([with_gaps(hum(0, 8000), in_training)])
    healthy = [with_gaps(hum(seed, 1000), in_new) for seed in range(1, 21)]
    assert np.sum(model.predict(healthy) < 0) <= 2
    healthy[0][500:560, 0] += 3
    assert model.predict(healthy[:1]) == [-1]


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, np.ndarray.tolist])
def test_a_recording_without_brackets_is_not_taken_for_many_tiny_series(form):
    with pytest.raises(ValueError, match=r"Give one recording x as \[x\], or else `kind"):
        NoveltyDetector().fit(form(hum(0, 400)))


def test_a_recording_with_times_needs_brackets_too():
    table = pd.DataFrame(hum(0, 2000), columns=["a", "b"])
    with pytest.raises(ValueError, match=r"Give one recording x as \[x\]"):
        NoveltyDetector().fit(table.assign(time=table.index / 10))


def test_missing_pixels_are_no_defect():
    rng = np.random.default_rng(0)
    stripes = np.sin(np.arange(48) / 2 + rng.uniform(0, 7, (40, 1, 1)))
    good, new = np.split(0.5 + 0.15 * stripes + rng.normal(0, 0.02, (40, 48, 48)), 2)
    model = NoveltyDetector(random_state=0).fit(good)
    new[:, 8:12, 8:12], new[0, 34:38, 34:38] = np.nan, 0.1
    verdicts = model.predict(new)
    assert verdicts[0] == -1 and np.sum(verdicts < 0) <= 2
