"""The one style of the workflow's figures."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
    "text.parse_math": False,  # users' names may hold $
}
_FOR_PRINT: Any = {"savefig.dpi": 250, "pdf.fonttype": 42}
_FOR_SCREEN: Any = {"savefig.dpi": 140, "pdf.fonttype": 3}


@contextmanager
def styled_figure(
    paths: str | Sequence[str], height: float, width: float = PAGE_WIDTH, is_plain: bool = False
) -> Iterator[Figure]:
    """Yield an empty figure, and then save it as each of the PNG and PDF files.

    A plain figure places its own axes, and lacks the fonts and resolution that journals ask for. It
    takes far less time, which counts for those that are drawn for every cell.
    """
    with mpl.rc_context(_STYLE | (_FOR_SCREEN if is_plain else _FOR_PRINT)):
        figure = Figure((width, height), layout=None if is_plain else "constrained")
        yield figure
        for path in [paths] if isinstance(paths, str) else sorted(paths, reverse=True):  # PNG first
            metadata = {"CreationDate": None} if path.endswith(".pdf") else None
            with atomic_path(path) as temporary:
                figure.savefig(temporary, metadata=metadata)
            figure.set_layout_engine(None)  # laying out takes longer than drawing
