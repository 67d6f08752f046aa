"""How a claim is judged on a 95% interval, and the table of verdicts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from sdlrepro.benchmark.report.statistics import Estimate
from sdlrepro.benchmark.report.table import Table, signed, span

VERDICTS = ("not reproduced", "inconclusive", "reproduced")  # from the weakest


class Claim(NamedTuple):
    """One piece of evidence. The pieces with one `counts_as` make up one of the paper's claims."""

    text: str
    dataset: str
    ours: Estimate
    published: float | None = None
    counts_as: str = ""  # empty for evidence that is only shown
    relation: Literal[">", "≤"] = ">"  # what the claim says of our quantity and the bound
    bound: float = 0.0
    unit: Literal["points", "% error", "% gain", "% gain per 10×"] = "points"
    methods: tuple[str, ...] = ()  # those that it compares, if they are columns of a table
    solver: str | None = None  # unless it is the run's own

    def shown(self, value: float) -> str:
        return signed(value) + "%" * self.unit.startswith("%")

    @property
    def verdict(self) -> str:
        """On the direction: whether all of the interval obeys the relation, or none of it."""
        if math.isnan(self.ours.low):
            return "inconclusive"
        ends = [(end > self.bound) == (self.relation == ">") for end in self.ours[1:]]
        return VERDICTS[sum(ends)]

    @property
    def size_verdict(self) -> str | None:
        """How our quantity compares with the published one, if there is one."""
        if self.published is None or math.isnan(self.ours.low):
            return None
        if self.ours.covers(self.published):
            return "consistent"
        return "smaller" if self.ours.high < self.published else "larger"


class Tally(NamedTuple):
    """Each claim once, by name."""

    verdicts: dict[str, str]  # the weakest of its pieces
    is_consistent: dict[str, bool]  # whether all its sizes are; only for claims that have one


def tally(rows: Iterable[Mapping[Any, Any]]) -> Tally:
    """From the rows of claims.csv."""
    verdicts, sizes = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for row in rows:
        if name := row["counts_as"]:
            verdicts[name].append(row["verdict"])
            sizes[name] += [row["size_verdict"]] * bool(row["size_verdict"])
    return Tally(
        {name: min(found, key=VERDICTS.index) for name, found in verdicts.items()},
        {name: set(found) == {"consistent"} for name, found in sizes.items() if found},
    )


def claims_table(claims: list[Claim], titles: Mapping[str, str], solver: str) -> Table:
    """The pieces of each claim stand together, and those that are only shown come last."""
    names = sorted(dict.fromkeys(claim.counts_as for claim in claims), key=lambda name: not name)
    grouped = [[claim for claim in claims if claim.counts_as == name] for name in names]
    rows = [
        [
            [
                "" if index else str(number) if claim.counts_as else "–",
                claim.text,
                titles.get(claim.dataset, claim.dataset),
                "–" if claim.published is None else claim.shown(claim.published),
                claim.shown(claim.ours.value),
                span(claim.ours),
                f"{claim.relation} {claim.bound:g}".replace("-", "−"),
                claim.verdict,
                claim.size_verdict or "–",
            ]
            for index, claim in enumerate(group)
        ]
        for number, group in enumerate(grouped, start=1)
    ]
    data = [
        {
            "claim": claim.text,
            "dataset": claim.dataset,
            "published": claim.published,
            **claim.ours.named("ours", "ci"),
            "relation": claim.relation,
            "bound": claim.bound,
            "verdict": claim.verdict,
            "solver": claim.solver or solver,
            "size_verdict": claim.size_verdict,
            "unit": claim.unit,
            "counts_as": claim.counts_as,
        }
        for group in grouped
        for claim in group
    ]
    verdicts, is_consistent = tally(data)
    counts = [list(verdicts.values()).count(verdict) for verdict in VERDICTS]
    caption = (
        f"The paper's claims. SDL is trained by the {solver} solver. Rows that say batch test them "
        "again by the paper's algorithm. A comparison shows the lead of the method that the paper "
        "favours, in points of test error. A gain is a percentage of REC BL's error, and its "
        "growth is for ten times the patches. Survey rows have the median pair. The direction "
        "is reproduced if all of our interval obeys the rule, and not reproduced if none does. The "
        "size is consistent if the interval holds the published value. Each numbered claim counts "
        f"once, with its weakest row: {counts[2]} reproduced, {counts[1]} inconclusive and "
        f"{counts[0]} not reproduced."
    )
    if is_consistent:
        caption += (
            f" Of the {len(is_consistent)} with a published size, {sum(is_consistent.values())} "
            "are consistent in every row."
        )
    caption += " The last rows are not counted." * ("" in names)
    header = ["", "Claim", "Data", "Published", "Ours", "95% interval", "Rule"]
    return Table(caption, [*header, "Direction", "Size"], rows, data, "rllrrrrll", "scriptsize")
