"""Write six small data sets to data/: three from scikit-learn and scikit-image, three made up."""

from pathlib import Path

import numpy as np
from skimage import data
from sklearn.datasets import load_digits
from sklearn.feature_extraction.image import extract_patches_2d

rng = np.random.default_rng(0)
steps, y = np.arange(64), np.arange(60) % 3


def keep(name: str, X: np.ndarray, y: np.ndarray, **more: np.ndarray) -> None:
    Path("data").mkdir(exist_ok=True)
    np.savez(f"data/{name}.npz", X=X, y=y, **more)  # type: ignore[arg-type]


digits = load_digits()
rows = np.flatnonzero(np.isin(digits.target, [3, 8, 9]))[:90]
keep("digits", digits.images[rows] + rng.normal(0, 4, (90, 8, 8)), digits.target[rows])
keep("faces", data.lfw_subset()[70:130, ::2, ::2], np.repeat(["face", "other"], 30))

textures = [data.brick(), data.grass(), data.gravel()]
patches = [
    extract_patches_2d(image, (10, 10), max_patches=20, random_state=0) for image in textures
]
keep("textures", np.concatenate(patches), np.repeat(["brick", "grass", "gravel"], 20))

tones = np.sin((0.4 + 0.05 * y[:, None]) * steps + rng.uniform(0, 7, (60, 1)))
keep("tones", tones + rng.normal(0, 0.7, (60, 64)), y)

bumps = np.exp(-(((steps - 26 - 5 * y[:, None]) / 6) ** 2))
keep("bumps", bumps + rng.normal(0, 0.6, (60, 64)), y)

# Each of 30 patients has three beats, which are far more alike than the beats of two patients.
patients = np.arange(30).repeat(3)
beats = np.sin(steps / (3 + 0.15 * (patients[:, None] % 2))) + rng.normal(0, 1, (30, 64))[patients]
keep("beats", beats + rng.normal(0, 0.1, (90, 64)), patients % 2, groups=patients)
