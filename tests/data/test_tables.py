"""CSV and TSV files, as spreadsheets save them."""

import numpy as np
import pytest

from sdlrepro.data import tables
from sdlrepro.data.own import load_path

ROWS = [f"{n}.25,{'01' if n % 2 else 'NA'},-{n}" for n in range(8)]
CLEAN = "\n".join(["größe,kind,depth", *ROWS, ""])
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": "title\r\r" + CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "title": 'My table; with, marks\n"two\nlines",,\n\n' + CLEAN,
    "decimal commas": "sep=;\n" + SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("\n", '\n"').replace(".25", ',25"').removesuffix('"'),
    "spaces": CLEAN.replace(",", " , "),
    "true minus": CLEAN.replace("-", "−"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return load_path(tmp_path / "t.csv", 0.25, 0, **{"label": "kind"} | options)

    return read


def test_a_clean_table(read):
    data = read(CLEAN)
    assert (data.class_names, data.reading.columns) == (("01", "NA"), ("größe", "depth"))
    numbers = [int(name.removeprefix("row ")) - 2 for name in data.test_inputs]
    assert data.X_test.tolist() == [[n + 0.25, -n] for n in numbers]
    assert data.y_test.tolist() == [1 - n % 2 for n in numbers]


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_table_equals_the_clean_one(read, form):
    clean, saved = read(CLEAN), read(SAVED[form])
    assert saved.reading == clean.reading
    np.testing.assert_equal([saved.X_train, saved.y_train], [clean.X_train, clean.y_train])


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CLEAN.replace("3.25", ""), {}, "row 5, column 'größe': the cell is empty"),
        ("title\n\n" + CLEAN.replace("-3", "n/a"), {}, "row 7, column 'depth': 'n/a' is not a"),
        (CLEAN.replace("-3", "inf"), {}, "'inf' is not a finite"),
        (CLEAN.replace("01,-3", ",-3"), {}, "row 5, column 'kind': the label is missing"),
        (CLEAN.replace("3.25", "3,25"), {}, "fields in line 5.*decimal comma"),
        (SEMICOLONS.replace("3.25", "3,25"), {}, "comma in '3,25' is ambiguous"),
        (SEMICOLONS.replace("0.25", "1").replace(".25", ",250"), {}, "'1,250' is ambiguous"),
        (SEMICOLONS.replace("0.25", "985").replace(".25", ".250"), {}, "dot in '1.250' is ambig"),
        (CLEAN.replace("depth", "größe"), {}, "several columns are named 'größe'"),
        (CLEAN.replace("größe", ""), {}, "column 1 has no name"),
        (CLEAN, {"label": "Kind"}, "no column is named 'Kind'. Did you mean kind"),
        (CLEAN, {"label": None}, "give the source a `label`"),
        (CLEAN, {"encoding": "cp1252"}, "CSV UTF-8"),
        (CLEAN, {"encoding": "utf-16"}, "CSV UTF-8"),
        (CLEAN.partition("\n")[0], {}, "no rows"),
        ("", {}, "is empty"),
    ],
)
def test_a_fault_is_named_by_its_place(read, text, options, cause):
    with pytest.raises(ValueError, match=rf"t\.csv.*{cause}"):
        read(text, **options)


def test_columns_can_be_ignored_and_standardised(read):
    assert read(CLEAN.replace("größe", ""), ignore=[""]).reading.columns == ("depth",)
    raw, data = read(CLEAN), read(CLEAN, standardize=True)
    expected = (raw.X_test - raw.X_train.mean(axis=0)) / raw.X_train.std(axis=0)
    np.testing.assert_allclose(data.X_test, expected, rtol=1e-5)


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 50)
    with pytest.raises(ValueError, match="the limit is 50"):
        read(CLEAN)
