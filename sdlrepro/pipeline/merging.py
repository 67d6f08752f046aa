"""How the shipped defaults, the user's files and `--config` become one config.

Later layers win. Mappings merge key by key, and lists replace.
"""

from collections.abc import Iterator
from copy import deepcopy
from functools import reduce
from typing import Any

from sdlrepro.benchmark.sources.builtin import SOURCES
from sdlrepro.pipeline.schema import DATASET_KINDS, TEXTURE_KINDS
from sdlrepro.pipeline.yaml_files import Tree


def merge_layers(shipped: Tree, files: list[Tree], given: Tree) -> Tree:
    """`given` is Snakemake's own merge of the user's `files` and `--config`."""
    builtin = {n: {"builtin": n, "title": s.title} for n, s in SOURCES.items() if s.reader}
    command_line = _differences(given, reduce(_merged, files, {}))
    return reduce(_overridden, [shipped, *files, command_line], {"sources": builtin})


def _overridden(earlier: Tree, later: Tree) -> Tree:
    """The merge, without the earlier settings that would defeat or contradict the later ones."""
    earlier = deepcopy(earlier)
    by_dataset = _at(earlier, "training", "by_dataset")
    for *parents, key in _leaves(_at(later, "training")):
        for special in by_dataset.values():
            _at(special, *parents).pop(key, None)

    # A source of another kind is another source, and so is a classifier with another estimator.
    sources, kinds = _at(earlier, "sources"), DATASET_KINDS | TEXTURE_KINDS
    for name in _at(later, "sources"):
        stated = _at(later, "sources", name).keys() & kinds
        if stated and (_at(sources, name).keys() & kinds) - stated:
            del sources[name]
            by_dataset.pop(name, None)
    classifiers = _at(earlier, "classifiers")
    for name in _at(later, "classifiers"):
        old, new = (_at(layer, "classifiers", name).get("estimator") for layer in (earlier, later))
        if old and new and old != new:
            del classifiers[name]

    # Whoever lists the further work on textures does not expect more of it, or 110 downloads.
    if "texture_pairs" in _at(later, "extensions"):
        _at(earlier, "extensions")["texture_variants"] = []
        if "survey" not in _at(later, "extensions"):
            _at(earlier, "extensions", "survey")["n_pairs"] = 0
    return _merged(earlier, later)


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _differences(new: Tree, old: Tree) -> Tree:
    return {
        key: _differences(value, _at(old, key)) if isinstance(value, dict) else value
        for key, value in new.items()
        if key not in old or value != old[key]
    }


def _leaves(tree: Tree) -> Iterator[tuple]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from ((key, *path) for path in _leaves(value))
        else:
            yield (key,)


def _at(tree: Any, *keys: Any) -> Tree:
    """The mapping under these keys, or an empty one."""
    if not isinstance(tree, dict):
        return {}
    return _at(tree.get(keys[0]), *keys[1:]) if keys else tree
