"""How the shipped defaults, the user's files and `--config` become one config.

Later layers win. Mappings merge key by key, and lists replace.
"""

import json
import os
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import permutations
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from sdlrepro._base.values import FROM_YAML, problems
from sdlrepro.benchmark.config.checks import column_fault, conflicts, refuse
from sdlrepro.benchmark.config.schema import TASK_METRICS, Config, Source, column_slug
from sdlrepro.benchmark.sources.builtin import SOURCES
from sdlrepro.data.folders import sets_in
from sdlrepro.pipeline.yaml_files import Tree, read_layer

Kind = TypeVar("Kind", bound=Config)


def users_layers(files: Sequence[Path], given: Tree) -> list[Tree]:
    """The user's `files`, and then `--config`. `given` is Snakemake's own merge of both."""
    # Only Snakemake can fill in a template; `given` has the outcome.
    layers = [layer for file in files if "__use_yte__" not in (layer := read_layer(Path(file)))]
    return [*layers, _differences(given, reduce(_merged, layers, {}))]


def read_config(
    kind: type[Kind], folder: Path, layers: Sequence[Tree], imports: bool = True
) -> Kind:
    """The user's `layers` on top of the shipped files in `folder`, checked.

    With `imports`, their classifiers are imported and built too.
    """
    builtin = {name: {"builtin": name, "title": one.title} for name, one in SOURCES.items()}
    files = [read_layer(folder / name) for name in kind.SHIPPED]
    shipped, stated = merge(kind, [{"sources": builtin}, *files]), merge(kind, layers)
    own = own_datasets(stated)

    def with_budget(*budget: Tree) -> Kind:
        tree = merge(kind, [shipped, *budget, {"datasets": own} if own else {}, *layers])
        config = _validated(kind, _with_archives_opened(_without_shadowed_columns(tree, shipped)))
        config._given = stated
        refuse(conflicts(config, shipped))
        return config

    small = read_layer(folder / "own-data.yaml") if own else {}
    # The columns of another task. If the sources' tasks differ, `conflicts` says so.
    task = str(at(stated, "sources", own[0]).get("task")) if own else None
    is_other = task in TASK_METRICS and task != "classification"
    columns = read_layer(folder / f"{task}.yaml") if is_other else {}
    for family in at(stated, "tuning", "search"):  # or the two searches would be crossed
        at(small, "tuning", "search").pop(family, None)
    config = with_budget(small, columns)
    if own and any(config.sources[name].builtin for name in config.datasets):
        config._for_builtin = with_budget()
    # Only the classifiers that the user states are tried, since ours would cost a slow import.
    trusted = at(columns or shipped, "classifiers").keys() - map(str, at(stated, "classifiers"))
    names = [name for name in config.columns if imports and name not in trusted]
    faults = {name: column_fault(config, name, {}, {}) for name in names}
    refuse(f"classifiers.{name}: {fault}" for name, fault in faults.items() if fault)
    return config


def own_datasets(stated: Tree) -> list:
    """The user's own sources that are rows of the table, whatever their names."""
    sources = at(stated, "sources")
    own = [name for name in sources if at(sources, name).keys() & {"path", "url"}]
    if isinstance(listed := stated.get("datasets"), list):
        return [name for name in own if str(name) in map(str, listed)]
    # A source that is in no list may be meant for another experiment, which then names it.
    return [] if stated.keys() & {"figure3", "extensions"} else own


def is_benchmark_alone(layers: Sequence[Tree]) -> bool:
    """Whether the user brings data or splits of their own, and has no key but the benchmark's."""
    stated = merge(Config, layers)
    sources = [at(stated, "sources", name) for name in at(stated, "sources")]
    return (
        bool(own_datasets(stated) or stated.get("evaluation") is not None)
        and stated.keys() <= Config.model_fields.keys()
        and all(source.keys() <= Source.model_fields.keys() for source in sources)
    )


def merge(kind: type[Config], layers: Sequence[Tree]) -> Tree:
    return reduce(partial(_overridden, kinds={*kind.SOURCE_KINDS, "url"}), layers, {})


def _validated(kind: type[Kind], tree: Tree) -> Kind:
    """Check each key by itself."""
    show = partial(json.dumps, ensure_ascii=False, default=str, skipkeys=True)
    try:
        return kind.model_validate(tree, context=FROM_YAML)
    except ValidationError as error:
        refuse(f"{key}: {complaint}" for key, complaint in problems(error, show))
        raise


def _without_shadowed_columns(tree: Tree, shipped: Tree) -> Tree:
    """A shipped classifier that is no column gives way to the user's of the same file name."""
    classifiers, ours = at(tree, "classifiers"), at(shipped, "classifiers")
    taken = {column_slug(str(name)) for name in classifiers if name not in ours}
    lists = tree.get("methods"), at(tree, "baselines").get("methods")
    listed = [name for names in lists if isinstance(names, list) for name in names]
    if not (shadowed := [n for n in ours if column_slug(n) in taken and n not in listed]):
        return tree
    return tree | {"classifiers": {n: one for n, one in classifiers.items() if n not in shadowed}}


def _with_archives_opened(tree: Tree) -> Tree:
    """A source that is a folder of UCR sets stands for each of them, or of its `sets`."""
    sources, members = dict(at(tree, "sources")), dict[Any, list[str]]()
    for name in at(tree, "sources"):
        source = at(tree, "sources", name)
        if not isinstance(source.get("path"), str) or "url" in source:
            continue
        root, names = os.path.expanduser(source["path"]), source.get("sets")  # noqa: PTH111
        for folder in [Path(root, str(x)) for x in names] if type(names) is list else sets_in(root):
            is_taken = folder.name.lower() in {str(other).lower() for other in sources}
            own = f"{name} {folder.name}" if is_taken else folder.name
            sources[own] = source | {"path": str(folder), "title": own, "sets": None}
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
