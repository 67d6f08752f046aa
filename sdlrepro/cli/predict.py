"""`sdlrepro predict`: classify new files with a trained model."""

import argparse
import logging
import sys
from pathlib import Path
from typing import Any

from sdlrepro._base.files import describe
from sdlrepro._base.spreadsheet import csv_text
from sdlrepro.data.dataset import class_name
from sdlrepro.data.inputs import read_inputs
from sdlrepro.data.reading import Reading
from sdlrepro.estimators.storage import load
from sdlrepro.estimators.workflow_model import WorkflowModel


def predict(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sdlrepro predict",
        description="Print each input's label and its probability, as CSV.",
    )
    parser.add_argument("model", type=Path, help="such as models/leaves/sdl-d-l.npz")
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="path", help="an image, a folder, .csv, .tsv or .npz"
    )
    given = parser.parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    rows: list[tuple] = [("input", "label", "probability")]
    try:
        model = _with_reading(load(given.model), given.model)
        for names, samples in read_inputs(given.paths, model.reading):
            winners, probabilities = model._decide(samples)
            labels = map(class_name, model.classes_[winners])
            rows += zip(names, labels, map("{:.4f}".format, probabilities.max(axis=1)), strict=True)
    except OSError as error:
        sys.exit(f"{error.filename}: {describe(error)}")
    except ValueError as error:
        sys.exit(str(error))
    # Only at the end, so that a bad file leaves no half of a table.
    sys.stdout.buffer.write(csv_text(rows).encode("utf-8", "surrogateescape"))
    return 0


def _with_reading(model: Any, path: Path) -> WorkflowModel:
    """A model that `save` wrote knows less of its data than one from the workflow."""
    if isinstance(model, WorkflowModel):
        return model
    if not hasattr(model, "classes_"):
        raise ValueError(f"{path} holds a {type(model).__name__}, which is not a classifier.")
    shape = getattr(model, "input_shape_", (model.n_features_in_,))
    columns = tuple(vars(model).pop("feature_names_in_", ()))
    # Normalising makes the scale of pixels immaterial. Otherwise it is unknown.
    white = 1 if getattr(model, "preprocess", None) else None
    return WorkflowModel([model], Reading(shape, model.classes_.tolist(), white, columns=columns))
