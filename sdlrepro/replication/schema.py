"""The replication's own keys. docs/replication/config.md says what they mean."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationInfo,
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
    Section,
    Size,
    Text,
    distinct,
    number,
    text,
    whole,
)
from sdlrepro.benchmark.config import schema as benchmark
from sdlrepro.benchmark.config.reading import at, own_datasets
from sdlrepro.benchmark.config.schema import (
    SEARCHED,
    SETTINGS,
    SOLVER,
    FilePath,
    Name,
    Repeats,
    Search,
    some_of,
    some_settings,
)
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.runs import asks_for_unlabelled
from sdlrepro.benchmark.sources.builtin import checksums_of
from sdlrepro.learning.settings import METHODS
from sdlrepro.replication.records import Basis, PatchSize
from sdlrepro.replication.textures.album import BUNDLED_IMAGES

# Brodatz, Textures, Dover 1966; scans by Trygve Randen. No open licence: do not redistribute.
BRODATZ_URLS = ("https://www.ux.uis.no/~tranden/brodatz/",)
# The checksum by the texture's name. D1 and D14 match no public one.
BRODATZ = {Path(file).stem: digest for file, digest in checksums_of("brodatz").items()}
N_FOLDS = 5  # of each search of a variant
Bundled = Annotated[str, benchmark.one_of(*BUNDLED_IMAGES)]
Brodatz = Annotated[str, text("one of D2 to D112, but not D14", "|".join(BRODATZ))]
TableName = Annotated[
    str, text("a name of a-z, 0-9 and _", r"(?!(numbers|searches|provenance)$)[a-z][a-z0-9_]*")
]
Mu = Annotated[float, number("a number in [0, 1]", lambda x: 0 <= x <= 1)]
Percentage = Annotated[float, number("a number in [0, 100]", lambda x: 0 <= x <= 100)]
_ALL_BRODATZ = BeforeValidator(lambda given: [*BRODATZ] if given == "all" else given)
_SEVERAL = distinct(2, 1000)


class SourceOrTextures(benchmark.Source):
    KINDS = (*benchmark.Source.KINDS, "brodatz", "bundled", "images")

    brodatz: Annotated[list[Brodatz], _SEVERAL, _ALL_BRODATZ] | None = None
    bundled: Annotated[list[Bundled], _SEVERAL] | None = None
    images: Annotated[list[FilePath], _SEVERAL] | None = None

    @property
    def urls(self) -> tuple[str, ...]:
        return BRODATZ_URLS if self.brodatz else super().urls

    @property
    def checksums(self) -> dict[str, str]:
        scans = {f"brodatz/{name}.gif": BRODATZ[name] for name in self.brodatz or []}
        return scans or super().checksums

    @property
    def own_files(self) -> list[str]:
        return self.images or super().own_files

    @property
    def texture_names(self) -> list[str]:
        return self.brodatz or self.bundled or [Path(path).name for path in self.images or []]


class Textures(Section):
    pair: Name
    patch_size: PatchSize
    sizes: Annotated[list[Size], distinct(), AfterValidator(sorted)]
    repeats: Repeats
    n_validation: Size
    validation_fraction: benchmark.Fraction
    n_test: Size
    n_components: Atoms
    kappa: Positive
    max_passes: Count
    training: benchmark.Training
    search: Search


class Figure3(Section):
    dictionary_dataset: Name | None
    dictionary_class: Text | None
    probe_dataset: Name | None
    n_components: Atoms
    kappa: Positive
    max_iter: Count
    mu: Annotated[list[Mu], distinct(), AfterValidator(sorted)]
    svm_costs: benchmark.Positives


_VARIANT_CHECKS = {"options": some_of(SETTINGS), "search": some_of(SETTINGS, as_lists=True)}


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
    search_folds: Annotated[int, whole(1, N_FOLDS)] = 1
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
    def borrows_points(self) -> bool:
        """Whether its sets take the (k, κ) that were chosen for `settings_of`."""
        return bool(self.settings_of) and self.method in METHODS

    @property
    def label(self) -> Label:
        return Label(self.dataset.lower(), self.method, self.experiment, self.variant)


class TextureVariantEntry(Section):
    experiment: Name
    variant: Name
    method: Literal["SDL-G L", "SDL-D L", "SDL-G BL", "SDL-D BL"]
    options: Annotated[Options, some_settings(*SOLVER, "mu", "lambda0")] = Field(
        default_factory=dict
    )
    search: Annotated[Grid, some_settings(*SEARCHED, "max_iter", as_lists=True)] | None = None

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
    C: benchmark.Positives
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


class OurStudy(BaseModel, extra="allow", defer_build=True):
    """`ours` checks each table's keys, and those beside `tables`, when it reads that table."""

    tables: dict[TableName, dict[Any, Any] | None]


