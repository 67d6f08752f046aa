"""Table 2, in the paper's shape."""

from collections.abc import Mapping

from sdlrepro.benchmark.report.statistics import summarise
from sdlrepro.benchmark.report.table import Table, signed
from sdlrepro.benchmark.report.table1 import Published, agreement, with_spread
from sdlrepro.replication.textures.errors import TextureErrors
from sdlrepro.replication.textures.records import TextureRun


def table2(
    title: str, runs: list[TextureRun], published: Mapping[int, Published], solver: str
) -> Table:
    """`runs` holds one for each training size and repeat."""
    textures, methods, ours, data = TextureErrors(runs), list(runs[0].methods), [], []
    for m in textures.sizes:
        gain, cells = summarise(textures.gain(m)), []
        for method, error in textures.errors(m).items():
            std = textures.std(m, method)
            cells.append(with_spread(error.value, std, 1))
            theirs = published.get(m, {}).get(method)
            own = gain if method == "SDL-D BL" else (None,) * 3
            data.append(
                {
                    "dataset": runs[0].dataset,
                    "m": m,
                    "method": method,
                    "error": error.value,
                    "std": std,
                    "gain": own[0],
                    "published": theirs,
                    "ci_low": error.low,
                    "ci_high": error.high,
                    "gain_low": own[1],
                    "gain_high": own[2],
                    "consistent": error.covers(theirs),
                }
            )
        ours.append([f"{m:,}", *cells, f"{signed(gain.value, 0)}%"])
    printed = [
        [f"published, {m:,}", *(f"{row[method]:g}" for method in methods), f"{row['gain']}%"]
        for m in textures.sizes
        if (row := published.get(m))
    ]
    seeds = f", as mean ± standard deviation over {textures.n_repeats} seeds"
    caption = (
        f"Test error in percent on the textures {title} for m training patches"
        f"{seeds if textures.n_repeats > 1 else ''}. The gain is (REC BL − SDL-D BL)/REC BL. "
        f"SDL is trained by the {solver} solver. The CSV has intervals.{agreement(data)}"
    )
    groups = [ours, printed] if printed else [ours]
    return Table(caption, ["m", *methods, "Gain"], groups, data, "r" * (len(methods) + 2))
