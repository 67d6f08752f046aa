"""Tables 1 and 2, in the paper's shape."""

from sdlrepro.records import METHODS, Record
from sdlrepro.report.statistics import TextureErrors, binomial
from sdlrepro.report.table import Table, signed


def table1(scores: dict[str, dict[str, Record]], about: dict[str, Record], solver: str) -> Table:
    """From test `scores[dataset][method]`, and each title and published row in `about`."""
    groups, data, notes = [], [], ""
    for name, by_method in scores.items():
        errors = {method: binomial(score) for method, score in by_method.items()}
        published = about[name]["published"]
        rows = [
            [about[name]["title"], *(f"{e.value:.2f}" for e in errors.values())],
            ["95% interval", *(f"{e.low:.2f}–{e.high:.2f}" for e in errors.values())],
        ]
        if published:
            rows.append(["published", *(str(published.get(method, "–")) for method in errors)])
        groups.append(rows)
        most = max(score["m"] for score in by_method.values())
        for method, score in by_method.items():
            if score["m"] < most:
                notes += f" {method} saw only {score['m']:,} samples of {about[name]['title']}."
        data += [
            {
                "dataset": name.lower(),
                "method": method,
                "error": error.value,
                "ci_low": error.low,
                "ci_high": error.high,
                "published": published.get(method),
                "n_train": by_method[method]["m"],
                "n_test": by_method[method]["n_test"],
            }
            for method, error in errors.items()
        ]
    n_sets = max(len(score.get("sets", [])) for score in by_method.values())
    caption = (
        f"Test error in percent, with exact binomial intervals. Each dictionary method is the "
        f"vote of {n_sets} {'sets' if n_sets > 1 else 'set'} of pairwise classifiers. "
        f"SDL is trained by the {solver} solver."
    )
    return Table(caption + notes, ["", *errors], groups, data)


def table2(name: str, records: list[Record], published: dict[int, Record], solver: str) -> Table:
    """`records` holds one texture run for each training size and repeat."""
    textures, ours, data = TextureErrors(records), [], []
    for m in textures.sizes:
        gain, cells = float(textures.gain(m)[0]), []
        for method, error in textures.errors(m).items():
            std = textures.std(m, method)
            cells.append(f"{error.value:.1f}" + ("" if std is None else f" ± {std:.1f}"))
            data.append(
                {
                    "dataset": name.lower(),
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
        [f"published, {m:,}", *(f"{row[method]:g}" for method in METHODS), f"{row['gain']}%"]
        for m in textures.sizes
        if (row := published.get(m))
    ]
    spread = f", as mean ± standard deviation over {textures.n_repeats} seeds"
    caption = (
        f"Test error in percent on the texture pair “{name}” for m training patches"
        f"{spread if textures.n_repeats > 1 else ''}. The gain is (REC BL − SDL-D BL)/REC BL. "
        f"SDL is trained by the {solver} solver."
    )
    groups = [ours, theirs] if theirs else [ours]
    return Table(caption, ["m", *METHODS, "Gain"], groups, data, "r" * (len(METHODS) + 2))
