"""The benchmark's keys and what each allows. docs/benchmark/config.md says what they mean."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_type_hints
from urllib.parse import unquote, urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from sdlrepro._base.values import (
    Atoms,
    Count,
    Flag,
    Grid,
    Options,
    Positive,
    Preprocess,
    Section,
    Size,
    Text,
    distinct,
    must_be,
    number,
    one_or_more,
    text,
    whole,
)
from sdlrepro.benchmark.runs import Draw, asks_for_unlabelled
from sdlrepro.benchmark.sources.builtin import SOURCES, checksums_of
from sdlrepro.data.options import Length, ReadingOptions, Task
from sdlrepro.learning.settings import METHODS, Family, Multiclass, Settings
from sdlrepro.pipeline.identity import derive_seed, slug


def _at_home(path: str) -> str:
    """~ means the home folder, as in a shell. What only a shell or a browser knows is refused."""
    if re.match(r"\w+://", path):
        raise must_be("a path on this file system")
    if re.match(r"\$\w+(/|$)", path) or os.path.expandvars(path) != path:
        raise must_be("written out, without environment variables")
    expanded = os.path.expanduser(path)  # noqa: PTH111 (pathlib would also tidy the path)
    if re.match(r"~[\w.-]*(/|$)", expanded) and not Path(path).exists():
        raise must_be("in the home of a user who exists")
    return expanded


def column_slug(name: str) -> str:
    return slug(name.replace(" ", "-"))


def one_of(*names: str) -> BeforeValidator:
    return text(f"one of {', '.join(names)}", "|".join(map(re.escape, names)))


def some_of(kinds: dict[str, Any], as_lists: bool = False) -> Callable[[Any, ValidationInfo], Any]:
    """A check for some of these arguments, or for lists of them to search."""
    fields: dict[str, Any] = {
        name: (Annotated[list[kind], distinct()] if as_lists else kind, None)  # type: ignore[valid-type]
        for name, kind in kinds.items()
    }
    section = create_model("Arguments", __base__=Section, **fields)
    return lambda given, info: section.model_validate(given, context=info.context).model_dump(
        exclude_unset=True, mode="json"
    )


def some_settings(*names: str, as_lists: bool = False) -> BeforeValidator:
    return BeforeValidator(some_of({name: SETTINGS[name] for name in names}, as_lists))


SETTINGS = get_type_hints(Settings, include_extras=True)
del SETTINGS["method"], SETTINGS["model"]  # a column's name says them
SOLVER = (
    "max_iter",
    "learning_rate",
    "batch_size",
    "hard_fraction",
    "smooth_steps",
    "solver",
    "init",
    "rescale",
    "multiclass",
)
SEARCHED = ("lambda0", "lambda2", "learning_rate", "hard_fraction", "smooth_steps")
# The first of each is the default. `report.metrics` computes them.
TASK_METRICS: dict[Task, tuple[str, ...]] = {
    "classification": ("accuracy", "balanced_accuracy", "macro_f1", "auc"),
    "regression": ("rmse", "mae", "r2"),
    "novelty": ("auc", "recall", "false_alarms"),
}

Name = Annotated[
    str,
    text(
        "a name of one line that does not start with = + - @ or a space",
        r"[^=+\-@\s][^\x00-\x1f]{0,99}",
    ),
]
FilePath = Annotated[
    str,
    # Snakemake would fill in both kinds of brackets.
    text("a path without {, } or <word>", r"(?!.*<[a-z][a-z0-9_]*>)[^{}\x00-\x1f]+"),
    AfterValidator(_at_home),
]
DottedName = Annotated[
    str, text("a dotted name such as sklearn.svm.SVC or my_method.MyClassifier", r"\w+(\.\w+)+")
]
Fraction = Annotated[float, number("a number between 0 and 1", lambda x: 0 < x < 1)]
FoldCount = Annotated[int, whole(2, 100)]
Repeats = Annotated[int, whole(1, 100)]
Positives = Annotated[list[Positive], distinct()]
BuiltinName = Annotated[str, one_of(*SOURCES)]


class Source(ReadingOptions):
    KINDS: ClassVar[tuple[str, ...]] = ("builtin", "path")  # a source has one of these keys

    builtin: BuiltinName | None = None
    path: FilePath | None = None  # with a `url`, within what is downloaded
    url: Annotated[str, text("an http or https URL", r"https?://\S+")] | None = None
    sha256: Annotated[str, text("64 hexadecimal digits", r"[0-9a-fA-F]{64}")] | None = None
    sets: Annotated[list[Name], distinct(1, 1000)] | None = None  # the folders within `path`
    title: Name | None = None
    test_fraction: Fraction = 0.25
    preprocess: Preprocess = None  # unless it is given, the config's
    false_alarm_rate: Fraction | None = None
    per: Length = None

    @model_validator(mode="before")
    @classmethod
    def _with_path(cls, given: Any) -> Any:
        """A download needs no `path`."""
        return {"path": "."} | given if isinstance(given, dict) and given.get("url") else given

    @property
    def is_labelled(self) -> bool:
        return bool(self.builtin or self.path)

    @property
    def alarms(self) -> list[tuple[str, Any]]:
        """The arguments that it gives a `NoveltyDetector`."""
        return [(key, value) for key, value in self if key in ("false_alarm_rate", "per") and value]

    @property
    def reader(self) -> str:
        return SOURCES[self.builtin].reader if self.builtin else "sdlrepro.data.own.load_path"

    @property
    def urls(self) -> tuple[str, ...]:
        """In order of preference. One that ends in / is the folder of the files."""
        return SOURCES[self.builtin].base_urls if self.builtin else tuple(filter(None, [self.url]))

    @property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each <set>/<file> to download."""
        if self.url and self.sha256:
            name = Path(unquote(urlsplit(self.url).path)).name.strip(".") or "data"
            return {f"{self.sha256[:16].lower()}/{name}": self.sha256}
        known = checksums_of(self.builtin or "")
        return {f"{self.builtin}/{file}": digest for file, digest in known.items()}

    @property
    def own_files(self) -> list[str]:
        return ([self.path] if self.path and not self.url else []) + self.further_files


