"""A survey of texture pairs: Table 2's experiment on many, drawn by a fixed rule."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import combinations

import numpy as np

from sdlrepro.benchmark.selection import validate
from sdlrepro.replication.specs import Cutting, Screening
from sdlrepro.replication.survey.records import Screened, SurveyedPair
from sdlrepro.replication.survey.traits import measure_traits
from sdlrepro.replication.textures.album import TextureAlbum
from sdlrepro.replication.textures.experiment import Searches, run_textures, training_sets
from sdlrepro.replication.textures.patches import TexturePatches, texture_patches

log = logging.getLogger(__name__)


def draw_pairs(album: TextureAlbum, rule: Screening) -> list[Screened]:
    """Go through all pairs in a random order, until enough have REC BL's error in the range.

    Only the left halves, which give training and validation patches, have a say.
    """
    pairs, screened = list(combinations(album.names, 2)), list[Screened]()
    (least, most), n_drawn = rule.errors, 0
    for index in np.random.default_rng(rule.seed).permutation(len(pairs)):
        patches = _cut(album, pairs[index], replace(rule.cutting, n_test=2))
        sets = training_sets(patches, rule.cutting.n_train, rule.settings.preprocess)
        error = round(validate(*sets, rule.settings, [{}], rule.seed)[0].error, 9)
        screened.append(Screened(pairs[index], error, least <= error <= most))
        n_drawn += screened[-1].is_drawn
        log.info("%s and %s: %d drawn of %d", *pairs[index], n_drawn, len(screened))
        if n_drawn == rule.n_pairs:
            return screened
    raise ValueError(
        f"only {n_drawn} of the {len(pairs)} pairs have a validation error of {least:g}% to "
        f"{most:g}%. Lower extensions.survey.n_pairs, or widen extensions.survey.errors."
    )


def survey_pair(
    album: TextureAlbum,
    pair: Screened,
    cutting: Cutting,
    searches: Mapping[int, Searches],
    seed: int,
) -> SurveyedPair:
    """Train and score one pair at each m of `searches`."""
    patches, name, runs = _cut(album, pair.textures, cutting), "/".join(pair.textures), []
    for m in sorted(searches):
        run, models = run_textures(name, patches, m, searches[m], seed)
        runs.append(run)
    return SurveyedPair(pair, measure_traits(patches, models["REC BL"]), runs)


def _cut(album: TextureAlbum, names: tuple[str, str], cutting: Cutting) -> TexturePatches:
    images = [album.read(album.names.index(name)) for name in names]
    return texture_patches(images, names, **asdict(cutting))
