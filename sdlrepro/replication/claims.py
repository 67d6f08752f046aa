"""The paper's claims, and the evidence on each. `verdicts` judges it."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.statistics import Runs, lead, mean_error, paired, summarise
from sdlrepro.benchmark.report.table1 import Published
from sdlrepro.replication.probe.records import ProbePoint
from sdlrepro.replication.specs import KernelComparison
from sdlrepro.replication.survey.statistics import over_pairs
from sdlrepro.replication.textures.errors import TextureErrors, trend
from sdlrepro.replication.textures.records import TextureRun, TextureVariantRun
from sdlrepro.replication.verdicts import Claim

FAR = 10.0  # points of error that make one method "far ahead" of another
SIMILAR = 0.5  # points of error by which a method may trail and still be no worse
FEW = 1000  # a training set below this size counts as small

_LINEAR_ORDERS = [("SDL-D L", "SDL-G L"), ("SDL-G L", "REC L")]
_DIGIT_ORDERS = [*_LINEAR_ORDERS, ("REC BL", "REC L"), ("SDL-D L", "SVM-Gauss")]
_TEXTURE_ORDERS = [*_LINEAR_ORDERS, ("SDL-G BL", "REC BL")]
_K_IS_AS_GOOD = "K does as well as the Fisher kernel"
_BATCH_BEATS_REC = "The paper's algorithm beats REC"


def digit_claims(name: str, cells: Mapping[str, Runs], published: Published) -> Iterator[Claim]:
    if published and "SDL-D L" in cells:
        text = "SDL-D L reaches its error"
        yield _reaching(text, name, cells["SDL-D L"], published, counts_as=text)
    for winner, loser in _DIGIT_ORDERS:
        # A rival that was trained on fewer samples proves nothing.
        if {winner, loser} <= cells.keys() and cells[winner][0].n_train == cells[loser][0].n_train:
            text, theirs = f"{winner} beats {loser}", _published_lead(published, winner, loser)
            ours = lead(cells[winner], cells[loser])
            yield Claim(text, name, ours, theirs, text, methods=(winner, loser))


def texture_claims(runs: list[TextureRun], published: Mapping[int, Published]) -> Iterator[Claim]:
    """On one pair of textures. The intervals resample spatial blocks and seeds."""
    name, errors = runs[0].dataset, TextureErrors(runs)
    m = errors.sizes[-1]
    last = published.get(m, {})
    comparisons = [(f"{w} beats {loser}", w, loser, 0.0) for w, loser in _TEXTURE_ORDERS]
    comparisons.append(("SDL-D BL is far ahead of L", "SDL-D BL", "SDL-D L", FAR))
    for text, winner, loser, bound in comparisons:
        ours, theirs = errors.lead(m, winner, loser), _published_lead(last, winner, loser)
        yield Claim(text, name, summarise(ours), theirs, text, bound=bound, methods=(winner, loser))
    text = "SDL-D BL gains on REC BL"
    yield Claim(text, name, summarise(errors.gain(m)), last.get("gain"), text, unit="% gain")
    if len(errors.sizes) > 1:
        text, slope = "The gain grows with m", None
        if published.keys() >= {*errors.sizes}:
            slope = float(trend(errors.sizes, [published[size]["gain"] for size in errors.sizes]))
        yield Claim(text, name, summarise(errors.gain_trend()), slope, text, unit="% gain per 10×")


def survey_claims(
    pairs: list[list[TextureRun]], published: Mapping[int, Published]
) -> Iterator[Claim]:
    """The same claims, on the median of the pairs. The intervals resample the pairs."""
    for pieces in zip(*(texture_claims(runs, published) for runs in pairs), strict=True):
        median = over_pairs(np.median, [piece.ours.value for piece in pieces])
        yield pieces[0]._replace(dataset="survey", ours=median)


def probe_claims(name: str, points: list[ProbePoint]) -> Iterator[Claim]:
    """The probe's error at the first μ against its error at the last."""
    if len(points) > 1:
        text = "The dictionaries discriminate"
        yield Claim(text, name, paired(points[0].losses, points[-1].losses), None, text)


def batch_digit_claims(
    variants: list[Score],
    table1: Mapping[str, Mapping[str, Runs]],
    published: Mapping[str, Published],
) -> Iterator[Claim]:
    """Does the paper's own algorithm give the paper's results?"""
    for score in variants:
        name, is_ours = score.label.dataset, score.label.method == "SDL-D L"
        if is_ours and score.label.experiment == "solver" and score.options["solver"] == "batch":
            if theirs := published.get(name, {}):
                counts_as = "The paper's algorithm reaches its error"
                claim = _reaching(
                    "Batch SDL-D L reaches its error", name, [score], theirs, counts_as
                )
                yield claim._replace(solver="batch")
            if rec := table1.get(name, {}).get("REC L"):
                printed = _published_lead(theirs, "SDL-D L", "REC L")
                ours = lead([score], rec)
                yield Claim(
                    "Batch SDL-D L beats REC L",
                    name,
                    ours,
                    printed,
                    _BATCH_BEATS_REC,
                    solver="batch",
                )


