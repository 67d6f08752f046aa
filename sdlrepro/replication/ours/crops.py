"""Textures as a labelled data set: which texture does a square come from?"""

import numpy as np

from sdlrepro.data.dataset import Dataset
from sdlrepro.data.labelled import from_split
from sdlrepro.replication.textures.album import read_texture


def load_crops(raw: str, *_: object, names: list[str], files: list[str], side: int) -> Dataset:
    """Each picture's left half gives training squares, and its right half test squares.

    No two squares share a pixel, so validation among the training squares is sound too.
    """
    train, test = [], []
    for index, name in enumerate(names):
        picture = read_texture(names, raw, files, index).astype(np.float32)
        width = picture.shape[1] // 2 // side * side
        if not width or len(picture) < side:
            raise ValueError(f"{name}: half of it has no room for a square of {side} pixels.")
        train += [(square, name) for square in _squares(picture[:, :width], side)]
        test += [(square, name) for square in _squares(picture[:, -width:], side)]
    return from_split("the crops", _arrays(train), _arrays(test))


def _squares(strip: np.ndarray, side: int) -> np.ndarray:
    tiles = np.lib.stride_tricks.sliding_window_view(strip, (side, side))[::side, ::side]
    return tiles.reshape(-1, side, side)


def _arrays(labelled: list[tuple[np.ndarray, str]]) -> tuple[np.ndarray, np.ndarray]:
    squares, names = zip(*labelled, strict=True)
    return np.array(squares), np.array(names)
