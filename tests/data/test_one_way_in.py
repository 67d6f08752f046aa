"""The same data give the same result in Python and from files, alone and in any batch."""

import io
from collections import deque

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from sdlrepro import SDLClassifier, ShiftInvariantClassifier, load, save
from sdlrepro.cli.predict import predict
from sdlrepro.data.own import load_path
from sdlrepro.estimators.workflow_model import WorkflowModel

RNG = np.random.default_rng(0)
Y, STEPS = np.arange(24) % 2, np.arange(40)
ANGLES = (0.4 + 0.5 * Y[:, None, None]) * STEPS[:, None] + RNG.uniform(0, 7, (24, 1, 6))
X = (np.sin(ANGLES) * [1, 0, 0, 0, 0, 0] + RNG.normal(0, 0.2, ANGLES.shape)).round(3)
FRAMES = [pd.DataFrame(x, columns=list("abcdef")) for x in X]


def small(**options):
    return ShiftInvariantClassifier(**{"n_components": 14, "random_state": 0} | options)


def from_source(path, **keys):
    """As the workflow trains it."""
    data = load_path(path, 0.25, 0, **keys)
    return WorkflowModel([small().fit(data.train, data.y_train)], data.schema)


@pytest.fixture(scope="module")
def model():
    return small().fit(FRAMES, Y)


@pytest.fixture
def printed(tmp_path, capsys):
    def printed(model, *arguments):
        save(model, tmp_path / "model.npz")
        predict([str(tmp_path / "model.npz"), "--probabilities", *map(str, arguments)])
        return pd.read_csv(io.StringIO(capsys.readouterr().out)).filter(like="p_").to_numpy()

    return printed


def test_frames_are_series_with_named_channels_whatever_holds_them(model):
    assert model.kind_ == "series" and model.channel_names_.tolist() == list("abcdef")
    turned, expected = [frame.iloc[:, ::-1] for frame in FRAMES], model.predict_proba(X)
    held = np.fromiter(turned, object)
    for given in (turned, tuple(turned), deque(turned), iter(turned), held, pd.Series(held)):
        np.testing.assert_array_equal(model.predict_proba(given), expected)
    np.testing.assert_array_equal(
        small().fit(pd.Series(np.fromiter(FRAMES, object)), Y).predict_proba(X), expected
    )
    np.testing.assert_allclose(model.predict_proba(turned[0]), expected[:1])


def test_wide_frames_are_not_transposed_and_numbers_are_names_too():
    frames = [pd.DataFrame(x) for x in RNG.normal(size=(8, 10, 12))]
    model = small(kind="series").fit(frames, Y[:8])
    assert model.schema_.shape == (10, 12)
    turned = [frame.iloc[:, ::-1] for frame in frames]
    np.testing.assert_array_equal(model.predict_proba(turned), model.predict_proba(frames))


def test_a_datetime_is_the_time_and_pandas_na_a_gap(model):
    x, times = X[0].copy(), pd.date_range("2024-01-01", periods=40, freq="s", tz="CET")
    x[7, 1] = x[20:25] = np.nan
    frame, expected = pd.DataFrame(x, columns=list("abcdef")), model.predict_proba([x])
    kept = np.r_[:20, 25:40]
    for given in (
        frame.astype("Float64"),
        frame.astype(object).fillna(pd.NA),
        frame.assign(when=times).iloc[kept],
        frame.set_index(times).iloc[kept],
        frame.set_index(times - times[0]).iloc[kept[::-1]],
        frame.rename_axis("time").iloc[kept],
    ):
        np.testing.assert_array_equal(model.predict_proba([given]), expected)


def test_a_clock_in_a_frame_is_no_channel():
    clocked = [x.assign(time=1.7e9 + 86400 * y + STEPS) for x, y in zip(FRAMES, Y, strict=True)]
    expected = small().fit(FRAMES, Y).predict_proba(X)
    np.testing.assert_array_equal(small().fit(clocked, Y).predict_proba(X), expected)
    renamed = [frame.rename(columns={"time": "ts"}) for frame in clocked]
    with pytest.raises(ValueError, match=r"X\[0\]: the column 'ts' only rises.*`time='ts'`"):
        small().fit(renamed, Y)
    np.testing.assert_array_equal(small(time="ts").fit(renamed, Y).predict_proba(FRAMES), expected)


