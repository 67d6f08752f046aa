"""The config's keys and what each allows. config/README.md says what they mean."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    create_model,
    field_validator,
)

from sdlrepro._base.values import (
    Atoms,
    Count,
    Flag,
    Grid,
    NotNegative,
    Options,
    Positive,
    Preprocess,
    Section,
    Size,
    Text,
    distinct,
    must_be,
    number,
    text,
    whole,
)
from sdlrepro.benchmark.sources.builtin import SOURCES
from sdlrepro.data.options import ReadingOptions
from sdlrepro.learning.settings import METHODS, Family, Multiclass, Settings
from sdlrepro.pipeline.identity import derive_seed
from sdlrepro.records import Label
from sdlrepro.replication.bundled import BUNDLED_IMAGES
from sdlrepro.specs import Basis, PatchSize

PLACES = {"output", "downloads", "mirror", "reference"}  # where things lie
DATASET_KINDS = frozenset({"builtin", "path"})
TEXTURE_KINDS = frozenset({"brodatz", "bundled", "images"})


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


def _one_of(*names: str) -> BeforeValidator:
    return text(f"one of {', '.join(names)}", "|".join(map(re.escape, names)))


def _subset(kinds: dict[str, Any], as_lists: bool = False) -> Callable[[Any, ValidationInfo], Any]:
    """A check for some of these arguments, or for lists of them to search."""
    fields: dict[str, Any] = {
        name: (Annotated[list[kind], distinct()] if as_lists else kind, None)  # type: ignore[valid-type]
        for name, kind in kinds.items()
    }
    section = create_model("Arguments", __base__=Section, **fields)
    return lambda given, info: section.model_validate(given, context=info.context).model_dump(
        exclude_unset=True, mode="json"
    )


def _settings(*names: str, as_lists: bool = False) -> BeforeValidator:
    return BeforeValidator(_subset({name: _SETTINGS[name] for name in names}, as_lists))


_SETTINGS = get_type_hints(Settings, include_extras=True)
del _SETTINGS["method"], _SETTINGS["model"]  # a column's name says them
_SOLVER = (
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
_SEARCHED = ("lambda0", "lambda2", "learning_rate", "hard_fraction", "smooth_steps")

Name = Annotated[
    str,
    text(
        "a name of one line that does not start with = + - @ or a space",
        r"[^=+\-@\s][^\x00-\x1f]{0,99}",
    ),
]
FilePath = Annotated[
    str, text("a path without { or }", r"[^{}\x00-\x1f]+"), AfterValidator(_at_home)
]
DottedName = Annotated[
    str, text("a dotted name such as sklearn.svm.SVC or my_method.MyClassifier", r"\w+(\.\w+)+")
]
Fraction = Annotated[float, number("a number between 0 and 1", lambda x: 0 < x < 1)]
Mu = Annotated[float, number("a number in [0, 1]", lambda x: 0 <= x <= 1)]
FoldCount = Annotated[int, whole(2, 100)]
Repeats = Annotated[int, whole(1, 100)]
Positives = Annotated[list[Positive], distinct()]
Builtin = Annotated[str, _one_of(*(name for name, source in SOURCES.items() if source.reader))]
Bundled = Annotated[str, _one_of(*BUNDLED_IMAGES)]
_BRODATZ = [file.removesuffix(".gif") for file in SOURCES["brodatz"].checksums]
Brodatz = Annotated[str, text("one of D2 to D112, but not D14", "|".join(_BRODATZ))]
Percentage = Annotated[float, number("a number in [0, 100]", lambda x: 0 <= x <= 100)]
_ALL_BRODATZ = BeforeValidator(lambda given: _BRODATZ if given == "all" else given)
_SEVERAL = distinct(2, 1000)


class Source(ReadingOptions):
    builtin: Builtin | None = None
    path: FilePath | None = None
    brodatz: Annotated[list[Brodatz], _SEVERAL, _ALL_BRODATZ] | None = None
    bundled: Annotated[list[Bundled], _SEVERAL] | None = None
    images: Annotated[list[FilePath], _SEVERAL] | None = None
    title: Name | None = None
    test_fraction: Fraction = 0.25
    preprocess: Preprocess = None  # unless it is given, the config's

    @property
    def kinds(self) -> set[str]:
        return {kind for kind in DATASET_KINDS | TEXTURE_KINDS if getattr(self, kind)}

    @property
    def reader(self) -> str | None:
        return SOURCES[self.builtin].reader if self.builtin else "sdlrepro.data.own.load_path"

    @property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each <set>/<file> to download."""
        group = self.builtin or "brodatz"
        known = SOURCES[group].checksums
        files = known if self.builtin else [f"{name}.gif" for name in self.brodatz or []]
        return {f"{group}/{file}": known[file] for file in files}

    @property
    def own_files(self) -> list[str]:
        return [self.path] if self.path else self.images or []

    @property
    def texture_names(self) -> list[str]:
        return self.brodatz or self.bundled or [Path(path).name for path in self.own_files]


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
    sdl_g: Annotated[Options, _settings(*_SOLVER)] = Field({}, alias="sdl-g")
    sdl_d: Annotated[Options, _settings(*_SOLVER, "mu")] = Field({}, alias="sdl-d")

    def options(self, family: Family) -> Options:
        shared = self.model_dump(include={"rec_iter", "multiclass"}, exclude_none=True)
        return shared | {"rec": {}, "sdl-g": self.sdl_g, "sdl-d": self.sdl_d}[family]


