"""Series and recordings give the same samples, whatever files they come in."""

import numpy as np
import pandas as pd
import pytest
from reading import flat, read
from scipy.io import wavfile

from sdlrepro.data.folders import image_files
from sdlrepro.data.labelled import census
from sdlrepro.data.own import load_path

RNG = np.random.default_rng(0)
X = RNG.integers(-100, 100, (8, 40, 3)) / 128
LABELS = list("aaaabbbb")
RAGGED = [x[: 40 - 2 * n] for n, x in enumerate(X)]


def table(x, **columns):
    return pd.DataFrame(columns | dict(zip("xyz", x.T, strict=False)))


def times(x, rate=100):
    return np.arange(len(x)) / rate


WRITERS = {
    "plain.csv": lambda path, x: np.savetxt(path, x, delimiter=","),
    "spaces.txt": lambda path, x: np.savetxt(path, x),
    "named.csv": lambda path, x: table(x).to_csv(path, index=False),
    "indexed.csv": lambda path, x: table(x, time=times(x)).to_csv(path),
    "german.csv": lambda path, x: table(x).to_csv(path, sep=";", decimal=",", index=False),
    "timed.tsv": lambda path, x: np.savetxt(path, np.c_[times(x), x], delimiter="\t"),
    "falling.csv": lambda path, x: table(x, nm=400 + times(x))[::-1].to_csv(path, index=False),
    "dated.csv": lambda path, x: table(x, when=pd.to_datetime(times(x), unit="s")).to_csv(
        path, index=False
    ),
    "titled.csv": lambda path, x: path.write_text(
        "Logger 7\nSample rate,100\n\n" + table(x, **{"Time (s)": times(x)}).to_csv(index=False)
    ),
    "units.csv": lambda path, x: path.write_text(
        table(x, time=times(x)).to_csv(index=False).replace("\n", "\ns" + ",V" * len(x.T) + "\n", 1)
    ),
    "commented.txt": lambda path, x: np.savetxt(path, x, header=" ".join(table(x))),
    "clocked.csv": lambda path, x: table(
        x, time=[f"23:59:{59.9 + t:.2f}" if t < 0.1 else f"0:00:{t - 0.1:05.2f}" for t in times(x)]
    ).to_csv(path, index=False),
    "uneven.csv": lambda path, x: table(x, elapsed=times(x) + np.arange(len(x)) % 2 / 5e3).to_csv(
        path, index=False
    ),
    "twice.csv": lambda path, x: table(x, **{"Unnamed: 0": range(len(x))}).to_csv(path),
    "last.npy": np.save,
    "first.npy": lambda path, x: np.save(path, x.T),
    "float.wav": lambda path, x: wavfile.write(path, 100, x.astype("f4")),
    "8.wav": lambda path, x: wavfile.write(path, 100, (128 * x + 128).astype("u1")),
    "16.WAV": lambda path, x: wavfile.write(path, 100, (2**15 * x).astype("i2")),
    "32.wav": lambda path, x: wavfile.write(path, 100, (2**31 * x).astype("i4")),
}
TIMES = {"timed.tsv": 1, "falling.csv": "nm", "uneven.csv": "elapsed"}  # these need the key


def folder(root, form, series=RAGGED):
    for n, (label, x) in enumerate(zip(LABELS, series, strict=True)):
        (root / label).mkdir(parents=True, exist_ok=True)
        WRITERS[form](root / label / f"{n}-{form}", x)
    return root


def rows_of(series):
    width = max(x.size for x in series)
    return np.array([np.r_[x.ravel(), [np.nan] * (width - x.size)] for x in series])