def test_a_model_remembers_its_keys_and_predict_overrides_them(tmp_path, printed):
    def logged(x, missing=-9999, names="ab", time="ts"):
        frame = pd.DataFrame(np.where(STEPS[:, None] == 3, missing, x[:, :2]), columns=list(names))
        return frame.assign(**{time: STEPS / 50, "note": "fine"}).drop(range(20, 25))

    keys = {"time": "ts", "channels": ["a", "b"], "rate": 50, "missing": -9999}
    save(small(**keys).fit(list(map(logged, X)), Y), tmp_path / "saved.npz")
    model, x = load(tmp_path / "saved.npz"), X[0, :, :2].copy()
    x[[3, *range(20, 25)]] = np.nan
    expected = model.predict_proba([x])
    np.testing.assert_array_equal(model.predict_proba([logged(X[0])]), expected)
    logged(X[0]).to_csv(new := tmp_path / "new.csv")
    np.testing.assert_allclose(printed(model, new), expected, atol=1e-4)

    other = logged(X[0], "ERR", "uv", "clock")
    found = model.predict_proba([other], time="clock", channels=["u", "v"], missing="ERR")
    np.testing.assert_array_equal(found, expected)
    other.to_csv(new)
    flags = "--time", "clock", "--channels", "u,v", "--missing", "ERR"
    np.testing.assert_allclose(printed(model, new, *flags), expected, atol=1e-4)
    with pytest.raises(SystemExit, match="rate of 50, but `rate` is 100"):
        printed(model, new, *flags, "--rate", 100)
    with pytest.raises(SystemExit, match="`--time clock` if it is the time"):
        printed(model, new, "--missing", "ERR", "--ignore", "note")
    with pytest.raises(ValueError, match="rate of 100, but the training data have 50"):
        model.predict([x], rate=100)


def test_channels_of_an_array_are_picked_by_number():
    picked, plain = small(channels=[2, 1]).fit(X, Y), small(kind="series").fit(X[..., [1, 0]], Y)
    np.testing.assert_array_equal(picked.predict_proba(X), plain.predict_proba(X[..., [1, 0]]))
    assert picked.scan(np.vstack(X), 40).equals(plain.scan(np.vstack(X)[:, [1, 0]], 40))


@pytest.mark.parametrize(
    ("sides", "kind", "said"),
    [
        ((50,), None, "series of 50 steps"),
        ((5, 1), None, "series of 5 steps"),
        ((2, 16), None, "series of 16 steps in 2 channels"),
        ((1, 4, 20), None, "series of 4 steps in 20 channels"),
        ((12, 29), "series", "series of 29 steps in 12 channels"),
        ((7, 21), None, "images of 7×21 pixels"),
        ((40, 3), "image", "images of 40×3 pixels"),
        ((4, 30, 3), None, "images of 4×30 pixels in 3 channels"),
        ((215, 40), None, "`kind='series'`, or `kind='image'`"),
        ((7, 22), None, "may be series or images"),
        ((9,), "image", "needs a height and a width"),
        ((9, 9, 3), "series", "has a length and channels"),
    ],
)
def test_series_are_told_from_images_or_refused(sides, kind, said):
    model = small(n_components=2, kind=kind, supervised=False)
    try:
        assert str(model.fit(RNG.normal(size=(4, *sides)), Y[:4]).schema_) == said
    except ValueError as error:
        assert said in str(error) and not said.startswith(("series", "images"))


def test_padded_series_are_not_taken_for_images_with_missing_pixels():
    padded = np.where(np.arange(29) < 20 + Y[:, None, None], RNG.normal(size=(24, 12, 29)), np.nan)
    with pytest.raises(ValueError, match=r"\(12, 29\) with NaN may be series or images"):
        small().fit(padded, Y)


