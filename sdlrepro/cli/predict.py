"""`sdlrepro predict`: apply a trained model to new files."""

import argparse
import logging
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pydantic import ValidationError
from sklearn.base import is_outlier_detector, is_regressor

from sdlrepro._base.files import describe
from sdlrepro._base.spreadsheet import csv_text
from sdlrepro._base.values import FROM_YAML, problems
from sdlrepro.data.collection import Collection, series_lengths
from sdlrepro.data.conforming import as_series
from sdlrepro.data.files import new_files, read_new, read_single
from sdlrepro.data.names import class_name, meaning
from sdlrepro.data.options import Flags
from sdlrepro.data.scale import Scale
from sdlrepro.data.schema import Schema
from sdlrepro.estimators.events import UNKNOWN
from sdlrepro.estimators.storage import load
from sdlrepro.estimators.verdicts import FAR
from sdlrepro.estimators.workflow_model import WorkflowModel

if TYPE_CHECKING:
    import pandas as pd

_IN_MEMORY_BYTES = 2**24
_BLOCK_ROWS = 4096
_BATCH_VALUES = 2**23
_COVERAGE = 0.9
_LONGEST = 10  # times the longest training series, is the most that counts as one sample
_TRUTHS = {"true": True, "false": False}
_KEYS = {
    "time": "the column of times",
    "channels": "the columns to take, with commas between them",
    "rate": "steps in a second",
    "missing": "values that stand for a missing one, with commas between them",
    "id": "the column that names each series in a table of several",
    "ignore": "columns to leave out, with commas between them",
    "header": "the number of the header's row, or 0 for none",
    "dayfirst": "true or false: whether 05/03 is the fifth of March",
    "samples": "rows or columns",
}
_CLOSED_PIPE = 141  # what a shell reports of a program that SIGPIPE ended


class Form(NamedTuple):
    """How a model's outputs for one sample are printed: its probabilities, or its numbers."""

    header: list[str]
    cells: Callable[[np.ndarray], list[str]]


def predict(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sdlrepro predict",
        description="Print each input's label and probability, or value and interval, as CSV.",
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
        help="take each file for one long recording, and predict for a window at every N steps",
    )
    parser.add_argument(
        "--events",
        action="store_true",
        help="take each file for one long recording, and list what happens when",
    )
    parser.add_argument(
        "--background",
        action="append",
        metavar="CLASS",
        help="with --events, a class that is no event; it may be given several times",
    )
    parser.add_argument(
        "--probabilities", action="store_true", help="print each class's probability too"
    )
    parser.add_argument(
        "--coverage",
        type=float,
        metavar="P",
        help=f"how often an interval should hold the true value (default: {_COVERAGE})",
    )
    group = parser.add_argument_group("a source's keys, in place of those that the model remembers")
    for key, purpose in _KEYS.items():
        group.add_argument(f"--{key}", help=purpose)
    given = parser.parse_intermixed_args(arguments)
    stated = {key: text for key in _KEYS if (text := getattr(given, key)) is not None}
    for key, text in stated.items():
        is_list = Flags.model_fields[key].default_factory
        stated[key] = text.split(",") if is_list else _TRUTHS.get(text.lower(), text)
    try:
        keys = Flags.model_validate(stated, context=FROM_YAML)
    except ValidationError as error:
        parser.error("--{} {}".format(*next(problems(error))))
    if given.step is not None and given.step < 1:
        parser.error("--step must be at least 1")
    if given.background and not given.events:
        parser.error("--background needs --events")
    if given.events and given.coverage is not None:
        parser.error("--coverage is for numbers, and --events for classes")
    if given.events and given.probabilities:
        parser.error("an event has only its own probability; --step gives those of each class")
    logging.basicConfig(format="%(message)s")
    # Printed only at the end, so that a bad file leaves no half of a table.
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as table:
        try:
            model = _with_schema(load(given.model), given.model)
            keys = keys.over(model.schema_.keys)
            if is_outlier_detector(model):
                rows = _places(model, given, keys)
            elif given.events:
                rows = _events(model, given, keys)
            else:
                form = (_numbers if is_regressor(model) else _classes)(model, given)
                rows = (_windows if given.step else _samples)(model, form, given, keys)
            while block := list(islice(rows, _BLOCK_ROWS)):
                table.write(csv_text(block).encode("utf-8", "surrogateescape"))
            table.seek(0)
        except OSError as error:
            sys.exit(f"{error.filename or 'The predictions cannot be kept'}: {describe(error)}")
        except ValueError as error:
            sys.exit(str(error))
        return _print(table)


