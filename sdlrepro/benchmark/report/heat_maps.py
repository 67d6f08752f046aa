"""The picture of the cross-validation."""

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from sdlrepro.benchmark.report.style import PAGE_WIDTH, styled_figure


def heat_maps(
    stem: str, scores: pd.DataFrame, picks: pd.DataFrame, titles: dict[str, str], solver: str
) -> None:
    """Mean cross-validation error over (k, κ) for each data set and method.

    The `picks` that train the final sets are framed, and the other finalists dotted.
    """
    methods, cells = list(dict.fromkeys(scores["method"])), ["dataset", "method"]
    means = scores.groupby([*cells, "n_components", "kappa"])["error"].mean()
    worst = max((means - means.groupby(cells).transform("min")).max(), 0.01)
    with styled_figure(
        stem, 0.2 + 1.75 * len(titles), max(PAGE_WIDTH, 1.6 * len(methods))
    ) as figure:
        axes = figure.subplots(len(titles), len(methods), squeeze=False, sharex=True, sharey=True)
        figure.suptitle(
            f"Validation error (%) on the search's budget; SDL by the {solver} solver", size=8
        )
        for (row, column), ax in np.ndenumerate(axes):
            name, method = list(titles)[row], methods[column]
            table = means[name, method].unstack()
            excess = table.to_numpy() - table.min(axis=None)
            image = ax.imshow(excess, cmap="Blues", vmin=0, vmax=worst, aspect="auto")
            for (i, j), error in np.ndenumerate(table):
                colour = "white" if excess[i, j] > 0.6 * worst else "black"
                ax.text(j, i, f"{error:.2f}", ha="center", va="center", size=5.5, color=colour)
            for pick in picks[(picks[cells] == [name, method]).all(axis=1)].itertuples():
                j, i = table.columns.get_loc(pick.kappa), table.index.get_loc(pick.n_components)
                frame = Rectangle((j - 0.46, i - 0.42), 0.92, 0.84, fill=False, linewidth=0.8)
                ax.add_patch(frame).set_linestyle("-" if pick.chosen else ":")
            ax.set_xticks(range(table.shape[1]), [f"{v:g}" for v in table.columns], size=6)
            ax.set_yticks(range(table.shape[0]), table.index, size=6.5)
            ax.set(title=f"{titles[name]}, {method}", xlabel="κ", ylabel="k")
            ax.label_outer()
        figure.colorbar(image, ax=axes, label="points above the panel's best", aspect=30, pad=0.015)
