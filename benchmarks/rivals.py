"""SRC, LC-KSVD and FDDL beside independent implementations: test accuracy, and CPU seconds.

Both sides get the same splits, unit signals, weights, atoms and rounds, and one thread. The peers
are `dictol` and, since that has no LC-KSVD, `lcksvd` (github.com/giussepi/LC-KSVD). If you lack
one, name the other methods with --only.
"""

import argparse
import io
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from benchmarks.common import dataset, require
from sdlrepro import FDDLClassifier, LCKSVDClassifier, SRCClassifier
from sdlrepro.benchmark.sources.readers import load_sklearn_digits
from sdlrepro.data.own import load_path
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.splits import subsample


class Split(NamedTuple):
    X: np.ndarray  # sorted by class, as dictol needs
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


Peer = Callable[[Any, Split], np.ndarray]  # from our fitted model to the peer's test labels


def mend_dictol() -> None:
    from dictol import optimize, utils

    utils.vec = np.ravel  # its own, which only flattens the labels here, fails under NumPy 2
    # Its step size is an eigenvalue from `eig`. A complex one would slow it down several times.
    optimize.LA = SimpleNamespace(norm=np.linalg.norm, eig=lambda A: [np.linalg.eigvalsh(A)])
    utils.max_eig = lambda A: np.linalg.eigvalsh(A)[-1]


def dictol_src(ours: SRCClassifier, split: Split) -> np.ndarray:
    from dictol.SRC import SRC

    mend_dictol()
    peer = SRC(ours.kappa_ / 2)  # its squared errors have a factor ½
    peer.fit(split.X.T, split.y + 1)
    return peer.predict(split.X_test.T) - 1


def dictol_fddl(ours: FDDLClassifier, split: Split) -> np.ndarray:
    from dictol.LRSDL import LRSDL

    mend_dictol()
    # Without shared atoms, its LRSDL is FDDL.
    peer = LRSDL(ours.kappa_ / 2, ours.lambda2_, k=ours.atoms_per_class, k0=0)
    peer.fit(split.X.T, split.y + 1, iterations=ours.max_iter)
    ratio = ours.objective_history_[-1] * len(split.X) / (2 * peer.loss())
    require(0.9 < ratio < 1.1, f"our FDDL's objective is {ratio:.2f} times the peer's")
    return peer.predict(split.X_test.T) - 1


def lcksvd(ours: LCKSVDClassifier, split: Split) -> np.ndarray:
    from lcksvd import dksvd

    dksvd.sp = np  # it calls NumPy's functions by names that SciPy no longer lends them
    peer = dksvd.DKSVD(
        sparsitythres=ours.n_nonzero_coefs,
        sqrt_alpha=ours.alpha_**0.5,
        sqrt_beta=ours.beta_**0.5,
        dictsize=len(ours.components_),
        iterations=ours.max_iter,
        iterations4ini=5,
    )
    H = np.eye(len(ours.classes_))[split.y].T
    D, A, W, Q = peer.initialization4LCKSVD(split.X.T, H)
    D, _, _, W = peer.labelconsistentksvd2(split.X.T, D, H, Q, A, W)
    return peer.classification(D, W, split.X_test.T)[0]


CONTESTS: dict[str, tuple[Any, Peer]] = {
    "SRC": (SRCClassifier(validate=False), dictol_src),
    "LC-KSVD": (LCKSVDClassifier(n_nonzero_coefs=5, validate=False), lcksvd),
    "FDDL": (FDDLClassifier(validate=False), dictol_fddl),
}


def draw(name: str, n_train: int, seed: int) -> Split:
    if name == "usps":
        data = dataset(name)
    else:
        data = (load_sklearn_digits if name == "digits" else load_path)(Path(name), 0.5, seed)
    rows = subsample(data.y_train, n_train, seed)
    rows = rows[np.argsort(data.y_train[rows], kind="stable")]
    X, X_test = (
        preprocess(part, "center-normalize", np.float64)
        for part in (data.X_train[rows], data.X_test)
    )
    return Split(X, data.y_train[rows], X_test, data.y_test)


def trial(label: Callable[[], np.ndarray], truth: np.ndarray) -> tuple[float, float]:
    start = time.process_time()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # the peers chatter
        labels = np.ravel(label())
    return 100 * float(np.mean(labels == truth)), time.process_time() - start


def contest(method: str, split: Split, seed: int, alone: bool) -> tuple[float, ...]:
    """Our accuracy and seconds to fit and predict, and then the peer's."""
    model, peer = clone(CONTESTS[method][0]), CONTESTS[method][1]
    if method != "SRC":  # the peers give each class as many atoms
        n_atoms = min(model.atoms_per_class, np.bincount(split.y).min())
        model.set_params(atoms_per_class=int(n_atoms), random_state=seed)
    if method == "LC-KSVD":  # and this one refuses codes that are longer than a class's dictionary
        model.set_params(n_nonzero_coefs=min(model.n_nonzero_coefs, model.atoms_per_class))
    model.fit(split.X[::2], split.y[::2]).predict(split.X[:1])  # loads the compiled coders
    ours = trial(lambda: model.fit(split.X, split.y).predict(split.X_test), split.y_test)
    np.random.seed(seed)  # noqa: NPY002 (the peers draw from the global generator)
    return *ours, *((np.nan, np.nan) if alone else trial(lambda: peer(model, split), split.y_test))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["digits", "usps"], help="or paths to your own")
    parser.add_argument("--only", nargs="+", choices=CONTESTS, default=list(CONTESTS))
    parser.add_argument("--max-train", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    given, rows = parser.parse_args(), []
    for method in given.only:
        if not given.alone:  # now, so that the import is not timed
            import_module("lcksvd.dksvd" if method == "LC-KSVD" else "dictol.LRSDL")
        for name in given.sets:
            splits = [draw(name, given.max_train, seed) for seed in range(given.seeds)]
            results = [contest(method, one, seed, given.alone) for seed, one in enumerate(splits)]
            rows.append((method, Path(name).stem, len(splits[0].X), *np.mean(results, axis=0)))
    table = pd.DataFrame(rows, columns=["method", "set", "n", "%", "s", "peer's %", "peer's s"])
    table["times as fast"] = table["peer's s"] / table["s"]
    print(table.to_markdown(index=False, floatfmt=".3f"))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        main()
