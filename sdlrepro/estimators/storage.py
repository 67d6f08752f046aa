"""Model files: a versioned .npz with no pickle. docs/api.md describes the format."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from sdlrepro._base.files import MAX_NPZ_BYTES, read_npz, write_npz
from sdlrepro._base.values import Preprocess
from sdlrepro.data.schema import Schema
from sdlrepro.estimators.fitted import Estimator
from sdlrepro.estimators.migrations import FORMAT_VERSION, migrate
from sdlrepro.estimators.packing import Header, pack, unpack
from sdlrepro.estimators.stored import Arrays
from sdlrepro.estimators.workflow_model import Wrapper, wrapped


def save(model: Estimator | Wrapper, path: str | Path) -> None:
    """Write a fitted estimator to exactly `path`. A failed write leaves an older file untouched.

    Examples
    --------
    >>> from sdlrepro import SDLClassifier, save
    >>> model = SDLClassifier(2, random_state=0).fit([[1, 0], [0, 1]], ["across", "up"])
    >>> save(model, "model.npz")
    """
    header, arrays = _pack_voters(model) if isinstance(model, Wrapper) else pack(model)
    arrays["header"] = np.array(json.dumps(header, default=lambda x: np.asarray(x).tolist()))
    if (size := sum(array.nbytes for array in arrays.values())) > MAX_NPZ_BYTES - 2**20:
        raise ValueError(f"The model takes {size:,} bytes; a file may hold {MAX_NPZ_BYTES:,}.")
    write_npz(path, {"format_version": FORMAT_VERSION, **arrays})


def load(path: str | Path) -> Any:
    """Read what `save` or the workflow wrote. A file that is damaged or too new raises ValueError.

    Examples
    --------
    >>> from sdlrepro import SDLClassifier, load, save
    >>> model = SDLClassifier(2, random_state=0).fit([[1, 0], [0, 1]], ["across", "up"])
    >>> save(model, "model.npz")
    >>> load("model.npz").predict([[0.1, 3]]).tolist()
    ['up']
    """
    Path(path).stat()  # a missing file is a FileNotFoundError
    arrays = read_npz(path)
    version = arrays.pop("format_version", np.array(None))
    if version.shape != () or version.dtype.kind not in "iu" or version < 1:
        raise ValueError(f"{path}: not an sdlrepro model: it has no valid format_version.")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path}: format version {version} is newer than this sdlrepro reads "
            f"({FORMAT_VERSION}). Upgrade sdlrepro."
        )
    try:
        header = json.loads(arrays.pop("header").item())
        migrate(int(version), header, arrays)
        return (_unpack_voters if header["estimator"] == "WorkflowModel" else unpack)(
            header, arrays
        )
    except KeyError as error:
        raise ValueError(f"{path}: damaged model file: {error} is missing or unknown.") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: damaged model file: {error}") from error


def _pack_voters(model: Wrapper) -> tuple[Header, Arrays]:
    headers, arrays = zip(*map(pack, model.estimators_), strict=True)
    header = {"schema": asdict(model.schema_), "preprocess": model.preprocess, "voters": headers}
    named = {f"{n}/{name}": array for n, own in enumerate(arrays) for name, array in own.items()}
    return {"estimator": "WorkflowModel", **header}, named


def _unpack_voters(header: Header, arrays: Arrays) -> Wrapper:
    schema, voters = Schema(**header["schema"]), list[Any]()
    for number, own in enumerate(header["voters"]):
        names = [name for name in arrays if name.startswith(f"{number}/")]
        voters.append(unpack(own, {name.partition("/")[2]: arrays[name] for name in names}))
    widths = {voter.n_features_in_ for voter in voters if not hasattr(voter, "schema_")}
    counts = {len(getattr(voter, "classes_", ())) for voter in voters}
    if counts != {len(schema.classes)} or widths - {schema.n_features}:
        raise ValueError("its classifiers do not fit its classes and its shape.")
    how = TypeAdapter[Preprocess](Preprocess).validate_python(header["preprocess"])
    return wrapped(voters, schema, how)