@pytest.mark.parametrize("value", [-32768, 999, 9999])
def test_no_number_is_missing_unless_the_user_says_so(value):
    noise = RNG.normal(size=(48, 40))
    noise[1::2, 10:12] = value
    assert small().fit(noise[:24], Y).score(noise[24:], Y) == 1
    told = small(missing=value).fit(noise[:24], Y).predict_proba(noise)
    gappy = np.where(noise == value, np.nan, noise)
    np.testing.assert_array_equal(told, small().fit(gappy[:24], Y).predict_proba(gappy))


def test_far_values_keep_their_order_and_ruin_nothing():
    noise, y = RNG.normal(size=(340, 40)), np.r_[[0] * 300, [1, 2] * 20]
    noise[range(300, 340), RNG.integers(5, 35, 40)] = [40, 200] * 20
    for rows in (slice(320), slice(270, 320)):
        model = small(n_components=64, class_weight="balanced").fit(noise[rows], y[rows])
        assert model.score(noise[320:], y[320:]) == 1
    spoilt = np.where(RNG.random((24, 40)) < 0.03, -9999, X[..., 0])
    assert small().fit(spoilt[:16], Y[:16]).score(spoilt[16:], Y[16:]) == 1


def test_a_loud_sample_or_a_warm_day_is_judged_like_any_other():
    knock = np.hanning(12) * np.cos(1.5 * np.arange(12))
    sound = RNG.normal(0, 0.1, (24, 60))
    sound[1::2, 20:32] += knock
    series = np.dstack([sound, RNG.normal(20, 0.1, sound.shape)])
    model = small(n_components=48).fit(series, Y)
    loud = series[1].copy()
    loud[20:32, 0] += 66 * knock
    assert model.predict_proba([loud])[0, 1] > 0.9
    warm = model.predict_proba(series + np.array([0, 4]))
    assert np.median(warm[range(24), Y]) > 0.8


@pytest.mark.parametrize(
    ("dtype", "zero", "full"), [("u1", 128, 50), ("i2", 0, 9000), ("i4", 0, 5e8)]
)
def test_a_sound_is_the_same_as_a_file_and_as_scipys_array(tmp_path, printed, dtype, zero, full):
    sounds = [(zero + full * x[: 40 - n % 3, 0]).astype(dtype) for n, x in enumerate(X)]
    files = [tmp_path / f"own/{y}/{n}.wav" for n, y in enumerate(Y)]
    for file, sound in zip(files, sounds, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        wavfile.write(file, 8000, sound)
    of_files, of_counts = from_source(tmp_path / "own"), small().fit(sounds, Y)
    expected = of_files.predict_proba(sounds[:3])
    np.testing.assert_allclose(printed(of_files, *files[:3]), expected, atol=1e-4)
    with pytest.raises(SystemExit, match=r"0\.wav .* unknown bit depth.* `soundfile\.read`"):
        printed(of_counts, files[0], "--rate", 8000)
    for model in (of_files, of_counts):
        alone = np.vstack([model.predict_proba([sound]) for sound in sounds[:3]])
        np.testing.assert_allclose(model.predict_proba(sounds[:3]), alone)
        assert model.score(sounds, model.classes_[Y]) == 1
        loud = 20 * (sounds[0] - np.float32(zero)) / (1 if hasattr(model, "kind_") else full)
        np.testing.assert_allclose(
            model.predict_proba([*sounds, loud])[-1:], model.predict_proba([loud])
        )


@pytest.mark.parametrize("keys", [{}, {"kind": "series"}, {"id": "run", "time": "t"}])
def test_a_long_table_is_a_series_for_each_id(tmp_path, printed, keys):
    names = keys.get("id", "id"), keys.get("time", "time")
    index = pd.MultiIndex.from_product([range(24), STEPS], names=names)
    long = pd.DataFrame({"x": X[..., 0].ravel(), "label": Y.repeat(40)}, index)
    long.sort_index(level=1).to_csv(path := tmp_path / "long.csv")  # the series take turns
    data = load_path(path, 0.25, 0, label="label", **keys)
    rows = [int(name.removeprefix("id ")) for name in data.inputs]
    np.testing.assert_allclose(data.samples.samples[..., 0], X[rows, :, 0], atol=1e-6)
    assert data.y.tolist() == Y[rows].tolist()
    model = from_source(path, label="label", **keys)
    np.testing.assert_allclose(printed(model, path), model.predict_proba(X[..., 0]), atol=1e-4)
    long.assign(label=np.arange(960) // 50).to_csv(path)
    with pytest.raises(ValueError, match=r"row 52, column 'label': the label changes"):
        load_path(path, 0.25, 0, label="label", **keys)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"time": RNG.random(24)}, r"'time' is a time.*`ignore: \[time\]`"),
        ({"serial": range(100, 124)}, "'serial' is a time, or only rises"),
        ({"t": np.arange(24) % 12}, "`id: COLUMN`"),
        ({"id": np.arange(24) // 2}, "several rows have one id"),
    ],
)
def test_no_clock_becomes_a_feature(tmp_path, extra, cause):
    pd.DataFrame(X[:, 0]).add_prefix("f").assign(label=Y, **extra).to_csv(
        path := tmp_path / "t.csv"
    )
    with pytest.raises(ValueError, match=cause):
        load_path(path, 0.25, 0, label="label")
    assert load_path(path, 0.25, 0, label="label", ignore=[*extra]).schema.n_features == 6


