"""The one style of the workflow's figures, each of which is saved as PDF and PNG."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from sdlrepro._base.files import atomic_path

PAGE_WIDTH = 6.5  # inches: a page's text width
BLUE = "#1f5fa8"
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 250,
    "text.parse_math": False,  # users' names may hold $
}


@contextmanager
def styled_figure(
    stem: str | Path, height: float, width: float = PAGE_WIDTH, lays_out: bool = True
) -> Iterator[Figure]:
    """Yield an empty figure, and then save it as PNG and PDF; or as PNG, if `stem` ends so.

    A figure that is drawn for every cell places its own axes, which halves its time.
    """
    paths = [str(stem)] if str(stem).endswith(".png") else [f"{stem}.png", f"{stem}.pdf"]
    with mpl.rc_context(_STYLE):
        figure = Figure((width, height), layout="constrained" if lays_out else None)
        yield figure
        for path, metadata in zip(paths, [None, {"CreationDate": None}], strict=False):
            with atomic_path(path) as temporary:
                figure.savefig(temporary, metadata=metadata)
            figure.set_layout_engine(None)  # laying out takes longer than drawing
