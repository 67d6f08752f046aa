"""The survey of texture pairs: its rows, what goes with a large gain, and its figure."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from sdlrepro.benchmark.report.statistics import RESAMPLES, Estimate, summarise
from sdlrepro.benchmark.report.style import BLUE, styled_figure
from sdlrepro.benchmark.report.table import signed, write_csv
from sdlrepro.benchmark.report.table1 import Published
from sdlrepro.replication.records import Screened, SurveyedPair, TextureRun
from sdlrepro.replication.textures.report import TextureErrors

_TRAITS = {
    "validation_error": "REC BL's validation error (%)",
    "faint_share": "divergence in faint directions (%)",
    "gaussian_lead": "a Gaussian's lead on REC BL (%)",
    "residual_gap": "gap between the residuals (s.d.)",
    "overfit": "REC BL's overfit (%)",
}
_ORANGE, _RED = "#d9730d", "#b3261e"


def render_survey(
    pairs: list[SurveyedPair],
    screened: list[Screened],
    table2: list[TextureRun],
    title: str,
    published: Mapping[int, Published],
    figure: list[str],
    csvs: list[str],
) -> None:
    """The CSVs have the pairs, each trait's rank correlation with the gain, and the screening."""
    if not pairs:
        raise ValueError("extensions.survey.n_pairs is 0, so there is no survey.")
    survey = _survey_rows(pairs)
    rows = [(name, *over_pairs(rank_correlation, survey[name], survey["gain"])) for name in _TRAITS]
    traits = pd.DataFrame(rows, columns=["trait", "correlation", "ci_low", "ci_high"])
    seen = [(*pair.textures, pair.error, pair.is_drawn) for pair in screened]
    screening = pd.DataFrame(seen, columns=["first", "second", "validation_error", "drawn"])
    for path, frame in zip(csvs, (survey, traits, screening), strict=True):
        write_csv(path, frame)
    _draw(figure, survey, traits, (title, TextureErrors(table2)), published)


def over_pairs(statistic: Callable[..., float], *columns: ArrayLike) -> Estimate:
    """A statistic of the survey's columns (n_pairs,), with a bootstrap over the pairs."""
    table = np.array(columns)
    n = table.shape[1]
    draws = [np.arange(n), *np.random.default_rng(0).integers(n, size=(RESAMPLES, n))]
    return summarise(np.array([statistic(*table[:, rows]) for rows in draws]))


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's ρ; 0 if either is constant."""
    a, b = (ranks - ranks.mean() for ranks in rankdata([first, second], axis=1))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))


def _survey_rows(pairs: list[SurveyedPair]) -> pd.DataFrame:
    """A row for each pair. The methods' columns are test errors at the largest m."""
    rows = []
    for pair in pairs:
        errors, last = TextureErrors(pair.runs), pair.runs[-1]
        row: dict[str, Any] = dict(zip(("first", "second"), pair.screened.textures, strict=True))
        row["validation_error"] = pair.screened.error
        row |= {method: score.error for method, score in last.methods.items()}
        row |= summarise(errors.gain(last.m)).named("gain")
        row |= {f"gain_at_{m}": errors.gain(m)[0] for m in errors.sizes}
        rows.append(row | asdict(pair.traits))
    return pd.DataFrame(rows)


def _draw(
    paths: list[str],
    survey: pd.DataFrame,
    traits: pd.DataFrame,
    table2: tuple[str, TextureErrors],
    published: Mapping[int, Published],
) -> None:
    """`table2` is the name and the errors of Table 2's pair."""
    sizes = [int(column.rpartition("_")[2]) for column in survey if column.startswith("gain_at_")]
    (name, errors), m = table2, sizes[-1]
    gains = survey[["gain", "gain_low", "gain_high"]].to_numpy()
    with styled_figure(paths, 2.6) as figure:
        left, middle, right = figure.subplots(1, 3, sharey=True)
        _points(left, survey["REC BL"], gains, "o", BLUE, f"{len(survey)} drawn pairs")
        _points(
            left, errors.resampled(m, "REC BL")[:1], [summarise(errors.gain(m))], "s", _ORANGE, name
        )
        left.set(title=f"(a) m = {m:,}", xlabel="REC BL's test error (%)")
        left.set_ylabel("gain of SDL-D BL on REC BL (%)")

        medians = [over_pairs(np.median, survey[f"gain_at_{size}"]) for size in sizes]
        _points(middle, sizes, medians, "o-", BLUE)
        _points(
            middle, errors.sizes, [summarise(errors.gain(s)) for s in errors.sizes], "s-", _ORANGE
        )
        middle.set(
            title="(b) the pairs' median, by size", xlabel="training patches m", xscale="log"
        )

        ticks = sorted({sizes[0], sizes[len(sizes) // 2 - 1], m})
        middle.set_xticks(ticks, [f"{size:,}" for size in ticks])
        middle.minorticks_off()

        trait, correlation = traits.loc[traits["correlation"].abs().idxmax()].iloc[:2]
        _points(right, survey[trait], gains, "o", BLUE)
        right.set(title=f"(c) the closest trait, ρ = {signed(correlation)}", xlabel=_TRAITS[trait])

        if m in published:
            star = {"marker": "*", "color": _RED, "markersize": 8, "zorder": 1.5}
            left.plot(
                published[m]["REC BL"], published[m]["gain"], ls="", label="published", **star
            )
            middle.plot(list(published), [row["gain"] for row in published.values()], lw=1, **star)
        for ax in (left, middle, right):
            ax.axhline(0, color="black", linewidth=0.4)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)


def _points(
    ax: Axes, x: Any, estimates: Any, style: str, colour: str, label: str | None = None
) -> None:
    value, low, high = np.transpose(estimates)
    ax.vlines(x, low, high, color=colour, linewidth=0.6, alpha=0.6)
    ax.plot(x, value, style, color=colour, markersize=3, linewidth=1, label=label)
