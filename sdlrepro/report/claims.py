"""The paper's claims, each judged by a rule on a 95% interval."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from sdlrepro.records import ProbePoint, Score, TextureRun
from sdlrepro.report.paper_tables import Published
from sdlrepro.report.statistics import Estimate, TextureErrors, binomial, lead, paired, summarise
from sdlrepro.report.table import Table, signed

FAR = 10.0  # points of error that make one method "far ahead" of another
SIMILAR = 0.5  # points of error within which two methods count as alike

_DIGIT_ORDERS = [
    ("SDL-D L", "SDL-G L"),
    ("SDL-G L", "REC L"),
    ("REC BL", "REC L"),
    ("SDL-D L", "SVM-Gauss"),
]
_TEXTURE_ORDERS = [*_DIGIT_ORDERS[:2], ("SDL-D BL", "SDL-G BL"), ("SDL-G BL", "REC BL")]


class Claim(NamedTuple):
    text: str
    dataset: str
    published: float | None
    ours: Estimate
    relation: str  # ">": the quantity exceeds the bound. "≤", "≥": it reaches a published bound.
    bound: float = 0.0

    @property
    def verdict(self) -> str:
        _, low, high = self.ours
        if self.relation == ">":
            if low > self.bound:
                return "reproduced"
            return "not reproduced" if high < self.bound else "inconclusive"
        reached = low <= self.bound if self.relation == "≤" else high >= self.bound
        return "reproduced" if reached else "not reproduced"


def _published_lead(published: Published, winner: str, loser: str) -> float | None:
    return published[loser] - published[winner] if published else None


def digit_claims(name: str, scores: dict[str, Score], published: Published) -> Iterator[Claim]:
    if published and "SDL-D L" in scores:
        error = published["SDL-D L"]
        yield Claim(
            "SDL-D L reaches its error", name, error, binomial(scores["SDL-D L"]), "≤", error
        )
    for winner, loser in _DIGIT_ORDERS:
        # A rival that was trained on fewer samples proves nothing.
        if winner in scores and loser in scores and scores[winner].n_train == scores[loser].n_train:
            theirs = _published_lead(published, winner, loser)
            ours = lead(scores[winner], scores[loser])
            yield Claim(f"{winner} beats {loser}", name, theirs, ours, ">")


def texture_claims(runs: list[TextureRun], published: Mapping[int, Published]) -> Iterator[Claim]:
    name, errors = runs[0].dataset, TextureErrors(runs)
    smallest, m = errors.sizes[0], errors.sizes[-1]
    first, last = published.get(smallest, {}), published.get(m, {})
    comparisons = [(f"{w} beats {loser}", w, loser, 0.0) for w, loser in _TEXTURE_ORDERS]
    comparisons.append(("SDL-D BL is far ahead of L", "SDL-D BL", "SDL-D L", FAR))
    for text, winner, loser, bound in comparisons:
        ours = summarise(errors.resampled(m, loser) - errors.resampled(m, winner))
        yield Claim(text, name, _published_lead(last, winner, loser), ours, ">", bound)
    if m > smallest:
        theirs = last["gain"] - first["gain"] if first and last else None
        growth = summarise(errors.gain(m) - errors.gain(smallest))
        yield Claim("The gain grows with m", name, theirs, growth, ">")
    if last:
        gain = summarise(errors.gain(m))
        yield Claim("The gain reaches its size", name, last["gain"], gain, "≥", last["gain"])


def probe_claims(name: str, points: list[ProbePoint]) -> Iterator[Claim]:
    """The probe's error at the first μ against its error at the last."""
    first, last = (
        100 * np.array(point.wrong_by_sample) / len(point.svm_costs)
        for point in (points[0], points[-1])
    )
    if len(points) > 1:
        yield Claim("The dictionaries discriminate", name, None, paired(first, last), ">")


def extension_claims(scores: list[Score]) -> Iterator[Claim]:
    """Claims that the paper makes in words, from the rows of the extensions table."""
    for rival, favourite in product(scores, repeat=2):
        if statement := _statement(favourite, rival):
            text, bound = statement
            yield Claim(text, rival.label.dataset, None, lead(favourite, rival), ">", bound)


def _statement(favourite: Score, rival: Score) -> tuple[str, float] | None:
    """What the paper says of two rows of one experiment, and the bound on the lead."""
    ours, theirs = favourite.label, rival.label
    if (ours.experiment, ours.dataset) != (theirs.experiment, theirs.dataset):
        return None
    match theirs.experiment, ours.method, theirs.method:
        case "bilinear", "REC BL", "SDL-G BL" | "SDL-D BL":
            return f"{theirs.method} gains nothing on REC BL", -SIMILAR
        case "kernels", "SVM-K", "SVM-Fisher" if ours.variant == theirs.variant:
            return f"K matches Fisher, {theirs.variant}", -SIMILAR
        case "multiclass", _, _:
            forms = [score.options.get("multiclass") for score in (favourite, rival)]
            return ("Pairwise beats softmax", 0.0) if forms == ["ovo", "softmax"] else None
    return None


def claims_table(groups: list[list[Claim]], solver: str) -> Table:
    groups = [group for group in groups if group]
    rows = [
        [
            [
                claim.text,
                claim.dataset,
                "–" if claim.published is None else signed(claim.published),
                signed(claim.ours.value),
                f"{signed(claim.ours.low)} to {signed(claim.ours.high)}",
                f"{claim.relation} {claim.bound:g}".replace("-", "−"),
                claim.verdict,
            ]
            for claim in group
        ]
        for group in groups
    ]
    data = [
        {
            "claim": claim.text,
            "dataset": claim.dataset,
            "published": claim.published,
            "ours": claim.ours.value,
            "ci_low": claim.ours.low,
            "ci_high": claim.ours.high,
            "relation": claim.relation,
            "bound": claim.bound,
            "verdict": claim.verdict,
            "solver": solver,
        }
        for group in groups
        for claim in group
    ]
    caption = (
        f"The paper's claims, with SDL trained by the {solver} solver. A comparison shows the lead "
        "of the method that the paper favours, in points of test error, with a paired bootstrap "
        "interval. Textures are at the largest m, and resample spatial blocks and seeds. A claim "
        "is reproduced if the whole interval passes the rule, not reproduced if none of it does, "
        "and inconclusive otherwise. A published value (≤, ≥) is reproduced if the interval "
        "reaches it. A dash marks a claim that the paper makes without a number."
    )
    header = ["Claim", "Data", "Published", "Ours", "95% interval", "Rule", "Verdict"]
    return Table(caption, header, rows, data, "llrrrrl", "footnotesize")
