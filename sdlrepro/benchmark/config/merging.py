"""How the shipped defaults, the user's files and `--config` become one config.

Later layers win. Mappings merge key by key, and lists replace.
"""

import os
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import permutations
from pathlib import Path
from typing import Any

from sdlrepro.benchmark.columns import column_slug
from sdlrepro.benchmark.sources.builtin import SOURCES
from sdlrepro.data.folders import sets_in
from sdlrepro.pipeline.yaml_files import Tree, read_layer


def users_layers(files: Sequence[Path], given: Tree) -> list[Tree]:
    """The user's `files`, and then `--config`. `given` is Snakemake's own merge of both."""
    # Only Snakemake can fill in a template; `given` has the outcome.
    layers = [layer for file in files if "__use_yte__" not in (layer := read_layer(Path(file)))]
    return [*layers, _differences(given, reduce(_merged, layers, {}))]


def default_layer(folder: Path) -> Tree:
    builtin = {name: {"builtin": name, "title": one.title} for name, one in SOURCES.items()}
    return _merged({"sources": builtin}, read_layer(folder / "benchmark.yaml"))


def own_data_layer(folder: Path, shipped: Tree, stated: Tree) -> Tree:
    """The small budget and the `datasets`, if all the data sets that the user states are theirs."""
    own = [
        name
        for name in at(stated, "sources")
        if at(stated, "sources", name).keys() & {"path", "url"}
    ]
    datasets = stated.get("datasets", [name for name in own if name not in shipped["sources"]])
    if not (isinstance(datasets, list) and datasets and {*map(str, datasets)} <= {*map(str, own)}):
        return {}
    budget = read_layer(folder / "own-data.yaml")
    for family in at(stated, "tuning", "search"):  # or the two searches would be crossed
        at(budget, "tuning", "search").pop(family, None)
    return budget | {"datasets": datasets}


def merge_layers(layers: Sequence[Tree], kinds: Sequence[str]) -> Tree:
    """`kinds` are the keys of which a source has one."""
    return reduce(lambda earlier, later: _overridden(earlier, later, {*kinds, "url"}), layers, {})


def without_shadowed_columns(tree: Tree, shipped: Tree) -> Tree:
    """A shipped classifier that is no column gives way to the user's of the same file name."""
    classifiers, ours = at(tree, "classifiers"), at(shipped, "classifiers")
    taken = {column_slug(str(name)) for name in classifiers if name not in ours}
    lists = tree.get("methods"), at(tree, "baselines").get("methods")
    listed = [name for names in lists if isinstance(names, list) for name in names]
    if not (shadowed := [n for n in ours if column_slug(n) in taken and n not in listed]):
        return tree
    return tree | {"classifiers": {n: one for n, one in classifiers.items() if n not in shadowed}}


def with_archives_opened(tree: Tree) -> Tree:
    """A source that is a folder of UCR sets stands for each of them, with the same keys."""
    sources, members = dict(at(tree, "sources")), dict[Any, list[str]]()
    for name in at(tree, "sources"):
        source = at(tree, "sources", name)
        is_local = isinstance(source.get("path"), str) and "url" not in source
        for folder in sets_in(os.path.expanduser(source["path"])) if is_local else ():  # noqa: PTH111
            is_taken = folder.name.lower() in {str(other).lower() for other in sources}
            own = f"{name} {folder.name}" if is_taken else folder.name
            sources[own] = source | {"path": str(folder), "title": own}
            members.setdefault(name, []).append(own)
    if not members or not isinstance(tree.get("datasets"), list):
        return tree
    datasets = [one for name in tree["datasets"] for one in members.get(name, [name])]
    return tree | {"sources": sources, "datasets": datasets}


def _overridden(earlier: Tree, later: Tree, kinds: set[str]) -> Tree:
    """The merge, without the earlier settings that would defeat or contradict the later ones."""
    earlier = _unshared(earlier)
    by_dataset = at(earlier, "training", "by_dataset")
    for *parents, key in _leaves(at(later, "training")):
        for special in by_dataset.values():
            at(special, *parents).pop(key, None)

    # A source of another kind is another source, and so is a classifier with another estimator.
    sources = at(earlier, "sources")
    for name in at(later, "sources"):
        stated = at(later, "sources", name).keys() & kinds
        if stated and (at(sources, name).keys() & kinds) - stated:
            del sources[name]
            by_dataset.pop(name, None)
    classifiers = at(earlier, "classifiers")
    for name in at(later, "classifiers"):
        old, new = (at(layer, "classifiers", name).get("estimator") for layer in (earlier, later))
        if old and new and old != new:
            del classifiers[name]
        # To fix an argument ends its search, and the other way round.
        for stated_in, dropped_from in permutations(["options", "search"]):
            for key in at(later, "classifiers", name, stated_in):
                at(classifiers, name, dropped_from).pop(key, None)

    return _merged(earlier, later)


def _unshared(tree: Any) -> Any:
    """A copy to edit. In a deepcopy, YAML's aliases of one mapping would still change together."""
    return {key: _unshared(item) for key, item in tree.items()} if isinstance(tree, dict) else tree


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _differences(new: Tree, old: Tree) -> Tree:
    return {
        key: _differences(value, at(old, key)) if isinstance(value, dict) else value
        for key, value in new.items()
        if key not in old or value != old[key]
    }


def _leaves(tree: Tree) -> Iterator[tuple]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from ((key, *path) for path in _leaves(value))
        else:
            yield (key,)


def at(tree: Any, *keys: Any) -> Tree:
    """The mapping under these keys, or an empty one."""
    if not isinstance(tree, dict):
        return {}
    return at(tree.get(keys[0]), *keys[1:]) if keys else tree
