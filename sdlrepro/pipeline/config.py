"""Checking the workflow's config, with messages that name the key and what it allows."""

import difflib
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from sdlrepro.records import METHODS, Record

_MAX_PROBLEMS = 6
_TEXTURE_KINDS = {"brodatz", "bundled", "images"}
_DATASET_KINDS = {"builtin", "path"}


class ConfigError(ValueError):
    """The config cannot be run. The message is written for the console."""


def check_config(config: Record, schema_path: Path, files: Iterable[Path] = ()) -> Record:
    """Return the config with its values in the schema's types, or raise ConfigError.

    `files` are the user's files that were merged into it.
    """
    schema = yaml.safe_load(schema_path.read_text(encoding="utf-8"))
    config = _typed(config, schema)
    errors = Draft202012Validator(schema).iter_errors(config)
    problems = sorted(set(map(_explain, errors))) or list(_conflicts(config))
    for file in files:
        repeats = _repeated_keys(yaml.compose(Path(file).read_bytes(), yaml.SafeLoader))
        problems += [f"{file}, {repeat}" for repeat in repeats]
    if problems:
        lines = "".join(f"\n  {problem}" for problem in problems[:_MAX_PROBLEMS])
        raise ConfigError(f"The config is not valid (config/README.md lists the keys):{lines}")
    return config


def _repeated_keys(node: yaml.Node | None) -> Iterator[str]:
    """YAML readers keep the last of two equal keys, and silently lose the first."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _repeated_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, item in node.value:
            if key.value in seen:
                yield f"line {key.start_mark.line + 1}: {key.value} is given twice; merge the two."
            seen.add(key.value)
            yield from _repeated_keys(item)


def _typed(value: Any, schema: Record) -> Any:
    """Undo YAML 1.1's guesses: it reads 1e-3 as text, and a name such as 2024 as a number."""
    types = schema.get("type", [])
    if isinstance(value, dict):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {str(key): _typed(item, known.get(key, other)) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item, schema.get("items", {})) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if "string" in types:
        return str(value)
    if "number" not in types and "integer" not in types:
        return value
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return str(value)
    if not math.isfinite(number):
        return str(value)  # as text, it is refused; as NaN, it would pass every bound
    if "integer" in types and number.is_integer():
        return value if isinstance(value, int) else int(number)
    return number


def _explain(error: ValidationError) -> str:
    key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in error.path).lstrip(".")
    schema: Any = error.schema
    found: Any = error.instance
    if error.validator == "additionalProperties":
        allowed = list(schema["properties"])
        unknown = next(name for name in found if name not in allowed)
        hint = "".join(
            f" Did you mean {m}?" for m in difflib.get_close_matches(unknown, allowed, 1)
        )
        return f"{key}.{unknown}: unknown key.{hint} Allowed: {', '.join(allowed)}.".lstrip(".")
    if error.validator == "required":
        return f"{key or 'config'}: {error.message}."
    if "enum" in schema:
        wanted = "one of " + ", ".join("null" if v is None else v for v in schema["enum"])
    else:
        wanted = schema.get("title", "a mapping of keys to values")
    return (
        f"{key}: must be {wanted}, not {json.dumps(found, ensure_ascii=False, default=str)[:80]}."
    )


def _conflicts(config: Record) -> Iterator[str]:
    """What a schema cannot say: rules that span several keys."""
    grid, extensions = config["grid"], config["extensions"]
    if grid["n_best"] > (size := len(grid["n_components"]) * len(grid["kappa"])):
        yield f"grid.n_best: must be at most the {size} points of the grid, not {grid['n_best']}."

    for name, count in Counter(map(str.lower, config["sources"])).items():
        if count > 1:
            yield f"sources: several names differ from {name!r} only in case."
    for name, source in config["sources"].items():
        if len(source.keys() & (kinds := _DATASET_KINDS | _TEXTURE_KINDS)) != 1:
            yield f"sources.{name}: must have exactly one of {', '.join(sorted(kinds))}."

    uses = [
        ("datasets", config["datasets"], _DATASET_KINDS),
        ("training.by_dataset", config["training"]["by_dataset"], _DATASET_KINDS),
        ("figure3.dictionary_dataset", [config["figure3"]["dictionary_dataset"]], _DATASET_KINDS),
        ("figure3.probe_dataset", [config["figure3"]["probe_dataset"]], _DATASET_KINDS),
        ("textures.pair", [config["textures"]["pair"]], _TEXTURE_KINDS),
        ("extensions.variants", [v["dataset"] for v in extensions["variants"]], _DATASET_KINDS),
        ("extensions.kernels.dataset", [extensions["kernels"]["dataset"]], _DATASET_KINDS),
        ("extensions.texture_pairs", extensions["texture_pairs"], _TEXTURE_KINDS),
    ]
    for key, names, kinds in uses:
        allowed = [name for name, source in config["sources"].items() if source.keys() & kinds]
        for name in sorted(set(names) - {None, *allowed}):
            yield f"{key}: {name!r} is not among the sources for it: {', '.join(allowed)}."

    for family in ("sdl-g", "sdl-d"):
        fixed, searched = (config["textures"][part][family] for part in ("training", "search"))
        for key in sorted(fixed.keys() & searched.keys()):
            yield f"textures.training.{family}.{key}: is searched; list it under textures.search."

    for index, variant in enumerate(extensions["variants"]):
        key, options = f"extensions.variants[{index}]", variant.get("options", {})
        if "shifts" in variant and "validation_fraction" in options:
            yield f"{key}: validation_fraction would hold out copies of shifted images; use search."
        ours = sorted(variant.keys() & {"options", "search", "sets", "tuned_as"})
        if ours and variant["method"] not in METHODS:
            yield f"{key}.{ours[0]}: applies to the dictionary methods, not to {variant['method']}."
        if variant.get("sets", 1) > 1 and options.get("multiclass", "ovo") != "ovo":
            yield f"{key}.sets: only one-vs-one sets can vote."

    for key, path in _mu_paths(config, ""):
        if key != "figure3.mu" and path != sorted(path):
            yield f"{key}: must not decrease along the path, as {path} does."
    for key, entries in [
        ("extensions.variants", list(map(variant_name, extensions["variants"]))),
        (
            "extensions.kernels.conditions",
            [c["variant"] for c in extensions["kernels"]["conditions"]],
        ),
    ]:
        for name, count in Counter(map(str.lower, entries)).items():
            if count > 1:
                yield f"{key}: {name!r} is listed {count} times."


def _mu_paths(node: Any, key: str) -> Iterator[tuple[str, list[float]]]:
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from _mu_paths(item, f"{key}[{index}]")
    elif isinstance(node, dict):
        for name, item in node.items():
            inner = f"{key}.{name}".lstrip(".")
            if name == "mu" and isinstance(item, list):
                paths = item if isinstance(item[0], list) else [item]
                yield from ((inner, path) for path in paths)
            else:
                yield from _mu_paths(item, inner)


def variant_name(variant: Record) -> str:
    return " ".join(variant[key] for key in ("experiment", "dataset", "method", "variant"))