def assert_holds(data, series):
    labels = np.array(data.class_names)[np.r_[data.y_train, data.y_test]]
    rows, expected = flat(data.samples), rows_of(series)
    order, wanted = (np.argsort(np.nansum(R * np.arange(R.shape[1]), 1)) for R in (rows, expected))
    np.testing.assert_array_equal(rows[order], expected[wanted])
    assert labels[order].tolist() == [LABELS[n] for n in wanted]


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("n_channels", [1, 3])
@pytest.mark.parametrize("series", [X, RAGGED], ids=["equal", "unequal"])
def test_a_folder_of_recordings(tmp_path, form, n_channels, series):
    series = [x[:, :n_channels] for x in series]
    keys = {"time": TIMES[form]} if form in TIMES else {}
    data = load_path(folder(tmp_path / "own", form, series), 0.25, 0, **keys)
    assert data.schema.input_shape == ((1, 40, 3) if n_channels == 3 else (40,))
    assert data.image_shape is None and len(image_files(tmp_path / "own")) == 8
    assert_holds(data, series)
    other = load_path(folder(tmp_path / "other", "indexed.csv", series), 0.25, 0)
    np.testing.assert_array_equal(read(tmp_path / "own", data.schema), rows_of(series))
    np.testing.assert_array_equal(read(tmp_path / "own", other.schema, **keys), rows_of(series))


def test_the_run_says_how_it_read_recordings(tmp_path):
    said = census(load_path(folder(tmp_path, "indexed.csv"), 0.25, 0))
    assert "series of 26 to 40 steps in 3 channels (x, y, z) at a rate of 100, in 2" in said


@pytest.mark.parametrize("name", ["T", "T_in", "T (°C)", "frequency", "step", "rise_time"])
@pytest.mark.parametrize("has_time", [False, True])
def test_a_channel_may_be_named_like_an_axis(tmp_path, name, has_time):
    folder(tmp_path, "named.csv")
    for file in tmp_path.glob("*/*"):
        frame = pd.read_csv(file).rename(columns={"x": name})
        if has_time:
            frame.insert(0, "time", times(frame))
        frame.to_csv(file, index=False)
    assert_holds(load_path(tmp_path, 0.25, 0), RAGGED)


@pytest.mark.parametrize(("n_channels", "index"), [(1, False), (1, True), (3, False)])
def test_the_numbers_that_pandas_gives_to_columns_are_no_step(tmp_path, n_channels, index):
    series = [x[:, :n_channels] + 300 * (n_channels == 1) for x in X]
    for file, x in zip(sorted(folder(tmp_path, "named.csv").glob("*/*")), series, strict=True):
        pd.DataFrame(x).to_csv(file, index=index)
    assert_holds(load_path(tmp_path, 0.25, 0), series)


@pytest.mark.parametrize(
    ("text", "values"), [("x\n1\n\n3\n4\n", [1, np.nan, 3, 4]), ("x\n\n1\n\n3\n\n", [1, 3])]
)
def test_an_empty_line_in_one_column_is_a_gap(tmp_path, text, values):
    schema = load_path(folder(tmp_path / "own", "named.csv", X[..., :1]), 0.25, 0).schema
    (tmp_path / "new.csv").write_text(text)
    np.testing.assert_array_equal(read(tmp_path / "new.csv", schema), [values])


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda p: table(X[0], label=1).to_csv(p, index=False), "'label' would be taken for a"),
        (lambda p: np.savetxt(p, X[0].T, delimiter=","), "3 rows of 40 values"),
    ],
)
def test_what_is_no_channel_is_refused(tmp_path, write, cause):
    write(folder(tmp_path, "named.csv") / "a/0-named.csv")
    with pytest.raises(ValueError, match=cause):
        load_path(tmp_path, 0.25, 0)


def test_a_folder_of_data_sets_is_not_one_of_classes(tmp_path):
    for name in ("Beef", "Wine"):
        (tmp_path / name).mkdir()
        for side in ("TRAIN", "TEST"):
            np.savetxt(tmp_path / name / f"{name}_{side}.tsv", RNG.random((20, 4)), delimiter="\t")
    with pytest.raises(ValueError, match="holds data sets, and not classes"):
        load_path(tmp_path, 0.25, 0)


def test_channels_are_found_by_name_and_missing_steps_are_gaps(tmp_path):
    x = X[0].copy()
    x[5, 1] = x[10:14] = np.nan
    folder(tmp_path, "indexed.csv")
    odd = table(x, time=times(x)).drop(range(10, 14))[["time", "z", "x", "y"]]
    odd.rename(columns=str.upper).to_csv(tmp_path / "a/0-indexed.csv", index=False)
    data = load_path(tmp_path, 0.25, 0)
    assert_holds(data, [x, *RAGGED[1:]])
    assert "with 13 values missing" in census(data)
    table(x).to_csv(tmp_path / "new.csv", index=False)
    for path in ("new.csv", "a/0-indexed.csv"):
        np.testing.assert_array_equal(read(tmp_path / path, data.schema), [x.ravel()])


