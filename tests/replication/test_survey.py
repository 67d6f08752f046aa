"""Drawing pairs of textures, and their traits."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from sdlrepro.learning.settings import Settings
from sdlrepro.replication.records import Cutting, Screening
from sdlrepro.replication.survey.experiment import draw_pairs, faint_share, gaussian_labels
from sdlrepro.replication.textures.album import bundled_image

NAMES = ["brick", "grass", "gravel", "camera"]
RULE = Screening(
    n_pairs=6,
    errors=(0, 100),
    settings=Settings(8, method="rec", model="bilinear", rec_iter=5, preprocess="center-normalize"),
    cutting=Cutting(6, 400, 200, 0.2, 200, 0, 0),
    seed=0,
)


def test_the_first_pairs_in_the_range_are_drawn_in_the_seeds_order():
    album = NAMES, None, []
    every = draw_pairs(*album, RULE)
    assert len({frozenset(pair.textures) for pair in every}) == 6
    errors = sorted(pair.error for pair in every)
    screened = draw_pairs(*album, replace(RULE, n_pairs=2, errors=(errors[1], errors[3])))
    inside = [pair for pair in every if errors[1] <= pair.error <= errors[3]]
    assert [pair for pair in screened if pair.is_drawn] == inside[:2] and screened[-1].is_drawn
    reseeded = draw_pairs(*album, replace(RULE, seed=1))
    assert [pair.textures for pair in reseeded] != [pair.textures for pair in every]
    with pytest.raises(ValueError, match="only 0 of the 6 pairs"):
        draw_pairs(*album, replace(RULE, errors=(99, 100)))


def test_the_right_halves_have_no_say(tmp_path):
    def drawn(right):
        for name in NAMES:
            image = np.uint8(255 * bundled_image(name)[:128, :128])
            image[:, 64:] = right(image[:, 64:])
            Image.fromarray(image).save(tmp_path / f"{name}.png")
        return draw_pairs(NAMES, None, [tmp_path / f"{name}.png" for name in NAMES], RULE)

    assert drawn(np.copy) == drawn(np.zeros_like)


@pytest.mark.parametrize(("axis", "share"), [(0, 0), (7, 100)])
def test_the_faint_share_tells_where_two_gaussians_differ(axis, share):
    y = np.arange(20000) % 2
    X = np.random.default_rng(0).normal(size=(len(y), 8)) * np.geomspace(10, 1, 8)
    X[y == 1, axis] *= 0.3 if axis else 3
    assert faint_share(X, y) == pytest.approx(share, abs=1)
    assert np.mean(gaussian_labels(X, y, X) == y) == pytest.approx(0.75, abs=0.02)
