"""CSV and TSV files, as spreadsheets save them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import read as read_rows

from sdlrepro.data import sheets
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
    "R's row names": "größe kind depth\n"
    + "".join(f'"r{n}" {ROWS[n]}\n' for n in range(8)).replace(",", " "),
    "R's row numbers": "größe,kind,depth\n" + "".join(f"{n + 1},{ROWS[n]}\n" for n in range(8)),
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "a label in capitals": CLEAN.replace("kind", "Kind"),
    "a title with a number": "Sample size,8\n" + CLEAN,
    "a separator after each row": CLEAN.replace("\n", ",\n").replace("depth,", "depth"),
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
    assert (data.class_names, data.schema.columns) == (("01", "NA"), ("größe", "depth"))
    numbers = [int(name.removeprefix("row ")) - 2 for name in data.test.ids]
    assert data.X_test.tolist() == [[n + 0.25, -n] for n in numbers]
    assert data.y_test.tolist() == [1 - n % 2 for n in numbers]


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_table_equals_the_clean_one(read, form):
    clean, saved = read(CLEAN), read(SAVED[form])
    assert saved.schema.columns == clean.schema.columns and saved.class_names == clean.class_names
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
        (CLEAN, {"label": "kinds"}, "no column is named 'kinds'. Did you mean kind"),
        (CLEAN, {"label": None}, "give the source a `label`"),
        (CLEAN, {"encoding": "cp1252"}, "CSV UTF-8"),
        (CLEAN, {"encoding": "utf-16"}, "CSV UTF-8"),
        (CLEAN.partition("\n")[0], {}, "no rows"),
        ("", {}, "is empty"),
        (CLEAN.replace("-3", "1e99"), {}, "row 5 holds NaN, or another missing value"),
        (CLEAN.replace("-3", "NaN"), {}, "'NaN' is not a finite.*`kind: series`"),
        (CLEAN.replace(",-3", ',"-3'), {}, "row 5: a quotation mark is not closed"),
        (CLEAN.replace(".25", ",25"), {}, "fields in line 2.*decimal comma"),
        (ROWS[0] + "\n" + CLEAN, {}, "row 1 holds data"),
        ("\n".join(ROWS), {"label": "NA"}, "row 1 holds data"),
        ("\n".join(ROWS), {"label": 4}, "has no column 4"),
        (SEMICOLONS.replace("3.25", "3,250"), {}, "'3,250' is ambiguous"),
        (CLEAN.replace("NA", "1"), {}, "'01' and '1' are the same number"),
    ],
)
def test_a_fault_is_named_by_its_place(read, text, options, cause):
    with pytest.raises(ValueError, match=rf"t\.csv.*{cause}"):
        read(text, **options)


def test_columns_can_be_ignored_and_standardised(read):
    assert read(CLEAN.replace("größe", ""), ignore=[""]).schema.columns == ("depth",)
    raw, data = read(CLEAN), read(CLEAN, standardize=True)
    expected = (raw.X_test - raw.X_train.mean(axis=0)) / raw.X_train.std(axis=0)
    np.testing.assert_allclose(data.X_test, expected, rtol=1e-5)


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_TABLE_BYTES", 50)
    with pytest.raises(ValueError, match="the limit is 50"):
        read(CLEAN)


def everything(data):
    """Each row's class and features, sorted."""
    names = np.array(data.class_names)[np.r_[data.y_train, data.y_test]].tolist()
    return sorted(zip(names, np.r_[data.X_train, data.X_test].tolist(), strict=True))


@pytest.mark.slow
@given(
    st.integers(0, 2**32 - 1),
    st.integers(1, 12),
    st.sampled_from([",", ";", "\t", " "]),
    st.sampled_from([["1", "2"], ["0", "7"], ["cat", "dog"]]),
    st.sampled_from([0, 1, -1]),
    st.sampled_from([1, 4]),
)
def test_a_table_without_a_header_loses_no_row(
    tmp_path_factory, seed, n_features, separator, classes, label, denominator
):
    n_features += separator == " "  # "cat 1" is one cell
    X = np.random.default_rng(seed).integers(-99, 99, (12, n_features)) / denominator
    labels = classes[::-1] * 6
    rows = [[name, *(f"{x:g}" for x in row)] for name, row in zip(labels, X, strict=True)]
    path = tmp_path_factory.mktemp("t") / "t.txt"
    path.write_text("\n".join(separator.join(row[:: label or 1]) for row in rows))
    expected = sorted(zip(labels, X[:, :: label or 1].tolist(), strict=True))
    assert everything(load_path(path, 0.25, 0, label=label)) == expected


@pytest.mark.parametrize("header", ["0,1,2", "2,0,1"])
def test_a_name_comes_before_a_number(read, header):
    rows = "".join(f"{n}.5,{n % 2},{-n}\n" for n in range(8))
    text = f"{header},note\n" + rows.replace("\n", ",1\n")
    name = header[2]
    assert read(text, label=name, ignore="note").class_names == ("0", "1")


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (['"1,460.4"', "5.13", '"2,500"'], ","),
        (["1.460,4", "5,13", "2.500"], ";"),
        (["1 460,4", "5,13", "2\u00a0500"], ";"),
        (["1'460.4", "5.13", "2'500"], "\t"),
    ],
)
def test_thousands_marks(read, cells, separator):
    rows = [["a", "kind", "b"], *([cells[n % 3], "xy"[n % 2], str(n)] for n in range(8))]
    data = read("\n".join(map(separator.join, rows)))
    assert sorted(set(data.X_train[:, 0])) == pytest.approx([5.13, 1460.4, 2500])


