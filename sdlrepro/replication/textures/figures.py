"""Figure 4, and the texture dictionaries side by side."""

import math
import textwrap
from pathlib import Path

import numpy as np

from sdlrepro.benchmark.report.style import PAGE_WIDTH, styled_figure
from sdlrepro.plotting.dictionaries import plot_dictionary
from sdlrepro.replication.textures.likeness import Compared, likeness


def figure4(
    stem: str,
    atoms: dict[str, np.ndarray],
    solver: str,
    textures: dict[str, np.ndarray] | None = None,
) -> None:
    """The REC and SDL-D BL dictionaries, after the two textures if those are given."""
    n_panels = 4 if textures else 2
    with styled_figure(stem, 2.0 if textures else 2.6, PAGE_WIDTH if textures else 4.6) as figure:
        axes, titles = figure.subplots(1, n_panels), ["REC", f"SDL-D BL, {solver}"]
        titles[1] += f"\nlikeness to REC {likeness(atoms['REC BL'], atoms['SDL-D BL']):.2f}"
        if textures:
            titles = [Path(name).stem for name in textures["names"]] + titles
            for ax, key in zip(axes, ("first", "second"), strict=False):
                ax.imshow(textures[key], cmap="gray", vmin=0, vmax=1)
                ax.set_axis_off()
        for ax, method in zip(axes[-2:], ("REC BL", "SDL-D BL"), strict=True):
            plot_dictionary(atoms[method], ax=ax)
        for ax, letter, title in zip(axes, "abcd", titles, strict=False):
            ax.set_title(f"({letter}) {title}")


def dictionary_grid(stem: str, dictionaries: dict[str, Compared]) -> None:
    """Square atoms by name, four dictionaries to a row. All but the first give their likeness."""
    n_rows, n_columns = math.ceil(len(dictionaries) / 4), min(len(dictionaries), 4)
    with styled_figure(stem, n_rows * (0.35 + PAGE_WIDTH / n_columns)) as figure:
        for place, (name, compared) in enumerate(dictionaries.items(), 1):
            note = f"likeness {compared.likeness:.2f}" if place > 1 else ""
            ax = figure.add_subplot(n_rows, n_columns, place)
            plot_dictionary(compared.atoms, ax=ax).set_title(f"{textwrap.fill(name, 26)}\n{note}")