def _classes(model: Any, given: argparse.Namespace) -> Form:
    if given.coverage is not None:
        raise ValueError(f"--coverage is for numbers, but {given.model} predicts classes.")
    labels = list(map(class_name, model.classes_))
    shown = slice(None if given.probabilities or given.step else 0)

    def cells(shares: np.ndarray) -> list[str]:
        return [labels[shares.argmax()], *(f"{x:.4f}" for x in [shares.max(), *shares[shown]])]

    header = ["label", "probability", *(f"p_{label}" for label in labels[shown])]
    return Form(header, cells)


def _numbers(model: Any, given: argparse.Namespace) -> Form:
    if given.probabilities:
        raise ValueError(f"--probabilities is for classes, but {given.model} predicts numbers.")
    names, coverage = model.target_names_.tolist(), given.coverage
    try:
        model.margin(coverage := _COVERAGE if coverage is None else coverage)
    except ValueError as error:
        if given.coverage is not None:
            raise
        logging.warning("The intervals are left empty; see --coverage. %s", error)
        coverage = None

    def cells(outputs: np.ndarray) -> list[str]:
        values, gap_errors = np.split(outputs, 2)
        margins = model.margin(coverage, gap_errors) if coverage else values * np.nan
        rows = zip(np.c_[values, values - margins, values + margins].tolist(), margins, strict=True)
        return [_rounded(value, margin) for row, margin in rows for value in row]

    def columns(name: str) -> list[str]:
        return [name, "low", "high"] if len(names) == 1 else [name, f"{name}_low", f"{name}_high"]

    header = [column for name in names for column in columns(name)]
    return Form(header, cells)


def _rounded(value: float, margin: float) -> str:
    """To the margin's third digit, in any unit and at any offset."""
    if math.isnan(value):
        return ""
    return str(round(value, 2 - math.floor(math.log10(margin))) if margin > 0 else value)


def _samples(model: Any, form: Form, given: argparse.Namespace, keys: Flags) -> Iterator[Iterable]:
    yield "input", *form.header, *["novelty"] * model.has_novelty_
    for parts in _batches(given.paths, keys, model.schema_):
        names = np.concatenate([part.ids for part in parts])
        verdicts = model.verdicts(parts, **keys.stated)
        for name, outputs, novelty, is_far in zip(names, *verdicts, strict=True):
            if is_far:
                logging.warning("%s is %s.", name, FAR)
            yield name, *form.cells(outputs), *[f"{novelty:.3f}"] * model.has_novelty_


def _batches(paths: list[Path], keys: Flags, schema: Schema) -> Iterator[list[Collection]]:
    """A few files at a time, which bounds the memory."""
    parts, n_samples, largest = list[Collection](), 0, 0
    for file in new_files(paths, schema):
        if n_samples * largest > _BATCH_VALUES:
            yield parts
            parts, n_samples, largest = [], 0, 0
        for part in read_new(file, keys, schema):
            parts.append(_of_usual_length(part, keys, schema))
            n_samples, largest = n_samples + len(part), max(largest, part.samples[:1].size)
    yield parts


def _of_usual_length(part: Collection, keys: Flags, schema: Schema) -> Collection:
    for piece in part.pieces() if schema.kind == "series" else ():
        beyond = as_series(piece, schema, keys)[:, _LONGEST * schema.shape[0] :]
        if beyond.size and (lengths := series_lengths(beyond[:, : schema.shape[0]])).any():
            raise ValueError(
                f"{piece.name_of(lengths.argmax())} is over {_LONGEST} times as long as any series "
                "in training, so one answer would mean little. Give --events to list what happens "
                "when, or --step N for a window at every N steps."
            )
    return part