class ClassifierEntry(Section):
    estimator: DottedName
    options: Options = Field(default_factory=dict)
    search: Grid = Field(default_factory=dict)
    preprocess: Preprocess = None  # unless it is given, the source's
    keep_shape: Flag = False
    files: list[FilePath] = Field(default_factory=list)
    mem_mb: Count = 2000
    runtime: Count = 20


class Training(Section):
    rec_iter: Count | None = None
    multiclass: Multiclass | None = None
    sdl_g: Annotated[Options, some_settings(*SOLVER)] = Field({}, alias="sdl-g")
    sdl_d: Annotated[Options, some_settings(*SOLVER, "mu")] = Field({}, alias="sdl-d")

    def options(self, family: Family) -> Options:
        shared = self.model_dump(include={"rec_iter", "multiclass"}, exclude_none=True)
        return shared | {"rec": {}, "sdl-g": self.sdl_g, "sdl-d": self.sdl_d}[family]


class DatasetTraining(Training):
    by_dataset: dict[Name, Training]


class Search(Section):
    rec: Annotated[Grid, some_settings("lambda2", as_lists=True)]
    sdl_g: Annotated[Grid, some_settings(*SEARCHED, as_lists=True)] = Field(alias="sdl-g")
    sdl_d: Annotated[Grid, some_settings(*SEARCHED, as_lists=True)] = Field(alias="sdl-d")

    def grid(self, family: Family) -> Grid:
        return {"rec": self.rec, "sdl-g": self.sdl_g, "sdl-d": self.sdl_d}[family]


class DictionaryGrid(Section):
    n_components: Annotated[list[Atoms], distinct()]
    kappa: Positives
    asked_best: Count | None = Field(alias="n_best")
    repeats: dict[Name, Repeats]

    @property
    def n_points(self) -> int:
        return len(self.n_components) * len(self.kappa)

    @property
    def has_choice(self) -> bool:
        return self.n_points > 1

    @property
    def n_best(self) -> int:
        """The number of sets that vote. Those of a lone point differ by their seeds."""
        return self.asked_best or (2 if self.n_points == 2 else 3)

    @property
    def only_point(self) -> Options:
        """Its (k, κ), if there is no choice."""
        first = {"n_components": self.n_components[0], "kappa": self.kappa[0]}
        return {} if self.has_choice else first


class TuningBudget(Section):
    n_components: Atoms
    kappa: Positive
    folds: FoldCount
    min_validation: Count
    max_train: Size | None
    max_iter: Count
    rec_iter: Count
    search: Search


class CrossValidation(Section):
    folds: FoldCount
    max_train: Size | None
    max_validation: Size | None
    max_iter: dict[Family, Size | None]
    finalists: dict[Family, Annotated[int, whole(0, 100)]]


_KNN: dict[str, Any] = {"n_neighbors": Count, "weights": Literal["uniform", "distance"]}
_SVM: dict[str, Any] = {"C": Positive, "gamma": Positive}
_BASELINE_SEARCH = {
    name: Annotated[Grid, BeforeValidator(some_of(kinds, as_lists=True))]
    for name, kinds in [("k-NN", _KNN), ("SVM-Gauss", _SVM)]
}


