import numpy as np
import pytest
from reading import read
from scipy import io, sparse

from sdlrepro.data.own import load_path

X = np.random.default_rng(0).integers(9, size=(8, 6)) * 1.0
Y = np.arange(8) % 2 + 1
NAMED = {"variables": {"X": "fea", "y": "gnd"}}


def cells(items):
    array = np.empty(len(items), object)
    array[:] = list(items)
    return array


@pytest.fixture
def load(tmp_path):
    def load(stored, **options):
        io.savemat(tmp_path / "a.mat", stored, do_compression=True)
        return load_path(tmp_path / "a.mat", 0.25, 0, **options)

    return load


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"X": X, "Y": Y}, {}),
        ({"fea": X, "gnd": Y[:, None] * 1.0, "X": 0}, NAMED),
        ({"fea": X.T, "gnd": Y}, NAMED),
        ({"fea": sparse.csc_array(X.T), "gnd": np.eye(2)[:, Y - 1]}, NAMED),
        ({"fea": X.T.reshape(2, 3, 8), "gnd": cells(Y.astype(str))}, NAMED),
        ({"fea": cells(X), "gnd": Y.astype(str)}, NAMED),
        ({"db": {"x": X.T, "c": Y}}, {"variables": {"X": "db.x", "y": "db.c"}}),
    ],
)
def test_samples_and_labels_as_matlab_keeps_them(load, tmp_path, variables, options):
    data = load(variables, **options)
    rows = [int(name[2:-1]) for name in data.inputs]
    assert np.r_[data.X_train, data.X_test].tolist() == X[rows].tolist()
    assert (data.class_names, data.y_test.tolist()) == (("1", "2"), (Y[rows[6:]] - 1).tolist())
    io.savemat(tmp_path / "b.mat", {"other": X})
    np.savez(tmp_path / "c.npz", X)
    for name in ("a.mat", "b.mat", "c.npz"):
        found = read(tmp_path / name, data.schema)
        assert found.tolist() == X.tolist()


def test_a_split_with_groups_and_series_of_unequal_length(load):
    series = [x[: 3 + n % 4] for n, x in enumerate(X)]
    stored = {"a": cells(series[:4]), "b": Y[:4], "c": cells(series[4:]), "d": Y[4:]}
    roles = dict(zip(["X_train", "y_train", "X_test", "y_test"], "abcd", strict=True))
    data = load(stored | {"who": np.arange(8) // 2}, variables=roles, groups="who")
    assert [x[:, 0].tolist() for x in data.test.samples] == [x.tolist() for x in series[4:]]
    assert data.is_given_split and data.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("stored", "options", "cause"),
    [
        ({"fea": X, "gnd": Y}, {}, "found fea, gnd.*`variables"),
        ({"feat": X, "gnd": Y}, NAMED, "no array 'fea'. Did you mean feat"),
        ({"X": X[:6], "y": Y[:6]}, {}, "rows or the columns of X"),
        ({"X": X, "y": Y[:5]}, {}, "8 samples, but y has 5"),
        ({"X": X + 1j, "y": Y}, {}, "imaginary|real numbers"),
        ({"X": {"a": X}, "y": Y}, {}, "X is a struct"),
    ],
)
def test_a_fault_is_named(load, stored, options, cause):
    with pytest.raises(ValueError, match=rf"a\.mat.*({cause})"):
        load(stored, **options)


def test_other_files_are_refused(load, tmp_path):
    assert load({"X": X[:6], "y": Y[:6]}, samples="columns").X_test[0].tolist() in X[:6].T.tolist()
    path = tmp_path / "a.mat"
    whole = path.read_bytes()
    for content, cause in [(whole[:150], "cannot be read"), (whole[:124] + b"\0\2IM", "-v7")]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            load_path(path, 0.25, 0)
