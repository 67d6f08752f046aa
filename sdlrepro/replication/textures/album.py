"""The images of a texture source, wherever they come from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sdlrepro.data.images import read_grey
from sdlrepro.replication.bundled import bundled_image


@dataclass(frozen=True)
class TextureAlbum:
    """Brodatz files in the folder `downloads`, or the user's `files`, or else bundled images."""

    names: Sequence[str]
    downloads: str | None = None
    files: Sequence[str] = ()

    def read(self, index: int) -> np.ndarray:
        """Grey levels (height, width)."""
        if self.downloads:
            return read_grey(Path(self.downloads, f"{self.names[index]}.gif"))
        return read_grey(self.files[index]) if self.files else bundled_image(self.names[index])
