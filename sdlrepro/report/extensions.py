"""The table of experiments that the paper does not report."""

from itertools import groupby

from sdlrepro.records import Record, read_record
from sdlrepro.report.statistics import Estimate, TextureErrors, binomial
from sdlrepro.report.table import Table

_LABELS = ("experiment", "dataset", "variant", "method")


def extensions_table(
    entries: list[Record], textures: dict[str, list[Record]], solver: str
) -> Table:
    """Each entry has the four labels and a test "score". `textures` maps pairs to their runs."""
    data = [_row(entry, entry["score"], binomial(entry["score"])) for entry in entries]
    for name, records in textures.items():
        errors = TextureErrors(records)
        m = errors.sizes[-1]
        for method, error in errors.errors(m).items():
            labels = ("textures", name, "largest size", method)
            data.append(_row(dict(zip(_LABELS, labels, strict=True)), {"m": m}, error))

    groups = []
    for _, rows in groupby(data, lambda row: row["experiment"]):
        groups.append(
            [
                [
                    "" if index else row["experiment"],
                    *(row[key] for key in _LABELS[1:]),
                    f"{row['m']:,}",
                    f"{row['error']:.2f}",
                    f"{row['ci_low']:.2f}–{row['ci_high']:.2f}",
                ]
                for index, row in enumerate(rows)
            ]
        )
    caption = (
        "Beyond the paper: test error in percent, for m labelled samples. Intervals are binomial, "
        "and for textures a bootstrap over spatial blocks. Unless the variant says otherwise, a "
        f"row is one set of pairwise classifiers and SDL is trained by the {solver} solver."
    )
    header = ["Experiment", "Data", "Variant", "Method", "m", "Error", "95% interval"]
    return Table(caption, header, groups, data, "llllrrr", "footnotesize")


def _row(labels: Record, score: Record, error: Estimate) -> Record:
    return {
        "dataset": labels["dataset"].lower(),
        "method": labels["method"],
        "error": error.value,
        "ci_low": error.low,
        "ci_high": error.high,
        "published": None,
        "experiment": labels["experiment"],
        "variant": labels["variant"],
        "m": score["m"],
        "log_loss": score.get("log_loss"),
        "calibration_error": score.get("calibration_error"),
    }


def set_entries(dataset: str, score: Record) -> list[Record]:
    """Table 1's SDL-D L, taken apart: each set alone, then their vote."""
    labels = {"experiment": "sets", "dataset": dataset, "method": "SDL-D L"}
    alone = [
        labels | {"variant": f"rank {rank} alone", "score": {"m": score["m"]} | one}
        for rank, one in enumerate(score["sets"], start=1)
    ]
    return [*alone, labels | {"variant": f"{len(alone)} sets voting", "score": score}]


def read_entries(files: Record) -> list[Record]:
    """Entries from "variants" and "kernels", which pair labels with the paths of their scores."""
    entries = [labels | {"score": read_record(path)} for labels, path in files["variants"]]
    for labels, path in files["kernels"]:
        entries += [
            labels | {"experiment": "kernels", "method": method, "score": score}
            for method, score in read_record(path).items()
        ]
    return entries
