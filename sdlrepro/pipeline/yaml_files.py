"""Reading one config file, or saying in a line what is wrong with it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

MAX_CONFIG_BYTES = 2**20
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# The keys whose values are names or paths.
TEXT_KEYS = frozenset(
    {"output", "downloads", "mirror", "reference", "path", "images", "files", "title", "label"}
    | {"ignore", "datasets", "dataset", "methods", "method", "pair", "texture_pairs", "experiment"}
    | {
        "variant",
        "compare_with",
        "groups",
        "unlabelled",
        "sha256",
        "dictionary_dataset",
        "dictionary_class",
        "probe_dataset",
        "source",
        "settings_of",
    }
)

Tree = dict[Any, Any]  # YAML that has not been checked yet


class ConfigError(ValueError):
    """The config cannot be run. The message is written for the console."""


def read_layer(file: Path) -> Tree:
    try:
        if file.stat().st_size > MAX_CONFIG_BYTES:
            raise ConfigError(f"{file} is too large for a config: over {MAX_CONFIG_BYTES:,} bytes.")
        text = file.read_text(encoding="utf-8-sig")
        if "\0" in text:  # UTF-16 without a byte order mark
            raise UnicodeError
        tree = yaml.load(text, _LOADER)
    except UnicodeError:
        raise ConfigError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{file}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise ConfigError(
            f"{file}{place}: not valid YAML: {getattr(error, 'problem', error)}."
        ) from None
    if not isinstance(tree, dict):
        raise ConfigError(f"{file} must hold keys with values, such as `seed: 1`.")
    for fault in _lost_in_reading(yaml.compose(text, _LOADER)):
        raise ConfigError(f"{file}, {fault}")
    return tree


def _lost_in_reading(node: yaml.Node | None, path: tuple[str, ...] = ()) -> Iterator[str]:
    """YAML keeps only the last of two equal keys, and reads the names 010 and 1.10 as numbers."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _lost_in_reading(item, path)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, item in node.value:
            if str(key.value) in seen:
                yield f"line {key.start_mark.line + 1}: {key.value} is given twice; merge the two."
            seen.add(str(key.value))
            if path[-1:] in [("sources",), ("classifiers",), ("by_dataset",)]:
                yield from _lost_in_reading(key, ("title",))
            yield from _lost_in_reading(item, (*path, str(key.value)))
    elif node and path and path[-1] in TEXT_KEYS and not {"options", "search"} & set(path):
        value = yaml.constructor.SafeConstructor().construct_object(node)
        if value is not None and str(value) != node.value:
            yield (
                f"line {node.start_mark.line + 1}: YAML reads {node.value} as {value}. "
                f'Put it in quotes: "{node.value}".'
            )
