"""Whether the places that `explain` names matter more than others, on one thread.

A set is mnist, fashion-mnist, usps, a folder NAME of the UCR archive, or an .npz with X and y. A
quarter of its training samples are held out. In each, the best matches are painted over with their
surroundings, until a tenth of it is. Boxes of the same sizes, which cover as much at random
places, are the control.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from threadpoolctl import threadpool_limits

from benchmarks.few_labels import read
from sdlrepro import ShiftInvariantClassifier
from sdlrepro.data.splits import stratified_order

SHARE = 0.1


def painted_over(x: np.ndarray, is_hidden: np.ndarray) -> np.ndarray:
    """A series gets a straight line, and an image its nearest pixels, blurred."""
    if is_hidden.all():
        return np.full_like(x, x.mean())
    if x.ndim == 1:
        return np.interp(np.arange(len(x)), np.flatnonzero(~is_hidden), x[~is_hidden])
    nearest = ndimage.distance_transform_edt(is_hidden, return_distances=False, return_indices=True)
    return np.where(is_hidden, ndimage.gaussian_filter(x[*nearest], 1), x)


def covered(
    shape: tuple[int, ...], corners: np.ndarray, sides: np.ndarray, share: float
) -> np.ndarray:
    """A mask of as many of the boxes (n, n_axes) as cover this share."""
    mask = np.zeros(shape, dtype=bool)
    for corner, side in zip(corners, sides, strict=True):
        if mask.mean() < share:
            mask[*map(slice, corner, corner + side)] = True
    return mask


def measure(name: str, n_train: int, n_explained: int, only: str | None) -> pd.DataFrame:
    """The share that is hidden, the fall in the decision's log-odds, and whether it changed."""
    X, y = map(np.load(name).get, "Xy") if name.endswith(".npz") else read(name)
    order, rng = stratified_order(y, 0), np.random.default_rng(0)
    held, train = np.split(order, [len(order) // 4])
    model = ShiftInvariantClassifier(random_state=0).fit(X[train[:n_train]], y[train[:n_train]])
    rows, held = [], held[y[held].astype(str) == only] if only else held
    for x in X[held[:n_explained]].astype(float):
        ends = ["start", "stop"] if x.ndim == 1 else ["top", "left", "bottom", "right"]
        corners, stops = np.hsplit(model.explain(x)[ends].to_numpy(int), 2)
        named = covered(x.shape, corners, stops - corners, SHARE)
        sides = np.tile(stops - corners, (20, 1))
        control = covered(x.shape, rng.integers(x.shape - sides + 1), sides, named.mean())
        before, *after = model.predict_proba([x, painted_over(x, named), painted_over(x, control)])
        label = before.argmax()
        for places, mask, p in zip(("named", "random"), (named, control), after, strict=True):
            odds = [own[label] / np.delete(own, label).sum() for own in (before, p)]
            changes = mask.mean(), np.log(odds[0] / odds[1]), p.argmax() != label
            rows.append([Path(name).stem, places, *changes])
    return pd.DataFrame(rows, columns=["set", "places", "hidden", "fall", "changed"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--train", type=int, default=1000, help="the most samples to fit on")
    parser.add_argument("--explained", type=int, default=100, help="the most samples to explain")
    parser.add_argument("--only", metavar="CLASS", help="explain only the samples of this class")
    asked = parser.parse_args()
    results = pd.concat(
        measure(name, asked.train, asked.explained, asked.only) for name in asked.sets
    )
    print(results.groupby(["set", "places"]).mean().round(2).unstack().to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