class DatasetTraining(Training):
    by_dataset: dict[Name, Training]


class Search(Section):
    rec: Annotated[Grid, _settings("lambda2", as_lists=True)]
    sdl_g: Annotated[Grid, _settings(*_SEARCHED, as_lists=True)] = Field(alias="sdl-g")
    sdl_d: Annotated[Grid, _settings(*_SEARCHED, as_lists=True)] = Field(alias="sdl-d")

    def grid(self, family: Family) -> Grid:
        return {"rec": self.rec, "sdl-g": self.sdl_g, "sdl-d": self.sdl_d}[family]


class DictionaryGrid(Section):
    n_components: Annotated[list[Atoms], distinct()]
    kappa: Positives
    n_best: Count
    repeats: dict[Name, Repeats]

    @property
    def has_choice(self) -> bool:
        return len(self.n_components) * len(self.kappa) > 1

    @property
    def only_point(self) -> Options:
        """Its (k, κ), if there is no choice."""
        first = {"n_components": self.n_components[0], "kappa": self.kappa[0]}
        return {} if self.has_choice else first


class Tuning(Section):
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
    name: Annotated[Grid, BeforeValidator(_subset(kinds, as_lists=True))]
    for name, kinds in [("k-NN", _KNN), ("SVM-Gauss", _SVM)]
}


class Baselines(Section):
    methods: Annotated[list[Name], distinct(0)]
    folds: FoldCount
    max_samples: Annotated[int, whole(10, 20000)]
    max_train: Size | None
    search: Annotated[dict[str, Grid], BeforeValidator(_subset(_BASELINE_SEARCH))]


class Textures(Section):
    pair: Name
    patch_size: PatchSize
    sizes: Annotated[list[Size], distinct(), AfterValidator(sorted)]
    repeats: Repeats
    n_validation: Size
    validation_fraction: Fraction
    n_test: Size
    n_components: Atoms
    kappa: Positive
    max_passes: Count
    training: Training
    search: Search


class Figure3(Section):
    dictionary_dataset: Name | None
    dictionary_class: Text | None
    probe_dataset: Name | None
    n_components: Atoms
    kappa: Positive
    max_iter: Count
    mu: Annotated[list[Mu], distinct(), AfterValidator(sorted)]
    svm_costs: Positives


_VARIANT_CHECKS = {"options": _subset(_SETTINGS), "search": _subset(_SETTINGS, as_lists=True)}


class VariantEntry(Section):
    experiment: Name
    variant: Name
    dataset: Name
    method: Name
    tuned_as: Literal["REC L", "REC BL"] | None = None
    settings_of: Name | None = None
    shifts: Count | None = None
    sets: Repeats | None = None
    n_labelled: Size | None = None
    search_folds: Annotated[int, whole(1, 5)] = 1
    options: Options = Field(default_factory=dict)
    search: Grid = Field(default_factory=dict)

    @field_validator("options", "search", mode="before")
    @classmethod
    def _check_settings(cls, given: Any, info: ValidationInfo) -> Any:
        is_ours = info.data.get("method") in METHODS
        return _VARIANT_CHECKS[str(info.field_name)](given, info) if is_ours else given

    @property
    def name(self) -> str:
        return f"{self.experiment} {self.dataset} {self.method} {self.variant}"

    @property
    def label(self) -> Label:
        return Label(self.dataset.lower(), self.method, self.experiment, self.variant)


