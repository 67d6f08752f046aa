"""Bringing the model files of earlier releases up to today's format. Each step has a fixture."""

import json
from typing import Any

import numpy as np

from sdlrepro.estimators.packing import Header
from sdlrepro.estimators.stored import Arrays


def _from_version_1(header: Header, arrays: Arrays) -> None:
    if header["estimator"] == "SDLClassifier":
        for name in ("lambda2", "learning_rate"):
            arrays[f"{name}_"] = np.array(header["parameters"][name], float)
        arrays["start_error_"] = np.array(np.nan)


def _from_version_2(header: Header, arrays: Arrays) -> None:
    """All else that version 3 adds has a default that means what version 2 did."""
    for prefix in _shift_invariant(header):
        added = _as_general_model(arrays[f"{prefix}input_shape_"], arrays[f"{prefix}scales"])
        added |= _as_terms(*(arrays.pop(f"{prefix}head_{x}") for x in ("projection", "squared")))
        arrays.update({prefix + name: np.array(value) for name, value in added.items()})


def _from_version_3(header: Header, arrays: Arrays) -> None:
    """What was known of the training samples becomes a schema, and the one head becomes several."""
    for prefix, own in _shift_invariant(header).items():
        known = {
            name.removeprefix(prefix): x for name, x in arrays.items() if name.startswith(prefix)
        }
        schema = _schema_of_estimator(
            {n: x.tolist() for n, x in known.items() if n.endswith("_")} | own["objects"]
        )
        arrays[f"{prefix}schema_"] = np.array(json.dumps(schema))
        parts = _as_parts(known, is_series=schema["kind"] == "series")
        arrays.update({prefix + name: np.asarray(value) for name, value in parts.items()})
        if schema["kind"] == "image" and max(schema["shape"][:2]) > 3 * min(schema["shape"][:2]):
            own["parameters"]["kind"] = "image"  # so that it can be fitted again
    for prefix, own in _estimators(header).items():
        added = _of_rival(own, arrays.get(f"{prefix}kappa_"))
        arrays.update({prefix + name: np.array(value) for name, value in added.items()})
    if "reading" in header:
        lengths_vary = bool(arrays.get("0/lengths_vary_", True))
        header["schema"] = _schema_of_reading(header.pop("reading"), lengths_vary)


def _estimators(header: Header) -> dict[str, Header]:
    """The headers of the estimators in a file, by the prefix of their arrays' names."""
    voters = {f"{number}/": voter for number, voter in enumerate(header.get("voters", []))}
    return voters or {"": header}


def _shift_invariant(header: Header) -> dict[str, Header]:
    every = _estimators(header).items()
    return {prefix: own for prefix, own in every if own["estimator"] == "ShiftInvariantClassifier"}


def _of_rival(header: Header, kappa: np.ndarray | None) -> dict[str, Any]:
    """What validation now chooses was fixed in version 3."""
    n_nonzero = header["parameters"].get("n_nonzero_coefs")
    added: dict[str, dict[str, Any]] = {
        "SRCClassifier": {"inverse_temperature_": 3.0, "positive_": False},
        "LCKSVDClassifier": {"inverse_temperature_": 5.0, "n_nonzero_coefs_": n_nonzero},
        "FDDLClassifier": {"inverse_temperature_": 8.0, "gamma_": kappa},
    }
    return added.get(header["estimator"], {})


def _schema_of_estimator(fitted: dict[str, Any]) -> dict[str, Any]:
    first, second, third = (*fitted["input_shape_"], 1, 1)[:3]
    short, long = sorted((first, second))
    is_series = fitted["kind_"] == "series"
    return {
        "kind": fitted["kind_"],
        "shape": [long, short * third] if is_series else [first, second, third],
        "channels": fitted.get("channel_names_", []),
        "columns": fitted.get("feature_names_in_", fitted.get("input_columns_", [])),
        "channels_first": is_series and 1 < first < second,
        "lengths_vary": fitted["lengths_vary_"],
        "scale": fitted.get("input_scale_"),
    }


def _schema_of_reading(reading: dict[str, Any], lengths_vary: bool) -> dict[str, Any]:
    kept = ["classes", "channels", "columns", "channels_first", "resizes", "variables"]
    kept += ["centres", "spreads", "channel_scales"]
    schema = {name: reading[name] for name in kept if name in reading}
    shape, is_series = (*reading["shape"], 1), reading.get("kind") == "series"
    if is_series:
        schema |= {"kind": "series", "shape": shape[1:3] if len(shape) > 2 else shape}
    else:
        schema |= (
            {"kind": "image", "shape": shape[:3]}
            if len(shape) > 2
            else {"kind": None, "shape": shape[:1]}
        )
    white, rate = reading.get("white"), reading.get("rate")
    scale: Any = reading.get("scale") or (white and [0, white, 0, 1])  # version 2 knew only white
    is_sound = is_series and bool(scale) and 0 < scale[3] < 1
    keys = {"ignore": [str(place + 1) for place in reading.get("skipped", [])]}
    return schema | {
        "rate": rate and [rate, 0.01 * (not is_sound), is_sound],  # the unit of times was not kept
        "lengths_vary": is_series and lengths_vary,
        "is_sound": is_sound,
        "scale": scale,
        "dtype": "float64" if reading.get("precise") else "float32",
        "keys": keys | ({"samples": "columns"} if reading.get("by_column") else {}),
    }


