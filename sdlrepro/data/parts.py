"""What every reader hands over, for training and for `predict` alike."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sdlrepro.data.layout import Kind


@dataclass(frozen=True, eq=False)
class Part:
    """The samples of a source's training set, its test set or its whole, or of one new file."""

    source: Path
    samples: np.ndarray  # (n, …), as the file has them. Series may be padded with NaN.
    names: list[str]  # each sample's file or row
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None  # (n,) as the user named them
    kind: Kind | None = None  # if the format says
    key: str = "X"  # what a message calls the samples
    # Image and sound files store counts. Their samples are shares of the most that they can store.
    depths: np.ndarray | None = None  # (n,) that most
    peaks: np.ndarray | None = None  # (n,) the greatest count in each image, before resizing
    # These become the `Reading`'s.
    columns: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    rate: float | None = None
    one_per_file: bool = False
    by_column: bool = False
    skipped: tuple[int, ...] = ()
