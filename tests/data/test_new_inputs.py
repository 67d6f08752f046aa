"""New files, read as a model's training data was."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from reading import read

from sdlrepro.data.own import load_path
from sdlrepro.data.scale import Scale
from sdlrepro.data.schema import Schema

SERIES = Schema(None, (4,))
COLOUR = Schema("image", (2, 2, 3), scale=Scale(0, 1), resizes=True)
ROWS = "1,5,2,7\n3,1,4,1\n"


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "A title,,,\n" + ROWS,
        "a,b,c,d\n" + ROWS,
        "400,402,404,406\n" + ROWS,
        ",0,1,2,3\n0,1,5,2,7\n1,3,1,4,1\n",
        "9,3,7,8,label\n1,5,2,7,x\n3,1,4,1,y\n",
    ],
)
def test_a_table_for_a_model_without_column_names(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert read(tmp_path / "t.csv", SERIES).tolist() == [[1, 5, 2, 7], [3, 1, 4, 1]]


@pytest.mark.parametrize("cell", ["", "NaN"])
def test_a_first_row_with_a_bad_cell_is_not_taken_for_a_header(tmp_path, cell):
    (tmp_path / "t.csv").write_text(ROWS.replace("5", cell))
    with pytest.raises(ValueError, match="row 1, column '2'"):
        read(tmp_path / "t.csv", SERIES)


def test_one_image_in_an_npz_is_one_sample_and_channels_must_come_last(tmp_path):
    np.savez(tmp_path / "a.npz", np.full((6, 5, 3), 51, np.uint8))
    np.testing.assert_allclose(read(tmp_path / "a.npz", COLOUR), np.full((1, 12), 0.2))
    np.savez(tmp_path / "a.npz", np.ones((2, 3, 8, 8)))
    with pytest.raises(ValueError, match="channels first"):
        read(tmp_path / "a.npz", COLOUR)


def test_a_blank_sheet_is_white_and_a_name_that_is_not_utf_8_is_spelled_out(tmp_path):
    for label in range(2):
        (tmp_path / str(label)).mkdir()
        for n in range(3):
            ink = (0, 0, 0, 0) if label + n == 0 else (9 * label, n, 0, 255)
            Image.new("RGBA", (2, 2), ink).save(tmp_path / f"{label}/caf\udce9{n}.png")
    data = load_path(tmp_path, 0.3, 0, colour=True)
    assert data.test.ids[0].startswith(r"0/caf\xe9")
    assert read(tmp_path / "0/caf\udce90.png", COLOUR).min() == 1


@pytest.mark.parametrize(
    "rows",
    [
        ["1,2,3,4", "2,4,6,8", "5,1,4,1"],
        ["5.1,3.5,1.4,0.2", "4.9,3,1.4,0.2"],
        ["0,1,2,3", "3,4,5,6"],
        ["1,2,3,4"],
    ],
)
def test_a_first_row_that_is_in_order_is_not_dropped(tmp_path, rows):
    (tmp_path / "t.csv").write_text("\n".join(rows))
    assert len(read(tmp_path / "t.csv", SERIES)) == len(rows)


@pytest.mark.parametrize(
    ("header", "cause"),
    [("2,3,4,5", "may be a header or a sample"), ("406,404,402,400", "falls from 406 to 400")],
)
def test_a_first_row_that_cannot_be_placed_is_refused(tmp_path, header, cause):
    (tmp_path / "t.csv").write_text(f"{header}\n{ROWS}")
    with pytest.raises(ValueError, match=cause):
        read(tmp_path / "t.csv", SERIES)


@pytest.mark.parametrize(
    "text",
    [
        "404,402,400\n3,5,1\n",
        "400.0,402.00,4.04e2\n1,5,3\n",
        "id;404,0;400,0;402,0\nx;3;1;5\n",
        "nm,intensity\n404,3\n402,5\n400,1\n",
        "1,5,3\n",
        "400\t1\n402\t5\n404\t3\n",
    ],
)
def test_wavelengths_are_found_by_their_value(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    schema = Schema(None, (3,), columns=("400", "402", "404"))
    assert read(tmp_path / "t.csv", schema).tolist() == [[1, 5, 3]]


def test_letter_case_counts_only_where_it_tells_columns_apart(tmp_path):
    (tmp_path / "t.csv").write_text("ASH,t,T\n1,2,3\n")
    schema = Schema(None, (3,), columns=("T", "t", "ash"))
    assert read(tmp_path / "t.csv", schema).tolist() == [[3, 2, 1]]


def test_row_numbers_are_not_taken_for_the_names_of_columns(tmp_path):
    X, path = np.random.default_rng(0).normal(size=(6, 4)), tmp_path / "t.csv"
    schema = Schema(None, (4,), columns=tuple("0123"))
    for bare in (False, True):
        pd.DataFrame(X).to_csv(path, header=not bare, index=not bare)
        np.testing.assert_allclose(read(path, schema), X, rtol=1e-6)
    pd.DataFrame(X[:, :3]).to_csv(path)
    with pytest.raises(ValueError, match=r"shape \(3,\), but the model takes rows of 4"):
        read(path, schema)


@pytest.mark.parametrize("length", [2, 3, 5])
def test_series_under_a_header_of_steps_may_have_any_length(tmp_path, length):
    X = np.random.default_rng(0).integers(9, size=(4, length))
    pd.DataFrame(X).add_prefix("t").iloc[:, ::-1].assign(id=7).to_csv(tmp_path / "t.csv")
    schema = Schema("series", (3, 1), columns=("t0", "t1", "t2"), lengths_vary=True)
    assert read(tmp_path / "t.csv", schema).tolist() == X.tolist()
