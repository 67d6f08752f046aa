"""The paper's claims, and the evidence on each. `verdicts` judges it."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product

import numpy as np

from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.report.statistics import Estimate, Runs, difference, estimate, summarise
from sdlrepro.benchmark.report.table import Table
from sdlrepro.benchmark.report.table1 import Published, by_dataset, solver_names
from sdlrepro.replication.records import KernelComparison, SurveyedPair, TextureRun
from sdlrepro.replication.survey.report import over_pairs
from sdlrepro.replication.textures.report import TextureErrors, trend
from sdlrepro.replication.verdicts import Claim, claims_table

FAR = 10.0  # points of error that make one method "far ahead" of another
SIMILAR = 0.5  # points of error by which a method may trail and still be no worse
FEW = 1000  # a training set below this size counts as small

_LINEAR_ORDERS = [("SDL-D L", "SDL-G L"), ("SDL-G L", "REC L")]
_DIGIT_ORDERS = [*_LINEAR_ORDERS, ("REC BL", "REC L"), ("SDL-D L", "SVM-Gauss")]
_TEXTURE_ORDERS = [*_LINEAR_ORDERS, ("SDL-G BL", "REC BL")]
_K_IS_AS_GOOD = "K does as well as the Fisher kernel"
_BATCH_BEATS_REC = "Batch SDL-D L beats REC L"
_batch_claim = partial(Claim, counts_as="The paper's algorithm beats REC", solver="batch")


def judge_claims(
    cells: Runs,
    variants: Runs,
    textures: list[TextureRun],
    texture_variants: list[TextureRun],
    survey: list[SurveyedPair],
    probe: Runs,
    published: Mapping[str, Published],
    published_textures: Mapping[int, Published],
    published_survey: Mapping[int, Published],
    conditions: Mapping[str, KernelComparison],
    titles: Mapping[str, str],
) -> Table:
    table1, pairs = by_dataset(cells), [pair.runs for pair in survey]
    one_pair = list(texture_claims(textures, published_textures))
    counted = [one for name in table1 for one in digit_claims(name, table1[name], published[name])]
    counted += survey_claims(pairs, published_survey) if pairs else one_pair
    counted += batch_digit_claims(variants, table1, published)
    counted += batch_texture_claims(texture_variants, published_textures)
    counted += probe_claims(probe)
    counted += bilinear_claims(variants)
    counted += multiclass_claims(variants)
    counted += kernel_claims(variants, conditions)

    shown, controls = one_pair * bool(pairs), list(step_controls(variants))
    for name, row in by_dataset(_rows_of(variants, "new data")).items():
        shown += digit_claims(name, row, {})
    every = without_undertrained(counted, controls)
    every += [claim._replace(counts_as="") for claim in shown + controls]
    return claims_table(every, titles, solver_names(cells, *textures[0].solvers))


def digit_claims(name: str, cells: Mapping[str, Runs], published: Published) -> Iterator[Claim]:
    if published and "SDL-D L" in cells:
        text = "SDL-D L reaches its error"
        yield _reaching(text, name, cells["SDL-D L"], published, counts_as=text)
    for winner, loser in _DIGIT_ORDERS:
        # A rival that was trained on fewer samples proves nothing.
        sizes = [cells[one][0].training.n_samples for one in (winner, loser) if one in cells]
        if len(sizes) == 2 and sizes[0] == sizes[1]:
            text, theirs = f"{winner} beats {loser}", _published_lead(published, winner, loser)
            ours = difference(cells[loser], cells[winner])
            yield Claim(text, name, ours, theirs, text, methods=(winner, loser))


def texture_claims(runs: list[TextureRun], published: Mapping[int, Published]) -> Iterator[Claim]:
    """On one pair of textures. The intervals resample spatial blocks and seeds."""
    name, errors = runs[0].label.dataset, TextureErrors(runs)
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


def probe_claims(points: Runs) -> Iterator[Claim]:
    """The probe's error at the first μ against its error at the last."""
    if len(points) > 1:
        text = "The dictionaries discriminate"
        yield Claim(text, points[0].label.dataset, _lead(points[-1], points[0]), None, text)


def batch_digit_claims(
    variants: Runs, table1: Mapping[str, Mapping[str, Runs]], published: Mapping[str, Published]
) -> Iterator[Claim]:
    """Does the paper's own algorithm give the paper's results?"""
    for run in _rows_of(variants, "solver"):
        if run.label.method == "SDL-D L" and run.training.options["solver"] == "batch":
            if theirs := published.get(name := run.label.dataset, {}):
                counts_as = "The paper's algorithm reaches its error"
                claim = _reaching("Batch SDL-D L reaches its error", name, [run], theirs, counts_as)
                yield claim._replace(solver="batch")
            if rec := table1.get(name, {}).get("REC L"):
                printed = _published_lead(theirs, "SDL-D L", "REC L")
                yield _batch_claim(_BATCH_BEATS_REC, name, difference(rec, [run]), printed)


