"""The evidence on each claim, its two verdicts, and how they are counted."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from sdlrepro.benchmark.predictions import Predictions, Training
from sdlrepro.benchmark.records import Label, Trial
from sdlrepro.benchmark.report.statistics import Estimate
from sdlrepro.learning.settings import METHODS
from sdlrepro.replication import claims
from sdlrepro.replication.extensions import extensions_table
from sdlrepro.replication.records import KernelComparison, TextureRun, TextureScore
from sdlrepro.replication.survey.report import rank_correlation
from sdlrepro.replication.verdicts import Claim, claims_table, tally


def score(n_wrong, method="SDL-D L", experiment="", variant="", n_samples=5, **fields):
    label, rows = Label("d", method, experiment, variant), np.arange(2007)
    return Predictions(label, Training(n_samples, **fields), 0 * rows, 1 * (rows < n_wrong), rows)


def run(m, solver="stochastic", **errors):
    """Each method has 20% error in every block, unless it is named, as in SDL_D_BL=15."""
    own = {name: errors.get(name.replace("-", "_").replace(" ", "_"), 20) for name in METHODS}
    methods = {name: TextureScore(Trial({}, 0), e, [e] * 8, [], solver) for name, e in own.items()}
    return TextureRun(Label("t", "SDL-D BL"), m, [100] * 8, methods)


def by_text(found):
    return {claim.text: claim for claim in found}


@pytest.mark.parametrize(
    ("interval", "relation", "verdict"),
    [
        ((1.1, 3), ">", "reproduced"),
        ((0.9, 3), ">", "inconclusive"),
        ((-1, 0.9), ">", "not reproduced"),
        ((-1, 0.9), "≤", "reproduced"),
        ((0.9, 3), "≤", "inconclusive"),
        ((1.1, 3), "≤", "not reproduced"),
        ((np.nan, np.nan), ">", "inconclusive"),
    ],
)
def test_the_verdict_on_the_direction(interval, relation, verdict):
    assert Claim("", "", Estimate(0, *interval), relation=relation, bound=1).verdict == verdict


@pytest.mark.parametrize(
    ("published", "verdict"), [(3.13, "smaller"), (1, "consistent"), (0.1, "larger"), (None, None)]
)
def test_the_verdict_on_the_size(published, verdict):
    assert Claim("", "", Estimate(0.95, 0.4, 1.49), published).size_verdict == verdict


def test_an_error_whose_interval_only_touches_the_published_one_is_not_reproduced():
    [claim] = claims.digit_claims("d", {"SDL-D L": [score(88)]}, {"SDL-D L": 3.54})
    assert claim.ours.value == pytest.approx(4.38, abs=0.01)
    assert (claim.verdict, claim.size_verdict) == ("inconclusive", "consistent")


def test_claims_point_the_right_way():
    cells = {"SDL-D L": [score(10)], "SDL-G L": [score(60)], "REC L": [score(30)]}
    assert {claim.text: claim.verdict for claim in claims.digit_claims("d", cells, {})} == {
        "SDL-D L beats SDL-G L": "reproduced",
        "SDL-G L beats REC L": "not reproduced",
    }


def test_each_claim_counts_once_with_its_weakest_row():
    sure, unsure = Estimate(2, 1, 3), Estimate(0, -1, 1)
    pieces = [
        Claim("a", "x", sure, 2, "a"),
        Claim("b", "x", sure, 2, "b"),
        Claim("shown", "x", Estimate(-2, -3, -1), 2),
        Claim("a", "y", unsure, 2, "a"),
        Claim("c", "y", sure, None, "c"),
    ]
    table = claims_table(pieces, {}, "stochastic")
    assert [row["claim"] for row in table.data] == ["a", "a", "b", "c", "shown"]
    verdicts = {"a": "inconclusive", "b": "reproduced", "c": "reproduced"}
    assert tally(table.data) == (verdicts, {"a": False, "b": True})
    assert "2 reproduced, 1 inconclusive and 0 not reproduced" in table.caption


def test_growth_is_a_trend_over_every_size_and_not_the_gap_between_the_ends():
    sizes, errors = (10, 100, 1000, 10000), (20, 10, 20, 19)
    runs = [run(m, SDL_D_BL=error) for m, error in zip(sizes, errors, strict=True)]
    published = {m: dict.fromkeys(METHODS, 1) | {"gain": 4 * np.log10(m)} for m in sizes}
    found = by_text(claims.texture_claims(runs, published))
    growth = found["The gain grows with m"]
    slope = stats.linregress(np.log10(sizes), [0, 50, 0, 5]).slope
    assert (growth.ours.value, growth.published) == pytest.approx((slope, 4))
    assert growth.verdict == "not reproduced"
    assert [text for text in found if "gain" in text] == ["SDL-D BL gains on REC BL", growth.text]


def test_the_survey_is_judged_on_its_median_pair():
    pairs = [[run(9, SDL_D_BL=error)] for error in [19] * 8 + [2] * 3]
    gain = by_text(claims.survey_claims(pairs, {9: dict.fromkeys(METHODS, 1) | {"gain": 95}}))[
        "SDL-D BL gains on REC BL"
    ]
    assert (gain.dataset, gain.ours.value, gain.ours.high) == ("survey", 5, 90)
    assert (gain.verdict, gain.size_verdict) == ("reproduced", "smaller")


def test_only_the_batch_solver_speaks_for_the_papers_algorithm():
    batch, ours = (
        score(n, experiment="solver", options={"solver": s}) for n, s in [(120, "batch"), (9, "")]
    )
    published = {"d": {"SDL-D L": 3.54, "REC L": 6.83}}
    level, order = claims.batch_digit_claims(
        [ours, batch], {"d": {"REC L": [score(200)]}}, published
    )
    assert (level.verdict, level.size_verdict, order.verdict) == (
        "not reproduced",
        "larger",
        "reproduced",
    )
    variants = [
        run(9, solver, SDL_D_BL=error) for error, solver in [(22, "batch"), (10, "stochastic")]
    ]
    [gain] = claims.batch_texture_claims(variants, {})
    assert (gain.ours.value, gain.verdict) == (-10, "not reproduced")


def test_the_batch_run_that_validates_best_is_judged_whatever_its_test_error():
    variants = []
    for validation, test in [(19, 10), (18, 25), (21, 15)]:
        one = run(9, "batch", SDL_D_BL=test)
        one.methods["SDL-D BL"] = replace(one.methods["SDL-D BL"], chosen=Trial({}, validation))
        variants.append(one)
    [gain] = claims.batch_texture_claims(variants, {})
    assert gain.ours.value == -25


def test_a_texture_variant_is_listed_with_the_rec_that_it_is_judged_against():
    variant = run(9, "batch", SDL_D_BL=15, REC_BL=18)
    [row] = extensions_table([], [], [variant], [], {}).data
    assert (row["error"], row["rec_error"]) == pytest.approx((15, 18))


def test_generative_training_is_judged_in_both_forms_on_textures():
    found = by_text(claims.texture_claims([run(9, SDL_G_L=15, SDL_G_BL=25)], {}))
    verdicts = [found[f"SDL-G {form} beats REC {form}"].verdict for form in ("L", "BL")]
    assert verdicts == ["reproduced", "not reproduced"]


@pytest.mark.parametrize(("n_wrong", "n_judged"), [(60, 3), (20, 1)])
def test_sdl_g_gets_no_verdict_where_more_steps_help_it(n_wrong, n_judged):
    steps = [
        score(n, "SDL-G L", "steps", options={"max_iter": s}) for n, s in [(60, 2), (n_wrong, 9)]
    ]
    cells = {name: [score(30)] for name in ("SDL-D L", "SDL-G L", "REC L", "REC BL")}
    controls = list(claims.step_controls(steps))
    assert (
        len(claims.without_undertrained(list(claims.digit_claims("d", cells, {})), controls))
        == n_judged
    )


def test_a_softmax_with_fewer_atoms_gets_no_verdict():
    pairwise = score(10, experiment="multiclass", options={"multiclass": "ovo"}, n_atoms=1440)
    small = score(10, experiment="multiclass", options={"multiclass": "softmax"}, n_atoms=128)
    trials = [Trial({"n_components": k}, 1) for k in (128, 1440)]
    offered = replace(small, training=replace(small.training, trials=trials))
    assert not list(claims.multiclass_claims([pairwise, small]))
    assert len(list(claims.multiclass_claims([pairwise, offered]))) == 1


def test_kernels_on_a_dictionary_of_their_own_samples_get_no_verdict():
    conditions = {
        name: KernelComparison(8, 0.1, [1], m, 0, None, held_out)
        for name, m, held_out in [("own", 300, False), ("few", 300, True), ("many", 6000, True)]
    }
    scores = [
        score(9, kernel, "kernels", name, condition.m)
        for name, condition in conditions.items()
        for kernel in ("SVM-K", "SVM-Fisher")
    ]
    assert {claim.text: claim.verdict for claim in claims.kernel_claims(scores, conditions)} == {
        "K beats Fisher, few": "not reproduced",
        "K is no worse than Fisher, many": "reproduced",
    }


def test_the_rank_correlation_is_spearmans():
    first, second = np.random.default_rng(0).integers(0, 5, (2, 30))
    assert rank_correlation(first, second) == pytest.approx(stats.spearmanr(first, second)[0])
    assert rank_correlation(first, 0 * second) == 0