class TextureVariantEntry(Section):
    experiment: Name
    variant: Name
    method: Literal["SDL-G L", "SDL-D L", "SDL-G BL", "SDL-D BL"]
    options: Annotated[Options, _settings(*_SOLVER, "mu", "lambda0")] = Field(default_factory=dict)
    search: Annotated[Grid, _settings(*_SEARCHED, "max_iter", as_lists=True)] | None = None

    @property
    def name(self) -> str:
        return f"{self.experiment} {self.method} {self.variant}"

    def label(self, source: str) -> Label:
        return Label(source.lower(), self.method, self.experiment, self.variant)


class Survey(Section):
    source: Name
    n_pairs: Annotated[int, whole(0, 1000)]
    errors: Annotated[list[Percentage], distinct(2, 2), AfterValidator(sorted)]
    lambda2: Positive
    smaller_sizes: Annotated[list[Size], distinct(0), AfterValidator(sorted)]
    search: Search


class Condition(Section):
    variant: Name
    m: Size | None
    noise: NotNegative
    held_out: Flag = False


class Kernels(Section):
    dataset: Name
    n_components: Atoms
    kappa: Positive
    C: Positives
    conditions: Annotated[list[Condition], distinct(0)]


class BundledBasis(Basis):
    images: Annotated[list[Bundled], distinct()]


class Extensions(Section):
    variants: Annotated[list[VariantEntry], distinct(0)]
    kernels: Kernels
    texture_pairs: Annotated[list[Name], distinct(0)]
    texture_repeats: Repeats
    texture_variants: Annotated[list[TextureVariantEntry], distinct(0)]
    survey: Survey
    basis: BundledBasis


class Config(Section):
    seed: Annotated[int, whole()]
    output: FilePath
    downloads: FilePath
    mirror: Text | None
    reference: FilePath | None
    sources: dict[Name, Source]
    preprocess: Preprocess
    datasets: Annotated[list[Name], distinct()]
    methods: Annotated[list[Name], distinct()]
    classifiers: dict[Name, ClassifierEntry]
    grid: DictionaryGrid
    training: DatasetTraining
    tuning: Tuning
    cross_validation: CrossValidation
    baselines: Baselines
    textures: Textures
    figure3: Figure3
    extensions: Extensions

    @property
    def stated(self) -> dict[str, Any]:
        """All that can change a result, as plain data."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=PLACES)

    def seed_for(self, purpose: str, *labels: object) -> int:
        return derive_seed(self.seed, purpose, *labels)

    def title(self, source: str) -> str:
        entry = self.sources[source]
        is_pair = len(entry.brodatz or entry.bundled or []) == 2
        return entry.title or ("/".join(entry.texture_names) if is_pair else source)

    @property
    def columns(self) -> list[str]:
        """The names of Table 1's columns, in order."""
        return list(dict.fromkeys([*self.methods, *self.baselines.methods]))

    @property
    def dictionary_dataset(self) -> str:
        return self.figure3.dictionary_dataset or self.datasets[0]

    @property
    def probe_dataset(self) -> str:
        return self.figure3.probe_dataset or self.datasets[-1]

    @property
    def datasets_in_use(self) -> dict[str, list[str]]:
        """The labelled data sets that each key names."""
        return {
            "datasets": self.datasets,
            "figure3.dictionary_dataset": [self.dictionary_dataset],
            "figure3.probe_dataset": [self.probe_dataset],
            "extensions.variants": [
                name
                for variant in self.extensions.variants
                for name in (variant.dataset, variant.settings_of or variant.dataset)
            ],
            "extensions.kernels.dataset": [self.extensions.kernels.dataset],
        }

    @property
    def textures_in_use(self) -> dict[str, list[str]]:
        """The sources of textures that each key names."""
        survey = self.extensions.survey
        return {
            "textures.pair": [self.textures.pair],
            "extensions.texture_pairs": self.extensions.texture_pairs,
            "extensions.survey.source": [survey.source] * bool(survey.n_pairs),
        }

    @property
    def sources_in_use(self) -> list[str]:
        uses = self.datasets_in_use | self.textures_in_use
        return sorted({name for names in uses.values() for name in names})
