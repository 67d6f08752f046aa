"""The long CSVs of a comparison: every split, every prediction, and every class."""

from collections.abc import Iterator, Mapping

import numpy as np

from sdlrepro.benchmark.comparison.resampling import Draw, draw_split
from sdlrepro.benchmark.comparison.results import Result
from sdlrepro.data.dataset import Dataset

Rows = Iterator[list[object]]
Results = list[tuple[Draw, Result]]


def split_rows(data: Dataset, draws: list[Draw]) -> Rows:
    yield [*_keys(draws[0]), "input", "part"]
    for draw in draws:
        try:
            split = draw_split(data, draw)
        except ValueError:  # the table says why there is none
            continue
        for part, rows in zip(("train", "test"), split, strict=True):
            yield from ([*_keys(draw).values(), name, part] for name in data.inputs[rows].tolist())


def prediction_rows(data: Dataset, first: Draw, results: Results) -> Rows:
    """With each class's probability, or else its score, if the column gives them."""
    names, scored = data.class_names, [one for _, one in results if one.has_scores]
    prefix = "p" if all(one.are_probabilities for one in scored) else "score"
    shown = names if scored else ()
    yield [*_keys(first), "input", "true", "predicted", *(f"{prefix}_{name}" for name in shown)]
    for draw, one in results:
        for name, true, predicted, scores in zip(
            data.inputs[one.rows], one.y, one.predicted, one.scores.tolist(), strict=True
        ):
            yield [
                *_keys(draw).values(),
                name,
                names[true],
                names[predicted],
                *scores[: len(shown)],
            ]


def class_rows(data: Dataset, first: Draw, results: Mapping[str, Results]) -> Rows:
    """`results` goes by method."""
    measures = ["n_test", "recall", "precision", "f1"]
    yield ["method", *_keys(first), "class", *measures]
    for method, own in results.items():
        for draw, one in own:
            values = one.by_class()
            for name, *row in zip(
                data.class_names, *(values[key] for key in measures), strict=True
            ):
                yield [
                    method,
                    *_keys(draw).values(),
                    name,
                    *("" if np.isnan(x) else x for x in row),
                ]


def _keys(draw: Draw) -> dict[str, int]:
    return {"split": draw.number} | ({"n_per_class": draw.n_per_class} if draw.n_per_class else {})