def _as_parts(old: Arrays, is_series: bool) -> dict[str, Any]:
    """Version 3 had one bank, and one head on all its pools, with an inverse temperature."""
    names, knots, gain = old["poolings"].tolist(), old["head_knots"], float(old["sharpness"])
    n_atoms = sum(len(old[f"atoms_{index}"]) for index in range(len(old["views"])))
    n_maps = n_atoms + 2 * np.sum(old["views"][:, 1] - old["views"][:, 0])
    parts: dict[str, Any] = {}
    heads, first = list[list[str]](), 0

    def add_head(kind: str, pool: str, weights: np.ndarray, **arrays: np.ndarray) -> None:
        arrays["weights"] = gain * weights.astype(float)
        parts.update({f"head_{len(heads)}_{name}": array for name, array in arrays.items()})
        heads.append([kind, pool, "main"])

    for index, name in enumerate(names):
        if name.startswith("quantiles"):  # they come last
            usual, centre = knots[len(knots) // 2], old["head_centre"][first:]
            add_head("ramps", name, old["head_linear"][:, first:], knots=knots, centre=centre)
        else:
            size = n_maps * int(name[5:]) ** (2 - is_series) if name.startswith("mean") else n_atoms
            usual = old["head_centre"][(columns := slice(first, first := first + size))]
            add_head("linear", name, old["head_linear"][:, columns], centre=usual)
        parts[f"range_{index}"] = usual + np.array([[0], [-1e30], [1e30]])
    for index in range(sum(name.startswith("head_axes_") for name in old)):
        axes = old[f"head_axes_{index}"]
        axes = axes.astype(float) if axes.shape[1:2] == (1,) else axes
        add_head("quadratic", names[0], old[f"head_weights_{index}"], centre=usual, axes=axes)
    # It trusted a series of under a quarter of the usual length by the square of that share.
    shares, whole = np.linspace(0, 1, 33), old["usual_width"] * len(old["channel_centres"])
    return parts | {
        "levelling": "none",
        "grain": 1,
        "framings": [[1, 1, 1]] * len(old["views"]),
        "tolerances": [1e-6] * len(old["views"]),
        "corners": [1] * len(old["views"]),
        "banks": ["main"] * len(old["views"]),
        "pools": [[name, "main"] for name in names],
        "heads": heads,
        "intercepts": gain * old["head_bias"].astype(float),
        "trust_counts": shares * whole / 4,
        "trust_factors": shares**2,
        "trust_by_channel": np.zeros(0),
        "trust_prior": np.zeros(len(old["head_bias"])),
    }


def _as_general_model(sides: np.ndarray, scales: np.ndarray) -> dict[str, Any]:
    """Version 2 had one view, one pooling, and no idea of what values are usual."""
    height, width, n_channels = (*sides.tolist(), 1, 1)[:3]
    is_series, ones = min(height, width) == 1, np.ones(n_channels)
    if scales.shape[1:] != (5,) or len(set(scales[:, 4])) != 1:
        raise ValueError("scales must have five columns, and one number of windows.")
    return {
        "kind_": "series" if is_series else "image",
        "lengths_vary_": False,
        "usual_width": height * width if is_series else width,
        "scales": scales[:, :4],
        "views": [[0, n_channels, 0]] * len(scales),
        "poolings": [f"mean {scales[0, 4] if height * width > 1 else 1}"],
        "channel_lowest": -1e6 * ones,
        "channel_highest": 1e6 * ones,
        "head_knots": np.zeros((2, 0)),
        **{f"whitening_{index}": np.zeros((0, 0)) for index in range(len(scales))},
    }


def _as_terms(projection: np.ndarray, squared: np.ndarray) -> dict[str, Any]:
    """Version 2's head had one quadratic term, which saw all the features."""
    rank = len(projection)
    if projection.ndim != 2 or squared.shape[1:] != (rank, rank):
        raise ValueError("head_squared does not fit head_projection.")
    rows, columns = np.tril_indices(rank)
    weights = (squared + squared.mT)[:, rows, columns] * np.where(rows == columns, 0.5, 0.5**0.5)
    return {"head_axes_0": projection.T[:, None, None], "head_weights_0": weights} if rank else {}


_STEPS = (_from_version_1, _from_version_2, _from_version_3)
FORMAT_VERSION = len(_STEPS) + 1


def migrate(version: int, header: Header, arrays: Arrays) -> None:
    """Change the content of a file of this version, in place."""
    for step in _STEPS[version - 1 :]:
        step(header, arrays)