def batch_texture_claims(
    variants: list[TextureRun], published: Mapping[int, Published]
) -> Iterator[Claim]:
    """Of a method's several runs by the paper's algorithm, the best on validation speaks for it."""
    batch = [run for run in variants if run.methods[run.label.method].solver == "batch"]
    for method in dict.fromkeys(run.label.method for run in batch):
        own = (run for run in batch if run.label.method == method)
        best = min(own, key=lambda run: run.methods[method].chosen.error or 0)
        name, errors, theirs = best.label.dataset, TextureErrors([best]), published.get(best.m, {})
        if method == "SDL-D L":
            ours = summarise(errors.lead(best.m, method, "REC L"))
            yield _batch_claim(
                _BATCH_BEATS_REC, name, ours, _published_lead(theirs, method, "REC L")
            )
        elif method == "SDL-D BL":
            text, ours = "Batch SDL-D BL gains on REC BL", summarise(errors.gain(best.m))
            yield _batch_claim(text, name, ours, theirs.get("gain"), unit="% gain")


def step_controls(variants: Runs) -> Iterator[Claim]:
    """Does SDL-G do better with more steps? That is our question, and no claim of the paper."""
    for many, few in _matches(variants, "steps"):
        more, fewer = (run.training.options.get("max_iter") or 0 for run in (many, few))
        if many.label.method == few.label.method == "SDL-G L" and more > fewer > 0:
            yield Claim("More steps help SDL-G L", many.label.dataset, _lead(many, few))


def without_undertrained(claims: list[Claim], controls: list[Claim]) -> list[Claim]:
    """Where more steps clearly help SDL-G, its short training in Table 1 proves nothing."""
    unfair = {control.dataset for control in controls if control.ours.low > 0}
    return [one for one in claims if one.dataset not in unfair or "SDL-G L" not in one.methods]


def bilinear_claims(variants: Runs) -> Iterator[Claim]:
    for rec, rival in _matches(variants, "bilinear"):
        if rec.label.method == "REC BL" and rival.label.method in ("SDL-G BL", "SDL-D BL"):
            text, ours = f"{rival.label.method} gains nothing on REC BL", _lead(rec, rival)
            counts_as = "On digits, supervision adds nothing to BL"
            yield Claim(text, rec.label.dataset, ours, None, counts_as, bound=-SIMILAR)


def multiclass_claims(variants: Runs) -> Iterator[Claim]:
    """No verdict, unless a softmax was offered as many atoms as the pairwise models have."""
    matches = [
        (pairwise, rival)
        for pairwise, rival in _matches(variants, "multiclass")
        if [one.training.options.get("multiclass") for one in (pairwise, rival)]
        == ["ovo", "softmax"]
    ]
    for pairwise, rival in matches:
        offered = [_most_atoms(other) for one, other in matches if one is pairwise]
        if max(offered) >= (pairwise.training.n_atoms or 0):
            text, ours = f"Pairwise beats {rival.label.variant}", _lead(pairwise, rival)
            yield Claim(text, rival.label.dataset, ours, None, "Pairwise beats softmax")


def kernel_claims(variants: Runs, conditions: Mapping[str, KernelComparison]) -> Iterator[Claim]:
    """§3.2: K is about as good as the Fisher kernel, and better with few or noisy samples."""
    rows = {(run.label.variant, run.label.method): run for run in _rows_of(variants, "kernels")}
    for variant, condition in conditions.items():
        # A dictionary leaves its own samples with residuals unlike those of any new sample.
        if condition.held_out:
            ours, fisher = rows[variant, "SVM-K"], rows[variant, "SVM-Fisher"]
            is_hard = ours.training.n_samples < FEW or condition.noise > 0
            verb, bound = ("beats", 0.0) if is_hard else ("is no worse than", -SIMILAR)
            text, gap = f"K {verb} Fisher, {variant}", _lead(ours, fisher)
            yield Claim(text, ours.label.dataset, gap, None, _K_IS_AS_GOOD, bound=bound)


def _reaching(text: str, name: str, runs: Runs, published: Published, counts_as: str) -> Claim:
    error = published["SDL-D L"]
    return Claim(text, name, estimate(runs), error, counts_as, "≤", error, "% error")


def _published_lead(published: Published, winner: str, loser: str) -> float | None:
    return published[loser] - published[winner] if published else None


def _lead(winner: Predictions, loser: Predictions) -> Estimate:
    return difference([loser], [winner])


def _rows_of(variants: Runs, experiment: str) -> Runs:
    return [run for run in variants if run.label.experiment == experiment]


def _matches(variants: Runs, experiment: str) -> Iterator[tuple[Predictions, Predictions]]:
    """Every two rows of an experiment that share their data set, in both orders."""
    pairs = product(_rows_of(variants, experiment), repeat=2)
    return ((a, b) for a, b in pairs if a.label.dataset == b.label.dataset)


def _most_atoms(softmax: Predictions) -> int:
    tried = (trial.choice.get("n_components", 0) for trial in softmax.training.trials)
    return max([softmax.training.n_atoms or 0, *tried])