@pytest.mark.parametrize("ids", [[f"s{n}" for n in range(24)], range(101, 125), range(24)])
def test_shuffled_ids_beside_samples_without_ids_are_not_matched_by_order(tmp_path, ids):
    np.save(tmp_path / "X.npy", X[..., 0])
    labels, keys = pd.DataFrame({"id": ids, "label": Y}), {"labels": str(tmp_path / "y.csv")}
    labels.to_csv(tmp_path / "y.csv", index=False)
    assert len(load_path(tmp_path / "X.npy", 0.25, 0, **keys).y) == 24
    labels.sample(frac=1, random_state=0).to_csv(tmp_path / "y.csv", index=False)
    with pytest.raises(ValueError, match="not in their order"):
        load_path(tmp_path / "X.npy", 0.25, 0, **keys)


@pytest.mark.parametrize("spelling", ["-1", "-1.0", "−1"])
def test_minus_one_is_no_class_however_it_is_spelled(spelling):
    y = np.where(np.arange(24) < 12, Y.astype(str), spelling)
    model = SDLClassifier(2, method="rec", rec_iter=2, semi_supervised=True).fit(X[..., 0], y)
    assert model.classes_.tolist() == ["0", "1"]


def test_one_sample_is_not_taken_for_many():
    model = small().fit([x[: 40 - n % 3, 0] for n, x in enumerate(X)], Y)
    with pytest.raises(ValueError, match=r"has 1 features.*in a list"):
        model.predict(X[0, :, :1])
    for x in (X[0, :, 0], X[0, :, :1], FRAMES[0][["a"]]):
        np.testing.assert_array_equal(model.evidence(x), model.evidence([x])[0], strict=True)


@pytest.mark.parametrize("other", ["passenger_train", "stress_test"])
def test_trains_are_classes(tmp_path, other):
    for n, x in enumerate(X[:8]):
        (folder := tmp_path / ["freight_train", other][n % 2]).mkdir(exist_ok=True)
        np.save(folder / f"{n}.npy", x[:, 0])
    assert load_path(tmp_path, 0.25, 0).class_names == ("freight_train", other)


def clocked(stamps):
    """Noise, beside a clock that gives the class away."""
    days = 1.7e9 + 86400 * Y
    return [pd.DataFrame({"ts": stamps(day), "x": RNG.normal(size=40)}) for day in days]