def test_a_small_number_with_many_zeros(read):
    data = read(CLEAN.replace("0.25", "0.000000000000000012"))
    assert np.r_[data.X_train, data.X_test][:, 0].min() == pytest.approx(1.2e-17, abs=0)


def test_one_number_is_one_class(read):
    spellings = ["1", "2", "1.0", "2.00", "1.0000000e+00", "2", "+1", "2.0"]
    data = read("x,kind\n" + "".join(f"{n},{label}\n" for n, label in enumerate(spellings)))
    assert data.class_names == ("1", "2")


def test_true_is_one_class_however_a_program_writes_it(read):
    labels = ["True", "False", "TRUE", "FALSE"] * 2
    data = read("x,kind\n" + "".join(f"{n},{label}\n" for n, label in enumerate(labels)))
    assert data.class_names == ("FALSE", "TRUE")


X = np.random.default_rng(0).integers(99, size=(8, 10))
IDS, KINDS, AXIS = [f"s{n}" for n in range(8)], list("aabbabab"), range(400, 420, 2)
SPECTRA = pd.DataFrame(X, IDS, AXIS)
LABELS = pd.DataFrame({"sample": IDS, "kind": KINDS})
SHUFFLED = LABELS[::-1].to_csv(index=False)


@pytest.mark.parametrize(
    ("text", "labels", "options"),
    [
        (SPECTRA.T.to_csv(index_label="nm"), SHUFFLED, {"samples": "columns"}),
        ("Spectra\n" + SPECTRA.T.to_csv(), "\n".join(KINDS), {"samples": "columns"}),
        (SPECTRA.T.to_csv(header=False), ",".join(KINDS), {"samples": "columns"}),
        (SPECTRA.T.to_csv(header=False, index=False), "\n".join(KINDS), {"samples": "columns"}),
        (SPECTRA.T.to_csv(header=KINDS, index_label="nm"), "", {"samples": "columns", "label": 1}),
        (SPECTRA.assign(kind=KINDS).T.to_csv(), "", {"samples": "columns", "label": "kind"}),
        (SPECTRA.to_csv(index_label="id"), SHUFFLED, {"ignore": "id", "label": "kind"}),
        (SPECTRA.to_csv(index=False), "variety\n" + "\n".join(KINDS), {}),
        (SPECTRA.to_csv(index=False, header=False), LABELS.kind.to_csv(), {}),
    ],
)
def test_spectra_in_columns_and_labels_in_a_second_file(read, tmp_path, text, labels, options):
    (tmp_path / "y.csv").write_text(labels)
    listed = {"labels": str(tmp_path / "y.csv")} if labels else {}
    data = read(text, **{"label": None} | listed | options)
    assert everything(data) == sorted(zip(KINDS, X.tolist(), strict=True))
    found = read_rows(tmp_path / "t.csv", data.schema)
    assert found.tolist() == X.tolist()


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("\n".join(KINDS[1:]), "has 7 labels, for 8 samples"),
        ("\n".join([*KINDS, "a"]), "has 9 labels, for 8 samples"),
        (SHUFFLED.replace("s3", "s9"), "no label for sample number 4"),
        (SHUFFLED + "s0,b\n", "gives s0 two labels"),
        (SHUFFLED.replace("\ns", "\nt"), "these names are not the samples'"),
    ],
)
def test_labels_that_do_not_match_are_refused(read, tmp_path, labels, cause):
    (tmp_path / "y.csv").write_text(labels)
    with pytest.raises(ValueError, match=cause):
        read(SPECTRA.to_csv(), ignore=[""], labels=str(tmp_path / "y.csv"))


def test_a_column_that_names_the_samples_in_both_files_is_no_feature(read, tmp_path):
    numbers = range(101, 109)
    LABELS.assign(sample=numbers)[::-1].to_csv(labels := str(tmp_path / "y.csv"), index=False)
    text = SPECTRA.assign(sample=numbers).to_csv(index=False)
    with pytest.raises(ValueError, match=r"'sample' is in .*y\.csv too"):
        read(text, labels=labels)
    data = read(text, labels=labels, ignore="sample")
    assert everything(data) == sorted(zip(KINDS, X.tolist(), strict=True))


def test_a_training_and_a_test_table_are_matched_by_their_names(tmp_path):
    frame = SPECTRA.assign(kind=KINDS)
    frame[:5].to_csv(tmp_path / "train.csv", index=False)
    frame[5:].iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False)
    assert load_path(tmp_path, 0.25, 0, label="kind").X_test.tolist() == X[5:].tolist()
    frame[5:].assign(more=1).to_csv(tmp_path / "test.csv", index=False)
    with pytest.raises(ValueError, match=r"test\.csv differs .* also has 'more'"):
        load_path(tmp_path, 0.25, 0, label="kind")


def test_a_column_named_groups_needs_no_key(read):
    text = SPECTRA.assign(kind=KINDS, Groups=np.arange(8) // 2).to_csv(index=False)
    found, told = read(text), read(text, groups="Groups")
    assert found.X_train.shape[1] == 10 and everything(found) == everything(told)
    assert found.inputs.tolist() == told.inputs.tolist()