def batch_texture_claims(
    variants: list[TextureVariantRun], published: Mapping[int, Published]
) -> Iterator[Claim]:
    """Of a method's several runs by the paper's algorithm, the best on validation speaks for it."""
    batch = [variant for variant in variants if variant.solver == "batch"]
    for method in dict.fromkeys(variant.label.method for variant in batch):
        own = (variant for variant in batch if variant.label.method == method)
        variant = min(own, key=lambda one: one.run.methods[method].chosen.error or 0)
        name, m, errors = variant.label.dataset, variant.run.m, TextureErrors([variant.run])
        theirs = published.get(m, {})
        match method:
            case "SDL-D L":
                ours = summarise(errors.lead(m, "SDL-D L", "REC L"))
                printed = _published_lead(theirs, "SDL-D L", "REC L")
                yield Claim(
                    "Batch SDL-D L beats REC L",
                    name,
                    ours,
                    printed,
                    _BATCH_BEATS_REC,
                    solver="batch",
                )
            case "SDL-D BL":
                text, ours = "Batch SDL-D BL gains on REC BL", summarise(errors.gain(m))
                yield Claim(
                    text,
                    name,
                    ours,
                    theirs.get("gain"),
                    _BATCH_BEATS_REC,
                    unit="% gain",
                    solver="batch",
                )


def step_controls(variants: list[Score]) -> Iterator[Claim]:
    """Does SDL-G do better with more steps? That is our question, and no claim of the paper."""
    for many, few in _matches(variants, "steps"):
        more, fewer = (score.options.get("max_iter") or 0 for score in (many, few))
        if many.label.method == few.label.method == "SDL-G L" and more > fewer > 0:
            yield Claim("More steps help SDL-G L", many.label.dataset, lead([many], [few]))


def without_undertrained(claims: list[Claim], controls: list[Claim]) -> list[Claim]:
    """Where more steps clearly help SDL-G, its short training in Table 1 proves nothing."""
    unfair = {control.dataset for control in controls if control.ours.low > 0}
    return [one for one in claims if one.dataset not in unfair or "SDL-G L" not in one.methods]


def bilinear_claims(variants: list[Score]) -> Iterator[Claim]:
    for rec, rival in _matches(variants, "bilinear"):
        if rec.label.method == "REC BL" and rival.label.method in ("SDL-G BL", "SDL-D BL"):
            text, ours = f"{rival.label.method} gains nothing on REC BL", lead([rec], [rival])
            counts_as = "On digits, supervision adds nothing to BL"
            yield Claim(text, rec.label.dataset, ours, None, counts_as, bound=-SIMILAR)


def multiclass_claims(variants: list[Score]) -> Iterator[Claim]:
    """No verdict, unless a softmax was offered as many atoms as the pairwise models have."""
    matches = [
        (pairwise, rival)
        for pairwise, rival in _matches(variants, "multiclass")
        if [one.options.get("multiclass") for one in (pairwise, rival)] == ["ovo", "softmax"]
    ]
    for pairwise, rival in matches:
        offered = [_most_atoms(other) for one, other in matches if one is pairwise]
        if max(offered) >= (pairwise.n_atoms or 0):
            text, ours = f"Pairwise beats {rival.label.variant}", lead([pairwise], [rival])
            yield Claim(text, rival.label.dataset, ours, None, "Pairwise beats softmax")


def kernel_claims(
    scores: list[Score], conditions: Mapping[str, KernelComparison]
) -> Iterator[Claim]:
    """§3.2: K is about as good as the Fisher kernel, and better with few or noisy samples."""
    rows = {(score.label.variant, score.label.method): score for score in scores}
    for variant, condition in conditions.items():
        # A dictionary leaves its own samples with residuals unlike those of any new sample.
        if condition.held_out:
            ours, fisher = rows[variant, "SVM-K"], rows[variant, "SVM-Fisher"]
            is_hard = ours.n_train < FEW or condition.noise > 0
            verb, bound = ("beats", 0.0) if is_hard else ("is no worse than", -SIMILAR)
            text, gap = f"K {verb} Fisher, {variant}", lead([ours], [fisher])
            yield Claim(text, ours.label.dataset, gap, None, _K_IS_AS_GOOD, bound=bound)


def _reaching(text: str, name: str, runs: Runs, published: Published, counts_as: str) -> Claim:
    error = published["SDL-D L"]
    return Claim(text, name, mean_error(runs), error, counts_as, "≤", error, "% error")


def _published_lead(published: Published, winner: str, loser: str) -> float | None:
    return published[loser] - published[winner] if published else None


def _matches(scores: list[Score], experiment: str) -> Iterator[tuple[Score, Score]]:
    """Every two rows of an experiment that share their data set, in both orders."""
    rows = [score for score in scores if score.label.experiment == experiment]
    return ((a, b) for a, b in product(rows, repeat=2) if a.label.dataset == b.label.dataset)


def _most_atoms(softmax: Score) -> int:
    tried = (trial.choice.get("n_components", 0) for trial in softmax.trials)
    return max([softmax.n_atoms or 0, *tried])
