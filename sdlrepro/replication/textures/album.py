"""The images of a texture source, wherever they come from."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import numpy as np

from sdlrepro._base.files import write_npz
from sdlrepro.data.images import read_grey

# These ship inside scikit-image, and so need no download.
_PNGS = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel", "moon")
BUNDLED_IMAGES = {name: f"{name}.png" for name in _PNGS} | {"rocket": "rocket.jpg"}


def read_texture(
    names: Sequence[str], raw: str | None, files: Sequence[str], index: int
) -> np.ndarray:
    """Grey levels (height, width): from the user's `files`, the downloads in `raw`, or bundled."""
    if files or raw:
        return read_grey(files[index] if files else Path(raw or "", f"{names[index]}.gif"))
    return bundled_image(names[index])


def read_pair(names: list[str], raw: str | None, files: list[str], images: str) -> None:
    first, second = (read_texture(names, raw, files, index) for index in (0, 1))
    write_npz(images, {"first": first, "second": second, "names": names})


def bundled_image(name: str) -> np.ndarray:
    """One of `BUNDLED_IMAGES`, as float64 grey levels (height, width) in [0, 1]."""
    # Read the file itself: the functions of skimage.data download whatever is missing.
    with resources.as_file(resources.files("skimage") / "data" / BUNDLED_IMAGES[name]) as path:
        return read_grey(path)
