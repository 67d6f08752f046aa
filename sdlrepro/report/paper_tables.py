"""Tables 1 and 2, in the paper's shape."""

from collections.abc import Mapping

from sdlrepro.records import Score, TextureRun
from sdlrepro.report.statistics import TextureErrors, binomial, by_dataset, lead
from sdlrepro.report.table import Table, signed

Published = Mapping[str, float]  # one row of the paper's tables, by column

_YARDSTICK = "SDL-D L"  # every other column is compared with it
_UNEVEN = 1.5  # the largest class over the smallest, from which the balanced error is shown
_SETS = {"ovo": "pairwise", "ovr": "one-vs-all", "softmax": "softmax"}


def credit(scores: list[Score]) -> str:
    """A sentence for a caption, so that our own model is not taken for one of the paper's."""
    is_shown = any(score.label.method == "Shift-invariant" for score in scores)
    return " Shift-invariant is our own model, and not a method of the paper." * is_shown


def table1(
    scores: list[Score], titles: Mapping[str, str], published: Mapping[str, Published], solver: str
) -> Table:
    """From each cell's test score. `titles` and `published` go by data set."""
    groups, data, notes = [], [], ""
    for name, columns in by_dataset(scores).items():
        errors = {method: binomial(score) for method, score in columns.items()}
        gaps = {
            method: lead(columns[_YARDSTICK], score) if method != _YARDSTICK else None
            for method, score in columns.items()
            if _YARDSTICK in columns
        }
        theirs = published.get(name, {})
        rows = [
            [titles[name], *(f"{e.value:.2f}" for e in errors.values())],
            ["95% interval", *(f"{e.low:.2f}–{e.high:.2f}" for e in errors.values())],
        ]
        if max(score.unevenness for score in columns.values()) >= _UNEVEN:
            rows.append(["balanced error", *(f"{s.balanced_error:.2f}" for s in columns.values())])
        if any(gaps.values()):
            spans = (f"{signed(g.low)} to {signed(g.high)}" if g else "" for g in gaps.values())
            rows += [
                [f"minus {_YARDSTICK}", *(signed(g.value) if g else "" for g in gaps.values())],
                ["paired interval", *spans],
            ]
        if theirs:
            rows.append(["published", *(str(theirs.get(method, "–")) for method in columns)])
        groups.append(rows)
        most = max(score.n_train for score in columns.values())
        for method, score in columns.items():
            if score.n_train < most:
                notes += f" {method} saw only {score.n_train:,} samples of {titles[name]}."
            if method.startswith("SDL") and score.sets and score.sets[0].options["method"] == "rec":
                notes += f" On {titles[name]}, {method} is its REC start, which validated better."
            difference, low, high = gaps.get(method) or (None, None, None)
            data.append(
                {
                    "dataset": name,
                    "method": method,
                    "error": score.error,
                    "ci_low": errors[method].low,
                    "ci_high": errors[method].high,
                    "published": theirs.get(method),
                    "n_train": score.n_train,
                    "n_test": score.n_test,
                    "difference": difference,
                    "difference_low": low,
                    "difference_high": high,
                    "balanced_error": score.balanced_error,
                }
            )
    caption = "Test error in percent, with exact binomial intervals."
    if max(score.unevenness for score in scores) >= _UNEVEN:
        caption += " Where classes are uneven, the balanced error is the mean of their errors."
    if any(gaps.values()):
        caption += f" The difference from {_YARDSTICK} has a paired 95% bootstrap interval."
    if n_sets := max(len(score.sets) for score in scores):
        forms = {_SETS[one.options["multiclass"]] for score in scores for one in score.sets}
        caption += (
            f" Each dictionary method is the vote of {n_sets} {'sets' if n_sets > 1 else 'set'} of "
            f"{' or '.join(sorted(forms))} classifiers. SDL is trained by the {solver} solver."
        )
    return Table(
        caption + credit(scores) + notes, ["", *columns], groups, data, size="footnotesize"
    )


def table2(
    title: str, runs: list[TextureRun], published: Mapping[int, Published], solver: str
) -> Table:
    """`runs` holds one for each training size and repeat."""
    textures, methods, ours, data = TextureErrors(runs), list(runs[0].methods), [], []
    for m in textures.sizes:
        gain, cells = float(textures.gain(m)[0]), []
        for method, error in textures.errors(m).items():
            std = textures.std(m, method)
            cells.append(f"{error.value:.1f}" + ("" if std is None else f" ± {std:.1f}"))
            data.append(
                {
                    "dataset": runs[0].dataset,
                    "m": m,
                    "method": method,
                    "error": error.value,
                    "std": std,
                    "gain": gain if method == "SDL-D BL" else None,
                    "published": published.get(m, {}).get(method),
                    "ci_low": error.low,
                    "ci_high": error.high,
                }
            )
        ours.append([f"{m:,}", *cells, f"{signed(gain, 0)}%"])
    theirs = [
        [f"published, {m:,}", *(f"{row[method]:g}" for method in methods), f"{row['gain']}%"]
        for m in textures.sizes
        if (row := published.get(m))
    ]
    spread = f", as mean ± standard deviation over {textures.n_repeats} seeds"
    caption = (
        f"Test error in percent on the texture pair “{title}” for m training patches"
        f"{spread if textures.n_repeats > 1 else ''}. The gain is (REC BL − SDL-D BL)/REC BL. "
        f"SDL is trained by the {solver} solver."
    )
    groups = [ours, theirs] if theirs else [ours]
    return Table(caption, ["m", *methods, "Gain"], groups, data, "r" * (len(methods) + 2))
