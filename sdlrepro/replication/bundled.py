"""Textures and photographs that ship inside scikit-image, and so need no download."""

from importlib import resources

import numpy as np

from sdlrepro.data.images import read_grey

BUNDLED_IMAGES = {
    "astronaut": "astronaut.png",
    "brick": "brick.png",
    "camera": "camera.png",
    "chelsea": "chelsea.png",
    "coffee": "coffee.png",
    "coins": "coins.png",
    "grass": "grass.png",
    "gravel": "gravel.png",
    "moon": "moon.png",
    "rocket": "rocket.jpg",
}


def bundled_image(name: str) -> np.ndarray:
    """One of `BUNDLED_IMAGES`, as float64 grey levels (height, width) in [0, 1]."""
    if name not in BUNDLED_IMAGES:
        raise ValueError(
            f"'{name}' is not a bundled image; choose from {', '.join(BUNDLED_IMAGES)}"
        )
    # Read the file itself: the functions of skimage.data download whatever is missing.
    with resources.as_file(resources.files("skimage") / "data" / BUNDLED_IMAGES[name]) as path:
        return read_grey(path)
