"""The pictures of a comparison."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from typing import Any

from matplotlib.axes import Axes

from sdlrepro.benchmark.report.statistics import FEWEST_DATASETS, LEVEL
from sdlrepro.benchmark.report.style import BLUE, PAGE_WIDTH, styled_figure
from sdlrepro.benchmark.report.summary import Comparison

_MOST_FOR_ALL_PAIRS = 6  # methods
_MARKERS = "osD^vP*X"


def critical_difference(paths: list[str], comparison: Comparison) -> None:
    """Demšar's (2006) diagram, with bars from pairwise tests, after Benavoli et al. (2016)."""
    ranks = comparison.overall["mean_rank"].dropna().sort_values(kind="stable")
    n, n_datasets, cliques = max(len(ranks), 2), len(comparison.ranked), comparison.cliques()
    n_left, top = math.ceil(n / 2), 0.8 + 0.5 * len(cliques)
    note = f"A bar joins methods that are not found to differ (Wilcoxon, Holm, p < {LEVEL})."
    if n_datasets < FEWEST_DATASETS:
        note, cliques = f"That is too few to test: it takes {FEWEST_DATASETS}.", []
    with styled_figure(paths, 0.9 + 0.2 * (top + n_left)) as figure:
        ax = figure.subplots()
        for place, (name, rank) in enumerate(ranks.items()):
            is_left = place < n_left
            edge, level = (0.9, top + place) if is_left else (n + 0.1, top + n - 1 - place)
            ax.plot(
                [rank, rank, edge], [0, level, level], color="black", linewidth=0.7, clip_on=False
            )
            label = f" {name} ({rank:.2f}) "
            ax.text(edge, level, label, ha="right" if is_left else "left", va="center")
        for place, clique in enumerate(cliques, start=1):
            ends = ranks[clique[0]] - 0.03, ranks[clique[-1]] + 0.03
            ax.hlines(0.5 * place, *ends, color=BLUE, linewidth=3, zorder=3, clip_on=False)
        ax.set(xlim=(1, n), ylim=(top + n_left - 0.5, 0), xticks=range(1, n + 1), yticks=[])
        ax.xaxis.tick_top()
        ax.spines[["left", "bottom"]].set_visible(False)
        ax.spines["top"].set_visible(True)
        sets = f"{n_datasets} data set{'s' * (n_datasets != 1)}"
        figure.suptitle(f"Mean rank in {comparison.metric.title} over {sets}\n{note}", size=8)


def pairs(paths: list[str], comparison: Comparison) -> None:
    """A panel for each two methods, and a point for each data set."""
    means, own = comparison.metric.shown(comparison.means), comparison.compare_with
    shown = list(combinations(sorted(comparison.methods, key=own.__ne__), 2))
    if len(comparison.methods) > _MOST_FOR_ALL_PAIRS:
        shown = [pair for pair in shown if own in pair]
    with _panels(paths, len(shown)) as axes:
        for ax, (first, second) in zip(axes, shown, strict=True):
            ax.scatter(means[second], means[first], 12, BLUE, zorder=2)
            limits = min(*ax.get_xlim(), *ax.get_ylim()), max(*ax.get_xlim(), *ax.get_ylim())
            ax.plot(limits, limits, color="grey", linewidth=0.5)
            gaps = means[first] - means[second]
            ax.set(xlim=limits, ylim=limits, xlabel=second, ylabel=first, box_aspect=1)
            ax.set_title(f"{sum(gaps > 0)} above, {sum(gaps < 0)} below", size=7)
            ax.figure.suptitle(f"Mean {comparison.heading} on each data set", size=8)


def against_time(paths: list[str], comparison: Comparison) -> None:
    scores, ranked = comparison.scores, comparison.ranked
    scores = scores[
        scores["dataset"].isin(ranked.index)
        & (scores["n_per_class"] == scores["n_per_class"].max())
    ]
    times = {"fit_seconds": "fit, with any search", "predict_seconds": "predict a test set"}
    with styled_figure(paths, 2.6) as figure:
        axes = figure.subplots(1, 2, sharey=True)
        for ax, (column, what) in zip(axes, times.items(), strict=True):
            seconds = scores.groupby("method")[column].mean()
            for name in ranked if len(ranked) else ():
                label = {"label": name} if ax is axes[0] else {}
                ax.plot(
                    seconds[name],
                    comparison.metric.shown(ranked[name].mean()),
                    **_look(comparison, name),
                    **label,
                )
            ax.set(xscale="log", xlabel=f"mean CPU seconds\nto {what}")
            ax.margins(0.15)
            # Whole decades, and at most four labels: there is no room for more.
            low, high = (math.log10(end) for end in ax.get_xlim())
            low, high = math.floor(low), math.ceil(high)
            ticks = [10.0**power for power in range(low, high + 1, math.ceil((high - low + 1) / 4))]
            ax.set_xlim(10.0**low, 10.0**high)
            ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks], size=7)
            ax.xaxis.set_minor_formatter("")
            ax.grid(linewidth=0.3)
        axes[0].set_ylabel(f"mean {comparison.heading}")
        _legend(axes[0])


def learning_curves(paths: list[str], comparison: Comparison, titles: Mapping[str, str]) -> None:
    with _panels(paths, len(titles)) as axes:
        for ax, (dataset, cells) in zip(
            axes, comparison.cells.groupby("dataset", sort=False), strict=True
        ):
            for name, own in cells.groupby("method", sort=False):
                mean, sd = (comparison.metric.shown(own[column]) for column in ("mean", "sd"))
                sizes, look = own["n_per_class"], _look(comparison, name)
                ax.plot(sizes, mean, **look, label=name, markersize=3, linewidth=1)
                ax.fill_between(
                    sizes, mean - sd, mean + sd, color=look["color"], alpha=0.12, linewidth=0
                )
            ax.set(title=titles[dataset], xscale="log", xlabel="samples of each class")
            ax.set_ylabel(f"{comparison.metric.heading}, ± sd")
            ax.set_xticks(sizes, sizes)
            ax.minorticks_off()
        _legend(axes[0])


@contextmanager
def _panels(paths: list[str], count: int) -> Iterator[list[Axes]]:
    n_columns = min(max(count, 1), 3 if count < 10 else 4)
    n_rows = max(math.ceil(count / n_columns), 1)
    with styled_figure(paths, n_rows * PAGE_WIDTH / max(n_columns, 2.4)) as figure:
        yield [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(count)]


def _look(comparison: Comparison, method: str) -> dict[str, Any]:
    place = comparison.methods.index(method)
    return {"color": f"C{place}", "marker": _MARKERS[place % len(_MARKERS)]}


def _legend(ax: Axes) -> None:
    # Given the names outright, since Matplotlib would hide one that starts with an underscore.
    names = [str(line.get_label()) for line in ax.lines]
    ax.figure.legend(ax.lines, names, loc="outside right upper", frameon=False)