@pytest.mark.parametrize(
    ("form", "write", "cause"),
    [
        ("float.wav", lambda p: wavfile.write(p, 100, X[0, :, :2]), "channels"),
        ("indexed.csv", lambda p: table(X[0], time=times(X[0], 50)).to_csv(p), "sample rate of 50"),
        ("named.csv", lambda p: table(X[0, :, :2]).to_csv(p, index=False), "is named 'z'"),
        ("named.csv", lambda p: table(X[0]).add_prefix("g").to_csv(p), "is named 'x'"),
        ("last.npy", lambda p: np.save(p, X[0, :, :2]), "channels"),
        ("last.npy", lambda p: np.save(p, np.nan * X[0]), "has no values"),
        ("last.npy", lambda p: p.write_bytes(p.read_bytes()[:200]), "cannot be read"),
        ("16.WAV", lambda p: p.write_bytes(p.read_bytes()[:104]), "cannot be read"),
        ("16.WAV", lambda p: p.write_bytes(p.read_bytes()[:30]), "cannot be read"),
        ("indexed.csv", lambda p: table(X[0], time=X[0, :, 0]).to_csv(p), "out of order"),
        ("indexed.csv", lambda p: p.write_text(p.read_text() + "9,end,1,2,3"), "'end' is not a"),
    ],
)
def test_a_recording_that_differs_is_refused_by_name(tmp_path, form, write, cause):
    schema = load_path(folder(tmp_path, form), 0.25, 0).schema
    write(tmp_path / f"a/0-{form}")
    with pytest.raises(ValueError, match=f"0-{form}.*{cause}"):
        load_path(tmp_path, 0.25, 0)
    with pytest.raises(ValueError, match=f"0-{form}.*{cause}"):
        read(tmp_path, schema)


@pytest.mark.parametrize("listed", ["{}.wav", "{}", r"C:\data\clips\{}.WAV"])
def test_recordings_in_one_folder_with_a_list_of_labels(tmp_path, listed):
    (tmp_path / "clips").mkdir()
    for n, x in enumerate(RAGGED):
        WRITERS["16.WAV"](tmp_path / f"clips/{n}.wav", x)
    lines = ["file,variety", *(f"{listed.format(n)},{LABELS[n]}" for n in reversed(range(8)))]
    (labels := tmp_path / "labels.csv").write_text("\n".join(lines))
    data = load_path(tmp_path, 0.25, 0, labels=str(labels))
    assert_holds(data, RAGGED)
    assert len(read(tmp_path, data.schema)) == 8
    labels.write_text("\n".join(lines[:-1]))
    with pytest.raises(ValueError, match=r"no label for 1 files: .*0\.wav"):
        load_path(tmp_path, 0.25, 0, labels=str(labels))


def write_archive(root, suffix, series):
    root.mkdir()
    (root / "README.md").write_text("")
    for part, rows in (("TRAIN", [0, 1, 4, 5]), ("TEST", [2, 3, 6, 7])):
        if suffix == ".ts":
            lines = ["# A set", "@problemName Set", "@classLabel true a b", "@data"]
            for n in rows:
                channels = (",".join(map(str, x)).replace("nan", "?") for x in series[n].T)
                lines.append(":".join([*channels, LABELS[n]]))
        else:
            cells = rows_of([series[n] for n in rows]).astype(str).tolist()
            lines = ["\t".join([LABELS[n], *row]) for n, row in zip(rows, cells, strict=True)]
        (root / f"Set_{part}{suffix}").write_text("\n".join(lines))
    return root


