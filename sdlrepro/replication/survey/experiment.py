"""A survey of texture pairs: Table 2's experiment on many, drawn by a fixed rule."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from sdlrepro.benchmark.dictionaries import validate
from sdlrepro.benchmark.records import Label
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.replication.records import (
    Cutting,
    Screened,
    Screening,
    Searches,
    SurveyedPair,
    Traits,
)
from sdlrepro.replication.textures.album import read_texture
from sdlrepro.replication.textures.experiment import run_textures, training_sets
from sdlrepro.replication.textures.patches import TexturePatches, texture_patches

log = logging.getLogger(__name__)

_RIDGE = 1e-4  # of the mean variance; centred patches have a direction with none
_STRONG_SHARE = 0.25  # of the principal axes; the others are faint


def draw_pairs(
    names: list[str], raw: str | None, files: list[str], screening: Screening
) -> list[Screened]:
    """Go through all pairs in a random order, until enough have REC BL's error in the range.

    Only the left halves, which give training and validation patches, have a say.
    """
    pairs, screened = list(combinations(names, 2)), list[Screened]()
    (least, most), n_drawn = screening.errors, 0
    for index in np.random.default_rng(screening.seed).permutation(len(pairs)):
        images = [read_texture(names, raw, files, names.index(name)) for name in pairs[index]]
        patches = texture_patches(images, pairs[index], replace(screening.cutting, n_test=2))
        sets = training_sets(patches, screening.cutting.n_train, screening.settings.preprocess)
        error = round(validate(*sets, screening.settings, [{}], screening.seed)[0].error, 9)
        screened.append(Screened(pairs[index], error, least <= error <= most))
        n_drawn += screened[-1].is_drawn
        log.info("%s and %s: %d drawn of %d", *pairs[index], n_drawn, len(screened))
        if n_drawn == screening.n_pairs:
            return screened
    raise ValueError(
        f"only {n_drawn} of the {len(pairs)} pairs have a validation error of {least:g}% to "
        f"{most:g}%. Lower extensions.survey.n_pairs, or widen extensions.survey.errors."
    )


def survey_pair(
    names: list[str],
    raw: str | None,
    files: list[str],
    screened: list[Screened],
    number: str,
    cutting: Cutting,
    searches: Mapping[int, Searches],
    seed: int,
) -> SurveyedPair:
    """Train and score one of the drawn pairs at each m of `searches`."""
    pair, runs = [pair for pair in screened if pair.is_drawn][int(number) - 1], []
    images = [read_texture(names, raw, files, names.index(name)) for name in pair.textures]
    patches = texture_patches(images, pair.textures, cutting)
    for m in sorted(searches):
        label = Label("/".join(pair.textures), "", "survey", f"m = {m}")
        run, models = run_textures(label, patches, m, searches[m], seed)
        runs.append(run)
    return SurveyedPair(pair, measure_traits(patches, models["REC BL"]), runs)


def measure_traits(patches: TexturePatches, rec: SDLClassifier) -> Traits:
    """From the training and validation patches, and the REC BL model that was trained on them."""
    X, X_val = (preprocess(X, rec.preprocess, np.float64) for X in (patches.X_train, patches.X_val))
    y, y_val = patches.y_train, patches.y_val
    error = 1 - rec.score(patches.X_val, y_val)

    def lead(other_error: float) -> float:
        return float(100 * (error - other_error) / error) if error else 0.0

    residuals = ((X_val - rec.transform(patches.X_val) @ rec.components_[0]) ** 2).sum(axis=1)
    first, second = residuals[y_val == 0], residuals[y_val == 1]
    spread = np.sqrt((first.var() + second.var()) / 2)
    return Traits(
        faint_share=faint_share(X, y),
        gaussian_lead=lead(np.mean(gaussian_labels(X, y, X_val) != y_val)),
        residual_gap=float(abs(first.mean() - second.mean()) / spread) if spread else 0.0,
        overfit=lead(1 - rec.score(patches.X_train, y)),
    )


def faint_share(X: np.ndarray, y: np.ndarray) -> float:
    """The percentage of two Gaussians' symmetric divergence that the strong axes do not show."""
    moments = _second_moments(X, y)
    axes = np.linalg.eigh(moments.sum(axis=0))[1][:, ::-1]

    def divergence(n_axes: int) -> float:
        first, second = axes[:, :n_axes].T @ moments @ axes[:, :n_axes]
        ratios = np.linalg.solve(first, second) + np.linalg.solve(second, first)
        return float(np.trace(ratios)) - 2 * n_axes

    whole, strong = divergence(len(axes)), divergence(max(round(_STRONG_SHARE * len(axes)), 1))
    return 100 * (1 - strong / whole) if whole > 0 else 0.0


def gaussian_labels(X: np.ndarray, y: np.ndarray, X_new: np.ndarray) -> np.ndarray:
    """The likelier of two Gaussians with mean zero. Like REC BL, it cannot tell x from −x."""
    costs = [
        np.vecdot(X_new @ np.linalg.inv(moment), X_new) + np.linalg.slogdet(moment)[1]
        for moment in _second_moments(X, y)
    ]
    return np.argmin(costs, axis=0)


def _second_moments(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(2, n_features, n_features)"""
    moments = np.stack([X[y == label].T @ X[y == label] / np.sum(y == label) for label in (0, 1)])
    return moments + _RIDGE * (np.mean(X**2) or 1) * np.eye(X.shape[1])