def _windows(model: Any, form: Form, given: argparse.Namespace, keys: Flags) -> Iterator[Iterable]:
    yield "input", "start", "stop", *(header := form.header + ["novelty"] * model.has_novelty_)
    scan = partial(model.scan, step=given.step)
    for name, table in _recordings(scan, given.paths, keys, model.schema_):
        outputs = table.iloc[:, 2 if is_regressor(model) else 3 :].to_numpy(float)
        for (start, stop), own in zip(table.iloc[:, :2].to_numpy(), outputs, strict=True):
            values, novelty = np.split(own, [len(own) - model.has_novelty_])
            cells = form.cells(values) + [f"{x:.3f}" for x in novelty]
            yield name, start, stop, *([""] * len(header) if np.isnan(own[0]) else cells)


def _events(model: Any, given: argparse.Namespace, keys: Flags) -> Iterator[Iterable]:
    if not hasattr(model, "events"):
        raise ValueError(f"--events is for classes, but {given.model} predicts none.")
    classes = {class_name(label): label for label in model.classes_.tolist()}
    labels = {UNKNOWN: UNKNOWN} | {meaning(name): x for name, x in classes.items()} | classes
    quiet = [labels.get(name, labels.get(meaning(name))) for name in given.background or ()]
    if None in quiet:
        name = given.background[quiet.index(None)]
        raise ValueError(f"--background is {name!r}, but the classes are {', '.join(classes)}.")
    find = partial(model.events, background=quiet, step=given.step)
    for number, (name, table) in enumerate(_recordings(find, given.paths, keys, model.schema_)):
        if not number:
            yield "input", *table.columns
        table["label"] = table["label"].map(class_name)
        yield from ((name, *row) for row in table.round({"probability": 4}).itertuples(index=False))


def _recordings(
    compute: Callable[..., "pd.DataFrame"], paths: list[Path], keys: Flags, schema: Schema
) -> Iterator[tuple[str, "pd.DataFrame"]]:
    """Each file's name, and its table."""
    for file in new_files(paths, schema):
        [name] = (recording := read_single(file, keys, schema)).ids
        try:
            yield name, compute(recording, **keys.stated)
        except ValueError as error:
            raise ValueError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None


def _places(detector: Any, given: argparse.Namespace, keys: Flags) -> Iterator[Iterable]:
    """Each input's novel places, or else its strangest one, so that every input has a row."""
    for option in ("step", "events", "probabilities", "coverage"):
        if getattr(given, option):
            raise ValueError(f"{given.model} locates what is novel, and takes no --{option}.")
    schema = detector.schema_
    parts = (own for file in new_files(given.paths, schema) for own in read_new(file, keys, schema))
    for number, sample in enumerate(part[n : n + 1] for part in parts for n in range(len(part))):
        places = detector.locate(sample, **keys.stated).round({"score": 3})
        if not number:
            yield "input", *places.columns
        shown = places[places.is_novel] if places.is_novel.any() else places.head(1)
        for row in shown.itertuples(index=False):
            yield sample.ids[0], *row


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


def _with_schema(model: Any, path: Path) -> Any:
    """A classifier of flat rows knows only their names and their range."""
    if not hasattr(model, "predict"):
        raise ValueError(f"{path} holds a {type(model).__name__}, which predicts nothing.")
    if hasattr(model, "schema_"):
        return model
    names = vars(model).pop("feature_names_in_", getattr(model, "input_columns_", ()))
    is_raw = hasattr(model, "input_scale_") and not model.preprocess
    scale = Scale(*model.input_scale_.tolist()) if is_raw else None
    shape, classes = (model.n_features_in_,), model.classes_.tolist()
    return WorkflowModel([model], Schema(None, shape, classes, columns=tuple(names), scale=scale))