class Baselines(Section):
    methods: Annotated[list[Name], distinct(0)]
    folds: FoldCount
    max_samples: Annotated[int, whole(10, 20000)]
    max_train: Size | None
    search: Annotated[dict[str, Grid], BeforeValidator(some_of(_BASELINE_SEARCH))]


class Evaluation(Section):
    repeats: Annotated[int, whole(1, 1000)] | None = None
    folds: FoldCount | None = None
    n_per_class: Annotated[list[Size], distinct(), AfterValidator(sorted), one_or_more] | None = (
        None
    )
    keep_split: Flag = False
    metric: Text | None = None
    compare_with: Name | None = None

    @field_validator("keep_split")
    @classmethod
    def _needs_one_split(cls, keep_split: bool, info: ValidationInfo) -> bool:
        if keep_split and info.data.get("folds"):
            raise must_be("false with `folds`, which test on every sample in turn")
        return keep_split

    @property
    def n_splits(self) -> int:
        return self.folds * (self.repeats or 1) if self.folds else self.repeats or 10

    @property
    def description(self) -> str:
        if self.keep_split:
            return f"{self.n_splits} seeds on one split"
        if not self.folds:
            return f"{self.n_splits} splits"
        return f"{self.repeats} × " * ((self.repeats or 1) > 1) + f"{self.folds} folds"


class Config(Section):
    PLACES: ClassVar[set[str]] = {"output", "downloads", "mirror"}  # they change no result
    SHIPPED: ClassVar[tuple[str, ...]] = ("benchmark.yaml",)  # the files of the defaults
    SOURCE_KINDS: ClassVar[tuple[str, ...]] = Source.KINDS

    seed: Annotated[int, whole()]
    output: FilePath
    downloads: FilePath
    mirror: Text | None
    sources: Mapping[Name, Source]
    preprocess: Preprocess
    datasets: Annotated[list[Name], distinct(1, 1000)] = Field(["mnist", "usps"])
    methods: Annotated[list[Name], distinct()]
    classifiers: dict[Name, ClassifierEntry]
    grid: DictionaryGrid
    training: DatasetTraining
    tuning: TuningBudget
    cross_validation: CrossValidation
    baselines: Baselines
    evaluation: Evaluation | None = None
    _given: Any = None  # what the user stated, before it was checked
    _for_builtin: Any = None  # the same with the whole search, where own data have the small one

    def for_dataset(self, name: str) -> Self:
        """A data set's search does not depend on which others are listed."""
        return (self.sources[name].builtin and self._for_builtin) or self

    @property
    def stated(self) -> dict[str, Any]:
        """All that can change a result, as plain data."""
        own = self.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=self.PLACES)
        return own | ({"for_builtin": self._for_builtin.stated} if self._for_builtin else {})

    @property
    def task(self) -> Task:
        """That of all the `datasets`."""
        return self.task_of(self.datasets[0])

    def task_of(self, name: str) -> Task:
        return (name in self.sources and self.sources[name].task) or "classification"

    def seed_for(self, purpose: str, *labels: object) -> int:
        return derive_seed(self.seed, purpose, *labels)

    def title(self, source: str) -> str:
        return self.sources[source].title or source

    @property
    def titles(self) -> dict[str, str]:
        return {name: self.title(name) for name in self.datasets}

    @property
    def comparison(self) -> Evaluation:
        """`evaluation`, with its defaults."""
        own = self.evaluation or Evaluation()
        metric, other = own.metric or TASK_METRICS[self.task][0], own.compare_with
        return own.model_copy(update={"metric": metric, "compare_with": other or self.columns[0]})

    def draws(self, dataset: str) -> list[Draw]:
        """The splits of the comparison."""
        own, seed = self.comparison, self.seed_for("evaluation", slug(dataset))
        return [
            Draw(seed, number, own.folds, n, own.keep_split)
            for n in own.n_per_class or [0]
            for number in range(own.n_splits)
        ]

    @property
    def columns(self) -> list[str]:
        """The names of Table 1's columns, in order."""
        return list(dict.fromkeys([*self.methods, *self.baselines.methods]))

    def search_of(self, column: str) -> Grid:
        """What a column tunes once on each data set."""
        if column in METHODS:
            return self.tuning.search.grid(METHODS[column].family)
        entry, shared = self.classifiers[column], self.baselines.search.get(column, {})
        return {key: one for key, one in shared.items() if key not in entry.options} | entry.search

    @property
    def sources_in_use(self) -> list[str]:
        return self.datasets

    def takes_unlabelled(self, name: str) -> bool:
        """Whether any classifier that runs on this source would use samples without labels."""
        entries = [self.classifiers[column] for column in self.classifiers.keys() & self.columns]
        return name in self.datasets and any(
            asks_for_unlabelled(one.options, one.search) for one in entries
        )