@pytest.mark.parametrize(("suffix", "n_channels"), [(".tsv", 1), (".ts", 1), (".ts", 3)])
@pytest.mark.parametrize("order", [1, -1])
def test_a_folder_of_the_archive(tmp_path, suffix, n_channels, order):
    series = [x[:, :n_channels].copy() for x in RAGGED[::order]]
    series[0][:2] = series[2][7] = np.nan
    root = write_archive(tmp_path / "Set", suffix, series)
    data = load_path(root, 0.25, 0)
    assert_holds(data, series)
    assert data.test.ids[0].startswith(f"Set_TEST{suffix} ") and len(data.y_test) == 4
    for path in (root, root / f"Set_TEST{suffix}"):
        np.testing.assert_array_equal(
            read(path, data.schema), rows_of([series[n] for n in (2, 3, 6, 7)])
        )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("@data", "@timeStamps true\n@data", "time stamps"),
        ("@classLabel true a b", "@targetLabel true", "regression"),
        ("@data", "", "line 5: there is no @data"),
        (":a\n", ":1,2:a\n", "line 6 has 3 channels"),
        (":a\n", ",x:a\n", "line 5: could not convert"),
    ],
)
def test_a_bad_ts_file(tmp_path, old, new, cause):
    path = write_archive(tmp_path / "Set", ".ts", X) / "Set_TRAIN.ts"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=cause):
        load_path(path.parent, 0.25, 0)


@pytest.mark.parametrize(
    ("sides", "options", "shape", "said"),
    [
        ((40, 3), {}, (1, 40, 3), "series of 40 steps in 3 channels"),
        ((3, 40), {}, (1, 40, 3), "series of 40 steps in 3 channels"),
        ((1, 40, 3), {"colour": True}, (1, 40, 3), "series"),
        ((1, 120), {}, (120,), "series of 120 steps,"),
        ((15, 8), {}, (15, 8), "images of 15×8 pixels"),
        ((6, 20), {"kind": "series"}, (1, 20, 6), "series"),
        ((40, 3), {"kind": "image"}, (40, 3), "images"),
        ((120,), {}, (120,), "rows of 120 values"),
    ],
)
def test_an_array_is_read_as_series_or_images(tmp_path, sides, options, shape, said):
    given = X.reshape(8, *sides)
    np.savez(tmp_path / "a.npz", X=given, y=LABELS)
    data = load_path(tmp_path / "a.npz", 0.25, 0, **options)
    assert data.schema.input_shape == shape and f"read as {said}" in census(data)
    expected = given.swapaxes(1, 2) if sides in [(3, 40), (6, 20)] else given
    assert_holds(data, expected)
    np.testing.assert_array_equal(read(tmp_path / "a.npz", data.schema), rows_of(expected))


def test_series_are_standardised_by_channel(tmp_path):
    np.save(tmp_path / "X.npy", rows_of(RAGGED).reshape(8, 40, 3) * [1, 1e3, 1e-3] + [0, 1e5, 0])
    np.save(tmp_path / "y.npy", LABELS)
    data = load_path(tmp_path / "X.npy", 0.25, 0, standardize=True, labels=str(tmp_path / "y.npy"))
    values = data.train.values
    np.testing.assert_allclose([np.nanmean(values, 0), np.nanstd(values, 0) - 1], 0, atol=1e-5)


def test_rows_of_a_table_may_be_series_with_gaps(tmp_path):
    lines = ["a,0.5", "a,0.25,,0.5,1", "b,3,,1", "b,NaN,,2,1,0", "a,1,,0", "b,2,,2"]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    data = load_path(tmp_path / "t.csv", 0.3, 0, label=1, kind="series")
    assert "4 training and 2 test samples, read as series of 1 to 5 steps with 6" in census(data)
    with pytest.raises(ValueError, match="the cell is empty"):
        load_path(tmp_path / "t.csv", 0.3, 0, label=1)


def test_other_classifiers_get_each_series_stretched_and_bridged(tmp_path):
    nan = np.nan
    rows = np.array([[0, 2, 4, nan, nan], [nan, 1, nan, 3, 7], [5, 1, 4, 1, 5]])
    np.savez(
        tmp_path / "a.npz", X_train=rows, y_train=[0, 1, 1], X_test=[[0, 4, *[nan] * 3]], y_test=[0]
    )
    data = load_path(tmp_path / "a.npz", 0.25, 0, kind="series")
    assert data.X_train.tolist() == [[0, 1, 2, 3, 4], [1, 1, 2, 3, 7], [5, 1, 4, 1, 5]]
    assert data.X_test.tolist() == [[0, 1, 2, 3, 4]]