class Parts(NamedTuple):
    """What a run without a target makes, and whether `fetch` provides for the extensions."""

    table1: bool = True
    table2: bool = True
    figure3: bool = True
    extensions: bool = True


class ReplicationConfig(benchmark.Config):
    PLACES = benchmark.Config.PLACES | {"reference"}
    SHIPPED = (*benchmark.Config.SHIPPED, "config.yaml", "our-study.yaml")
    SOURCE_KINDS = SourceOrTextures.KINDS

    reference: FilePath | None
    sources: Mapping[Name, SourceOrTextures]
    textures: Textures
    figure3: Figure3
    extensions: Extensions
    our_study: OurStudy

    @property
    def parts(self) -> Parts:
        """The whole paper; or, for the user's own data or splits, the parts that they mention."""
        given, pair = self._given, self.sources.get(self.textures.pair)
        has_table1 = bool(own_datasets(given) or self.evaluation)
        has_own_pair = bool(pair and pair.images)
        if not (has_table1 or (has_own_pair and "datasets" not in given)):
            return Parts()
        has_table2 = has_own_pair or "pair" in at(given, "textures")
        return Parts(has_table1, has_table2, "figure3" in given, "extensions" in given)

    @property
    def stated(self) -> dict[str, Any]:
        """For the paper's study."""
        return {key: value for key, value in super().stated.items() if key != "our_study"}

    @property
    def stated_for_ours(self) -> dict[str, Any]:
        return {"seed": self.seed, "our_study": super().stated["our_study"]}

    def title(self, source: str) -> str:
        entry = self.sources[source]
        is_pair = len(entry.brodatz or entry.bundled or []) == 2
        return entry.title or ("/".join(entry.texture_names) if is_pair else source)

    @property
    def dictionary_dataset(self) -> str:
        return self.figure3.dictionary_dataset or self.datasets[0]

    @property
    def probe_dataset(self) -> str:
        return self.figure3.probe_dataset or self.datasets[-1]

    @property
    def named_datasets(self) -> dict[str, list[str]]:
        """The labelled data sets that each key names, in the parts that were asked for."""
        named = {"datasets": self.datasets * self.parts.table1}
        if self.parts.figure3:
            named["figure3.dictionary_dataset"] = [self.dictionary_dataset]
            named["figure3.probe_dataset"] = [self.probe_dataset]
        if self.parts.extensions:
            pairs = [(row.dataset, row.settings_of) for row in self.extensions.variants]
            named["extensions.variants"] = [name for pair in pairs for name in pair if name]
            named["extensions.kernels.dataset"] = [self.extensions.kernels.dataset]
        return named

    @property
    def named_textures(self) -> dict[str, list[str]]:
        """The same for the sources of textures."""
        named = {"textures.pair": [self.textures.pair] * self.parts.table2}
        if self.parts.extensions:
            survey = self.extensions.survey
            named["extensions.texture_pairs"] = self.extensions.texture_pairs
            named["extensions.survey.source"] = [survey.source] * bool(survey.n_pairs)
        return named

    @property
    def sources_in_use(self) -> list[str]:
        named = self.named_datasets | self.named_textures
        return sorted({name for names in named.values() for name in names})

    def takes_unlabelled(self, name: str) -> bool:
        rows = [row for row in self.extensions.variants if row.dataset == name]
        is_asked = any(asks_for_unlabelled(row.options, row.search) for row in rows)
        return is_asked or super().takes_unlabelled(name)
