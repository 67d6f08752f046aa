"""The survey of texture pairs: its rows, what goes with a large gain, and its figure."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sdlrepro.benchmark.report.statistics import summarise
from sdlrepro.benchmark.report.style import BLUE, styled_figure
from sdlrepro.benchmark.report.table import signed
from sdlrepro.benchmark.report.table1 import Published
from sdlrepro.replication.survey.records import Screened, SurveyedPair
from sdlrepro.replication.survey.statistics import over_pairs, rank_correlation
from sdlrepro.replication.textures.errors import TextureErrors

_TRAITS = {
    "validation_error": "REC BL's validation error (%)",
    "faint_share": "divergence in faint directions (%)",
    "gaussian_lead": "a Gaussian's lead on REC BL (%)",
    "residual_gap": "gap between the residuals (s.d.)",
    "overfit": "REC BL's overfit (%)",
}
_ORANGE, _RED = "#d9730d", "#b3261e"


def survey_rows(pairs: list[SurveyedPair]) -> pd.DataFrame:
    """A row for each pair. The methods' columns are test errors at the largest m."""
    rows = []
    for pair in pairs:
        errors, last = TextureErrors(pair.runs), pair.runs[-1]
        row: dict[str, Any] = dict(zip(("first", "second"), pair.screened.textures, strict=True))
        row["validation_error"] = pair.screened.error
        row |= {method: score.error for method, score in last.methods.items()}
        row |= dict(
            zip(("gain", "gain_low", "gain_high"), summarise(errors.gain(last.m)), strict=True)
        )
        row |= {f"gain_at_{m}": errors.gain(m)[0] for m in errors.sizes}
        rows.append(row | asdict(pair.traits))
    return pd.DataFrame(rows)


def screening_rows(screened: list[Screened]) -> pd.DataFrame:
    rows = [(*pair.textures, pair.error, pair.is_drawn) for pair in screened]
    return pd.DataFrame(rows, columns=["first", "second", "validation_error", "drawn"])


def trait_rows(survey: pd.DataFrame) -> pd.DataFrame:
    """The rank correlation of each trait with the gain."""
    rows = [(name, *over_pairs(rank_correlation, survey[name], survey["gain"])) for name in _TRAITS]
    return pd.DataFrame(rows, columns=["trait", "correlation", "ci_low", "ci_high"])


def draw_survey(
    stem: str,
    survey: pd.DataFrame,
    traits: pd.DataFrame,
    table2: tuple[str, TextureErrors],
    published: Mapping[int, Published],
) -> None:
    """`table2` is the name and the errors of Table 2's pair."""
    sizes = [int(column.rpartition("_")[2]) for column in survey if column.startswith("gain_at_")]
    (name, errors), m = table2, sizes[-1]
    gains = survey[["gain", "gain_low", "gain_high"]].to_numpy()
    with styled_figure(stem, 2.6) as figure:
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
