"""`sdlrepro predict`: classify new files with a trained model."""

import argparse
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from sdlrepro._base.files import describe
from sdlrepro._base.spreadsheet import csv_text
from sdlrepro.data.dataset import class_name
from sdlrepro.data.inputs import read_inputs, read_recordings
from sdlrepro.data.layout import find_layout
from sdlrepro.data.reading import Reading
from sdlrepro.data.scale import Scale
from sdlrepro.estimators.storage import load
from sdlrepro.estimators.workflow_model import WorkflowModel

_IN_MEMORY_BYTES = 2**24
_BLOCK_ROWS = 4096
_CLOSED_PIPE = 141  # what a shell reports of a program that SIGPIPE ended


def predict(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sdlrepro predict",
        description="Print each input's label and its probability, as CSV.",
    )
    parser.add_argument("model", type=Path, help="such as models/leaves/sdl-d-l.npz")
    parser.add_argument(
        "paths",
        type=Path,
        nargs="+",
        metavar="path",
        help="an image, a recording, a table, a NumPy or .ts file, or a folder of them",
    )
    parser.add_argument(
        "--step",
        type=int,
        metavar="N",
        help="take each file for one long recording, and classify a window at every N steps",
    )
    parser.add_argument(
        "--probabilities", action="store_true", help="print each class's probability too"
    )
    given = parser.parse_intermixed_args(arguments)
    if given.step is not None and given.step < 1:
        parser.error("--step must be at least 1")
    logging.basicConfig(format="%(message)s")
    # Printed only at the end, so that a bad file leaves no half of a table.
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as table:
        try:
            model = _with_reading(load(given.model), given.model)
            rows = (
                _windows(model, given.paths, given.step)
                if given.step
                else _samples(model, given.paths, given.probabilities)
            )
            while block := list(islice(rows, _BLOCK_ROWS)):
                table.write(csv_text(block).encode("utf-8", "surrogateescape"))
            table.seek(0)
        except OSError as error:
            sys.exit(f"{error.filename or 'The predictions cannot be kept'}: {describe(error)}")
        except ValueError as error:
            sys.exit(str(error))
        return _print(table)


def _samples(model: WorkflowModel, paths: list[Path], every_class: bool) -> Iterator[Iterable]:
    shown = slice(None if every_class else 0)
    yield "input", "label", "probability", *model._probability_names[shown]
    for names, rows in read_inputs(paths, model.reading):
        winners, probabilities = model._decide(rows)
        for name, label, shares in zip(names, model.classes_[winners], probabilities, strict=True):
            yield name, class_name(label), *map(_share, [shares.max(), *shares[shown]])


def _windows(model: WorkflowModel, paths: list[Path], step: int) -> Iterator[Iterable]:
    for number, (name, series) in enumerate(read_recordings(paths, model.reading)):
        try:
            table = model._scan(series, step)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        if not number:
            yield "input", *table.columns[:3], "probability", *table.columns[3:]
        for start, stop, label, *shares in table.itertuples(index=False, name=None):
            # A window that lies in a gap has no label.
            verdict = [class_name(label), *map(_share, [max(shares), *shares])]
            yield name, start, stop, *(verdict if shares[0] >= 0 else [""] * len(verdict))


def _share(probability: float) -> str:
    return f"{probability:.4f}"


def _print(table: IO[bytes]) -> int:
    if sys.stdout is None:
        sys.exit("The predictions cannot be written: the output is closed.")
    try:
        while rest := table.read(2**16):
            while rest:  # an unbuffered stream may take only a part
                rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except OSError as error:
        # Or Python would try to flush again as it ends, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _CLOSED_PIPE
        sys.exit(f"The predictions cannot be written: {describe(error)}")
    return 0


def _with_reading(model: Any, path: Path) -> WorkflowModel:
    """A model that `save` wrote knows less of its data than one from the workflow."""
    if isinstance(model, WorkflowModel):
        return model
    if not hasattr(model, "classes_"):
        raise ValueError(f"{path} holds a {type(model).__name__}, which is not a classifier.")
    shape = getattr(model, "input_shape_", (model.n_features_in_,))
    names = vars(model).pop("feature_names_in_", getattr(model, "input_columns_", ()))
    if list(names) == [str(n) for n in range(len(names))]:  # pandas' stand-ins for names
        names = ()
    scale = Scale(*model.input_scale_.tolist()) if hasattr(model, "input_scale_") else None
    white = scale.white if scale else None
    if getattr(model, "preprocess", None):  # normalising makes the scale immaterial
        scale, white = None, 1
    form: dict[str, Any] = {}
    if getattr(model, "kind_", None) == "series":
        layout = find_layout(shape, "series")
        shape = layout.shape if layout.shape[2] > 1 else layout.shape[1:2]
        form = {"kind": "series", "channels_first": layout.channels_first}
        form["channels"] = tuple(model._channels)
    reading = Reading(
        shape,
        model.classes_.tolist(),
        white,
        columns=tuple(names),
        scale=scale,
        precise=True,
        **form,
    )
    return WorkflowModel([model], reading)