@pytest.mark.parametrize(
    "stamps",
    [
        lambda day: np.where(STEPS == 20, 0, day + STEPS),
        lambda day: np.where(STEPS // 4 == 5, -9999, day + STEPS),
        lambda day: np.where(STEPS % 2, np.nan, day + STEPS),
        lambda day: day,
    ],
    ids=["faulty", "marked", "sparse", "constant"],
)
def test_an_imperfect_clock_is_no_channel(stamps):
    with pytest.raises(ValueError, match=r"'ts'.*channels=\['x'\]"):
        small(missing=-9999).fit(clocked(stamps), Y)


def test_a_time_that_cannot_be_taken_out_is_refused():
    with pytest.raises(ValueError, match="An array has no column of times"):
        small(time=1, kind="series").fit(X, Y)
    with pytest.raises(ValueError, match="'ts' is a time, or only rises"):
        small().fit(pd.DataFrame(X[..., 0]).assign(ts=np.arange(24) // 2), Y)


def test_a_long_table_without_its_id_is_not_read_as_rows(tmp_path):
    rows = [f.assign(run=n, t=STEPS, label=Y[n]) for n, f in enumerate(FRAMES)]
    pd.concat(rows).to_csv(tmp_path / "long.csv", index=False)
    with pytest.raises(ValueError, match="`id: COLUMN`"):
        load_path(tmp_path / "long.csv", 0.25, 0, label="label", time="t", channels=["a"])


@pytest.mark.parametrize("spelling", ["{:03}", "{}.0", "s{}"])
def test_shuffled_ids_are_never_matched_by_order(tmp_path, spelling):
    order = RNG.permutation(24)
    table = pd.DataFrame(
        {"id": [spelling.format(n + 1) for n in order], "y0": Y[order] + X[:, 0, 1] / 9}
    )
    table.to_csv(tmp_path / "x.csv", index=False)
    pd.DataFrame({"n": np.arange(1, 25), "label": Y}).to_csv(tmp_path / "y.csv", index=False)
    source = (tmp_path / "x.csv", 0.25, 0)
    if spelling == "s{}":
        with pytest.raises(ValueError, match="these names are not the samples'"):
            load_path(*source, labels=str(tmp_path / "y.csv"))
    else:
        data = load_path(*source, labels=str(tmp_path / "y.csv"))
        np.testing.assert_array_equal(data.train.samples[:, 0].round(), data.y_train)


def test_a_current_named_id_is_a_channel():
    frames = [pd.DataFrame({"time": STEPS, "Id": x[:, 0], "Iq": x[:, 1]}) for x in X]
    assert small().fit(frames, Y).channel_names_.tolist() == ["Id", "Iq"]
    bare = small().fit(X[..., :2], Y)
    with pytest.raises(ValueError, match=r"'Id' has fractions.* `channels=\['Id', 'Iq'\]`"):
        bare.predict_proba(frames[0])
    np.testing.assert_array_equal(
        bare.predict_proba(frames[0], channels=["Id", "Iq"]), bare.predict_proba(X[:1, :, :2])
    )


def test_a_model_of_one_channel_takes_it_under_any_name_and_from_any_table():
    rows, x = pd.DataFrame(X[..., 0]).add_prefix("w"), X[0, :, 0]
    rows.index = pd.date_range("2024-01-01", periods=24, name="date")
    model = small().fit(rows, Y)
    for recording in (pd.DataFrame({"time": STEPS, "y": x}), pd.DataFrame({"x": x})):
        np.testing.assert_array_equal(model.predict_proba(recording), model.predict_proba([x]))
        pd.testing.assert_frame_equal(model.scan(recording, 5), model.scan(x, 5))
    pd.testing.assert_frame_equal(model.explain(rows.iloc[[0]]), model.explain(x))
    np.testing.assert_array_equal(
        model.predict_proba([pd.Series([pd.NA, *x])]), model.predict_proba([np.r_[np.nan, x]])
    )


def test_a_recording_of_too_many_channels_is_not_read_as_rows():
    model = small().fit([x[: 20 + n, 0] for n, x in enumerate(X)], Y)
    with pytest.raises(ValueError, match="has 10 channels"):
        model.predict(pd.DataFrame(X[:10, :, 0].T).assign(time=STEPS))


def test_frames_whose_columns_count_steps_are_arrays():
    turned = X[..., :2].swapaxes(1, 2)
    assert small().fit(list(map(pd.DataFrame, turned)), Y).schema_.shape == (40, 2)


def test_an_index_that_repeats_a_column_is_left_out(model):
    frame = FRAMES[0].assign(time=STEPS).set_index("time", drop=False)
    np.testing.assert_array_equal(model.predict_proba([frame]), model.predict_proba(X[:1]))


@pytest.mark.parametrize("separator", ",;\t")
def test_new_rows_under_names_take_any_separator(tmp_path, printed, separator):
    rows = pd.DataFrame(X[..., 0]).add_prefix("w")
    rows.to_csv(tmp_path / "new.csv", sep=separator, index=False)
    model = small().fit(rows, Y)
    np.testing.assert_allclose(
        printed(model, tmp_path / "new.csv"), model.predict_proba(rows), atol=1e-4
    )


@pytest.mark.parametrize("options", [{}, {"input_shape": (40,)}])
def test_equally_long_series_in_a_list_may_differ_in_type_or_be_masked(options):
    plain = X[..., 0].copy()
    plain[0], plain[1, 5] = plain[0].round(), np.nan
    mixed = [plain[0].astype(int), np.ma.array(X[1, :, 0], mask=STEPS == 5), *plain[2:]]
    found, expected = (small(**options).fit(own, Y) for own in (mixed, plain))
    assert found.input_shape_ == (40,) and not found.lengths_vary_
    np.testing.assert_allclose(found.predict_proba(plain), expected.predict_proba(plain))


def test_a_row_of_a_table_is_matched_by_name_as_the_table_is():
    table = pd.DataFrame(X[..., 0], columns=900 + 2 * STEPS)
    model, rows = small().fit(table, Y), [row[::-1] for _, row in table.iterrows()]
    np.testing.assert_allclose(model.predict_proba(rows), model.predict_proba(table), atol=1e-6)
    assert model.predict([pd.Series(X[1, :, 0], range(100, 140))]) == [1]  # a slice of a recording
    pd.testing.assert_frame_equal(model.explain(rows[0]), model.explain(X[0, :, 0]))
    with pytest.raises(ValueError, match=r"X\[1\] differs from the training data"):
        model.predict([rows[0], rows[1].rename(lambda nm: nm + 1)])


def test_a_model_without_a_rate_must_be_told_it_to_read_a_sound(tmp_path, printed):
    def tone(rate, label):
        return 0.5 * np.sin(2 * np.pi * [500, 1000][label] * np.arange(rate // 50) / rate)

    model = small().fit([tone(8000, y) + RNG.normal(0, 0.01, 160) for y in Y], Y)
    wavfile.write(path := tmp_path / "high.wav", 16000, tone(16000, 1).astype(np.float32))
    with pytest.raises(SystemExit, match=r"high\.wav is a sound.*--rate"):
        printed(model, path)
    assert printed(model, path, "--rate", 8000)[0, 1] > 0.8


def test_the_advice_of_a_refusal_settles_it(model, tmp_path, printed):
    stamped = FRAMES[0].set_index(pd.date_range("2020", periods=40, freq="s"))
    with pytest.raises(ValueError, match=r"out of order\. Give `time=False`"):
        model.scan(twice := pd.concat([stamped] * 2), 40)
    assert model.scan(twice, 40, time=False)["label"].tolist() == [0, 0]
    with pytest.raises(ValueError, match=r"Give one recording x as \[x\]"):
        model.predict(X[0])
    np.savetxt(path := tmp_path / "bare.csv", np.c_[STEPS, X[0]], delimiter=",")
    with pytest.raises(SystemExit, match="--time 1"):
        printed(model, path)
    np.testing.assert_allclose(printed(model, path, "--time", 1), model.predict_proba(X[:1]), 1e-3)
    aimed = [frame.rename(columns={"f": "target"}) for frame in FRAMES]
    with pytest.raises(ValueError, match="'e', 'target']` to keep it"):
        small().fit(aimed, Y)


def test_a_scan_names_its_columns_as_the_classes_print():
    model = small().fit(X[..., 0], Y.astype(float))
    assert model.scan(X[0, :, 0], 1).filter(like="p_").columns.tolist() == ["p_0.0", "p_1.0"]
