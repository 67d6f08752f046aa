"""New files, read as a model's training data was."""

import numpy as np
import pytest
from PIL import Image

from sdlrepro.data.inputs import read_inputs
from sdlrepro.data.own import load_path
from sdlrepro.data.reading import Reading

SERIES = Reading((4,), [0, 1])
COLOUR = Reading((2, 2, 3), [0, 1], white=1, resizes=True)
ROWS = "1,5,2,7\n3,1,4,1\n"


def read(path, reading):
    [batch] = read_inputs([path], reading)
    return batch.rows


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
    for label in "ab":
        (tmp_path / label).mkdir()
        for n in range(3):
            Image.new("RGBA", (2, 2)).save(tmp_path / label / f"caf\udce9{n}.png")
    data = load_path(tmp_path, 0.3, 0)
    assert data.test_inputs[0].startswith(r"a/caf\xe9") and data.X_train.min() == 1
