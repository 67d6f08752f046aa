"""Opening a .npy file that may be damaged, or larger than memory."""

from pathlib import Path

import numpy as np

from sdlrepro._base.files import describe


def read_npy(path: Path) -> np.ndarray:
    """The file is mapped, so nothing is allocated for the size that its header claims."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    # NumPy's header parser raises many unrelated types on damaged input.
    except Exception as error:
        raise ValueError(f"{path}: cannot be read as a .npy file: {describe(error)}") from error
