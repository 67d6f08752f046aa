"""A recording's time gives its order, its rate and its gaps, and is never a channel."""

import numpy as np
import pandas as pd
import pytest
from reading import read

from sdlrepro.data.conforming import conform
from sdlrepro.data.frames import collect
from sdlrepro.data.options import Arguments
from sdlrepro.data.own import load_path

RNG = np.random.default_rng(0)
X = RNG.integers(-99, 99, (8, 200)) / 4
STEPS, GAP = np.arange(200), np.arange(120, 130)


def source(root, frame_of, **keys):
    """Eight recordings in two classes, from the DataFrame that each gets."""
    for n, x in enumerate(X):
        (root / "ab"[n // 4]).mkdir(exist_ok=True)
        frame_of(n, x).to_csv(root / f"{'ab'[n // 4]}/{n}.csv", index=False)
    return load_path(root, 0.25, 0, **keys)


def in_order(data):
    return data.samples[np.argsort(data.inputs)].padded()


def dates(start, step, form):
    return pd.date_range(start, periods=200, freq=step).strftime(form)


SPELLINGS = {
    "digits": (dates("2024-01-01", "D", "%Y%m%d").astype(int), 86400),
    "digits with a time": (dates("2024-01-31 23:58", "s", "%Y%m%d%H%M%S").astype("i8"), 1),
    "a colon before milliseconds": (dates("2024-01-01", "250ms", "%H:%M:%S:%f").str[:12], 0.25),
    "as in file names": (dates("2024-03-05 23:59", "s", "%Y-%m-%d_%H-%M-%S"), 1),
    "month first": (dates("2023-01-13 09:00", "min", "%m/%d/%Y %H:%M").str.lstrip("0"), 60),
    "two-digit years": (dates("2023-01-12 22:00", "min", "%m/%d/%y %H:%M"), 60),
    "AM and PM": (dates("2023-01-13 11:00", "min", "%m/%d/%Y %I:%M:%S %p"), 60),
    "a.m. over midnight": (dates("2023-01-13 23:00", "min", "%I:%M %p").str.lower(), 60),
    "day first": (dates("2024-03-05 10:00", "s", "%d.%m.%Y %H:%M:%S"), 1),
    "day first over days": (dates("2024-03-05", "D", "%d/%m/%Y"), 86400),
    "names of months": (dates("2024-03-05", "h", "%d %b %Y %H:%M"), 3600),
    "summer time": (pd.date_range("2024-03-31", periods=200, freq="min", tz="CET"), 60),
    "durations": (pd.to_timedelta(STEPS * 20, "min"), 1200),
    "minutes and seconds": ([f"{n // 120}:{n / 2 % 60:04.1f}" for n in STEPS], 0.5),
    "epoch": (1.7e9 + STEPS / 50, 0.02),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("order", [1, -1])
def test_times_keep_their_order_their_rate_and_their_gap(tmp_path, spelling, order):
    times, period = SPELLINGS[spelling]

    def frame_of(_, x):
        return pd.DataFrame({"Time": times, "x": x}).drop(GAP)[::order]

    data, expected = source(tmp_path, frame_of), np.where(np.isin(STEPS, GAP), np.nan, X)
    np.testing.assert_array_equal(in_order(data)[..., 0], expected)
    assert data.schema.rate.value == pytest.approx(1 / period, rel=1e-4)
    for frame in (frame_of(0, X[0]), frame_of(0, X[0]).set_index("Time")):
        [x] = conform(collect([frame], Arguments(), data.schema), data.schema, Arguments()).samples
        np.testing.assert_array_equal(x[:, 0], expected[0])


@pytest.mark.parametrize("name", ["time", "when"])
def test_a_recording_may_begin_with_a_gap(tmp_path, name):
    times = dates("2024-03-25", "h", "%Y-%m-%d %H:%M")
    data = source(tmp_path, lambda _, x: pd.DataFrame({name: times, "x": np.r_[np.nan, x[1:]]}))
    np.testing.assert_array_equal(in_order(data)[..., 0], np.where(STEPS, X, np.nan))


def test_a_date_beside_a_time_of_day(tmp_path):
    day, clock = (dates("2024-03-25", "8h", form) for form in ("%d.%m.%Y", "%H:%M"))
    data = source(tmp_path, lambda _, x: pd.DataFrame({"Uhrzeit": clock, "Datum": day, "x": x}))
    assert data.schema.rate.value == pytest.approx(1 / (8 * 3600))
    np.testing.assert_array_equal(in_order(data)[..., 0], X)


CLOCKS = {
    "whole seconds": lambda n: np.floor(1.7e9 + 0.13 * n + STEPS / 50),
    "jitter": lambda n: (STEPS + RNG.uniform(-0.45, 0.45, 200)) / 50,
    "drift": lambda n: np.cumsum(RNG.uniform(0.5, 1.5, 200)) / 50,
    "bursts of 4": lambda n: STEPS // 4 * 0.08 + STEPS % 4 * 4e-4,
    "bursts of 25": lambda n: STEPS // 25 * 0.5 + STEPS % 25 * 1e-4,
    "rounded": lambda n: np.round((STEPS + n / 7) / 50 / 0.015) * 0.015,
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_rough_clock_gives_one_rate_and_no_gap(tmp_path, clock):
    data = source(tmp_path, lambda n, x: pd.DataFrame({"time": CLOCKS[clock](n), "x": x}))
    np.testing.assert_array_equal(in_order(data)[..., 0], X)
    assert data.schema.rate.value == pytest.approx(50, rel=0.03)
    pd.DataFrame({"time": 2 * CLOCKS[clock](0), "x": X[0]}).to_csv(new := tmp_path / "new.csv")
    with pytest.raises(ValueError, match=r"new\.csv has a sample rate of 2\d"):
        read(new, data.schema)


def test_a_gap_shows_between_bursts_and_a_stated_rate_makes_all_pauses_gaps(tmp_path):
    bursts = CLOCKS["bursts of 4"](0) + 2 * (STEPS >= 100)
    data = source(tmp_path, lambda _, x: pd.DataFrame({"time": bursts, "x": x}))
    assert np.flatnonzero(np.isnan(in_order(data)[0])).tolist() == [*range(100, 200)]
    cycles = STEPS // 25 * 4 + STEPS % 25 / 50
    data = source(tmp_path, lambda _, x: pd.DataFrame({"time": cycles, "x": x}), rate=50)
    assert data.schema.shape == (7 * 200 + 25, 1)


def test_a_day_and_a_month_that_could_be_swapped_need_a_key(tmp_path):
    def frame_of(_, x):
        return pd.DataFrame({"date": dates("2024-03-05", "30min", "%d/%m/%Y %H:%M"), "x": x})

    with pytest.raises(ValueError, match=r"could be swapped\. Give `dayfirst: true`"):
        source(tmp_path, frame_of)
    np.testing.assert_array_equal(in_order(source(tmp_path, frame_of, dayfirst=True))[..., 0], X)


def test_seventeen_digits_need_separators_or_a_unit(tmp_path):
    stamps = dates("2024-01-31 23:59", "500ms", "%Y%m%d%H%M%S%f").str[:17].astype("i8")
    with pytest.raises(ValueError, match=r"17 digits may be a date .* `time \(ns\)`"):
        source(tmp_path, lambda _, x: pd.DataFrame({"time": stamps, "x": x}))
    ticks = stamps[0] + STEPS * 10**7
    data = source(tmp_path, lambda _, x: pd.DataFrame({"time (ns)": ticks, "x": x}))
    assert data.schema.rate.value == pytest.approx(100)


def test_times_of_day_as_digits_are_refused(tmp_path):
    digits = dates("2024-01-01 09:58", "s", "%H%M%S").astype(int)
    with pytest.raises(ValueError, match="jump at each hundred"):
        source(tmp_path, lambda _, x: pd.DataFrame({"time": digits, "x": x}))


@pytest.mark.parametrize(
    ("name", "keys"), [("time", {}), ("", {}), ("ts", {"channels": "x"}), ("ts", {"ignore": "ts"})]
)
@pytest.mark.parametrize("times", [STEPS, dates("2024-01-01", "s", "%Y-%m-%d %H:%M:%S")])
def test_a_last_row_of_totals_is_refused(tmp_path, name, keys, times):
    def frame_of(_, x):
        return pd.DataFrame({name: [*times, "Total"], "x": [*x, 31044]})

    with pytest.raises(ValueError, match=r"0\.csv, row 202, .*no step"):
        source(tmp_path, frame_of, **keys)


@pytest.mark.parametrize(
    ("columns", "line", "keys", "channels"),
    [
        (["ts", "x"], "`time: ts`", {"time": "ts"}, ["x"]),
        (["x", "T"], r"`channels: \[x, T\]`", {"channels": ["x", "T"]}, ["x", "T"]),
        (["countdown", "x"], r"`channels: \[x\]`", {"channels": ["x"]}, ["x"]),
        (["time", "seconds_elapsed", "x"], r"`channels: \[x\]`", {"channels": "x"}, ["x"]),
        (["time", "x", "time_of_flight"], "", {}, ["x", "time_of_flight"]),
        (["time", "T"], "", {}, ["T"]),
    ],
)
def test_no_column_that_only_rises_or_falls_is_used_or_dropped_on_a_hunch(
    tmp_path, columns, line, keys, channels
):
    def frame_of(n, x):
        ts = 1.7e9 + 86400 * (n // 4) + (STEPS + RNG.normal(0, 0.1, 200)) / 50
        rising = {"ts": ts, "time": STEPS, "seconds_elapsed": STEPS / 50, "T": n + STEPS / 8}
        return pd.DataFrame(rising | {"countdown": -STEPS, "x": x, "time_of_flight": -x})[columns]

    if line:
        with pytest.raises(ValueError, match=f"only rises or only falls.*{line}"):
            source(tmp_path, frame_of)
    data = source(tmp_path, frame_of, **keys)
    expected = np.array([frame_of(n, x)[channels] for n, x in enumerate(X)])
    assert list(data.schema.channels) == channels
    np.testing.assert_array_equal(in_order(data), expected)
    np.testing.assert_array_equal(read(tmp_path, data.schema), expected.reshape(8, -1))


@pytest.mark.parametrize("times", [-STEPS, STEPS + 50 * (STEPS > 99)])
def test_a_new_file_may_call_its_time_otherwise(tmp_path, times):
    schema = source(tmp_path, lambda _, x: pd.DataFrame({"time": STEPS, "x": x})).schema
    pd.DataFrame({"t": STEPS, "x": X[0]}).to_csv(new := tmp_path / "new.csv", index=False)
    np.testing.assert_array_equal(read(new, schema), X[:1])
    pd.DataFrame({"t": times, "x": X[0]}).to_csv(new, index=False)
    with pytest.raises(ValueError, match=r"'t' falls or jumps.*Give `time: t`"):
        read(new, schema)
    np.testing.assert_array_equal(read(new, schema, ignore="t"), X[:1])


def test_one_recording_in_which_a_channel_happens_to_rise_is_ordinary(tmp_path):
    data = source(tmp_path, lambda n, x: pd.DataFrame({"x": x, "T": np.sort(x) if n == 0 else -x}))
    assert data.schema.channels == ("x", "T") and len(read(tmp_path, data.schema)) == 8


LABVIEW = (
    "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDecimal_Separator\t.\n"
    "***End_of_Header***\t\n\t\nChannels\t2\t\t\nSamples\t200\t200\t\n"
    "Date\t2020/01/01\t2020/01/01\t\nTime\t10:00:00.12\t10:00:00.12\t\nX0\t0.0E+0\t0.0E+0\t\n"
    "Delta_X\t0.02\t0.02\t\n***End_of_Header***\t\t\t\nX_Value\tA\tB\tComment\n"
)


@pytest.mark.parametrize(
    ("preamble", "separator", "keys"),
    [
        (LABVIEW, "\t", {"header": 14, "time": "X_Value"}),
        (LABVIEW, "\t", {"time": "X_Value"}),
        ("X,A,B,Start,Increment\nSequence,Volt,Volt,-6e-3,1e-5\n", ",", {"header": 1, "time": "X"}),
        ("Model,DPO4034\nRecord Length,200\n\nTIME,A,B\n(s),(V),(V)\n", ",", {}),
        ("a long preamble, with; marks\n" * 150 + "t;A;B\n", ";", {"header": 151, "time": "t"}),
    ],
    ids=["LabVIEW", "LabVIEW by its time", "units", "units by their time", "long"],
)
def test_a_loggers_preamble(tmp_path, preamble, separator, keys):
    for n, x in enumerate(X):
        (tmp_path / f"own/{n // 4}").mkdir(parents=True, exist_ok=True)
        rows = pd.DataFrame([STEPS / 50, x, -x]).T.to_csv(header=False, index=False, sep=separator)
        (tmp_path / f"own/{n // 4}/{n}.csv").write_text(preamble + rows)
    data, expected = load_path(tmp_path / "own", 0.25, 0, **keys), np.dstack([X, -X])
    assert data.schema.channels == ("A", "B")
    np.testing.assert_array_equal(in_order(data), expected)
    np.testing.assert_array_equal(read(tmp_path / "own", data.schema), expected.reshape(8, -1))
    pd.DataFrame({"B": -X[0], "A": X[0]}).to_csv(tmp_path / "clean.csv", index=False)
    np.testing.assert_array_equal(read(tmp_path / "clean.csv", data.schema), [expected[0].ravel()])


def test_two_rows_that_could_be_the_header_are_refused(tmp_path):
    def frame_of(_, x):
        return pd.DataFrame({"A": ["Volt", *x], "B": ["Volt", *-x]})

    with pytest.raises(ValueError, match="Give `header: 1`, or `header: 2`"):
        source(tmp_path, frame_of)
    np.testing.assert_array_equal(in_order(source(tmp_path, frame_of, header=1))[..., 0], X)


def test_a_short_year_may_come_first(tmp_path):
    times = dates("2024-03-05 23:00", "min", "%y-%m-%d %H:%M:%S")
    with pytest.raises(ValueError, match="could be swapped"):
        source(tmp_path, lambda _, x: pd.DataFrame({"time": times, "x": x}))
    np.testing.assert_array_equal(in_order(load_path(tmp_path, 0.25, 0, dayfirst=False))[..., 0], X)


def test_a_named_time_can_be_ignored_as_its_refusal_says(tmp_path):
    times = np.where(STEPS == 50, 0, STEPS)
    with pytest.raises(ValueError, match=r"`ignore: \[ts\]`"):
        source(tmp_path, lambda _, x: pd.DataFrame({"ts": times, "x": x}), time="ts")
    data = load_path(tmp_path, 0.25, 0, time="ts", ignore=["ts"])
    np.testing.assert_array_equal(in_order(data)[..., 0], X)


def test_a_gap_may_cross_a_hundred(tmp_path):
    times = np.r_[50:80, 120:150]
    data = source(tmp_path, lambda _, x: pd.DataFrame({"time": times, "x": x[:60]}))
    assert data.schema.shape == (100, 1)
