"""From the config to what each job is told. This is where one setting wins over another.

For a dictionary method, each of these overrides those before it:

1. the defaults of `Settings`;
2. `training`, then `training.by_dataset` (unless a later file overrode it: see `merging`);
3. the stage's own size and caps: `tuning`, `cross_validation`, `grid` or `figure3`;
4. what validation chose, which the job reads from its inputs: the tuning, and then (k, κ);
5. a variant's `options`, and then its `search`.
"""

from dataclasses import asdict, dataclass, replace

from sdlrepro._base.values import Options, Preprocess
from sdlrepro.data.splits import Folds
from sdlrepro.learning.settings import METHODS, Family, Method, Settings
from sdlrepro.pipeline.columns import Column
from sdlrepro.pipeline.demands import Demands
from sdlrepro.pipeline.identity import folder_name, slug
from sdlrepro.pipeline.schema import Condition, Config, VariantEntry
from sdlrepro.records import Label
from sdlrepro.specs import Classifier, KernelComparison, Variant

_VARIANT_FOLDS = 5


def preprocess_of(config: Config, name: str, column: Column | None = None) -> Preprocess:
    """The column's own, or else the source's, or else the config's."""
    for section in (column and column.entry, config.sources[name]):
        if section and "preprocess" in section.model_fields_set:
            return section.preprocess
    return config.preprocess


def is_centred_unasked(config: Config, name: str) -> bool:
    asked = "preprocess" in config.sources[name].model_fields_set
    return not asked and config.preprocess == "center-normalize"


@dataclass(frozen=True)
class Cell:
    """One column on one data set."""

    config: Config
    dataset: str
    column: Column

    @property
    def label(self) -> Label:
        return Label(self.dataset.lower(), self.column.name)

    @property
    def wildcards(self) -> dict[str, str]:
        return {
            "source": slug(self.dataset),
            "folder": folder_name(self.dataset),
            "column": self.column.slug,
        }

    @property
    def settings(self) -> Settings:
        """How a dictionary method's final sets are trained."""
        method, training = self._method, self.config.training
        options = training.options(method.family)
        if special := training.by_dataset.get(self.dataset):
            options |= special.options(method.family)
        return settings_of(method, preprocess_of(self.config, self.dataset), options)

    @property
    def set_settings(self) -> Settings:
        """The same, at the grid's first point."""
        grid = self.config.grid
        return replace(self.settings, n_components=grid.n_components[0], kappa=grid.kappa[0])

    @property
    def tuning_settings(self) -> Settings:
        tuning = self.config.tuning
        short = capped(self.settings, tuning.rec_iter, tuning.max_iter)
        return replace(short, n_components=tuning.n_components, kappa=tuning.kappa)

    @property
    def tuning_folds(self) -> Folds:
        if self._has_baseline_budget:
            baselines = self.config.baselines
            return Folds(baselines.folds, self._seed("baselines"), baselines.max_samples)
        tuning = self.config.tuning
        return Folds(
            tuning.folds,
            self._seed("tuning"),
            max_train=tuning.max_train,
            min_validation=tuning.min_validation,
        )

    def grid_settings(self, k: int, kappa: float) -> Settings:
        caps = self.config.cross_validation.max_iter
        short = capped(self.settings, caps["rec"], caps[self._method.family])
        return replace(short, n_components=k, kappa=kappa)

    @property
    def grid_skips_path(self) -> bool:
        """So few steps as a cap leaves are best spent at the chosen μ alone."""
        family = self._method.family
        return family == "sdl-d" and bool(self.config.cross_validation.max_iter[family])

    @property
    def grid_folds(self) -> Folds:
        budget = self.config.cross_validation
        return Folds(
            budget.folds,
            self._seed("folds"),
            max_train=budget.max_train,
            max_validation=budget.max_validation,
        )

    @property
    def n_finalists(self) -> int:
        """How many of the grid's best points are retrained; 0 if that would decide nothing."""
        grid, asked = self.config.grid, self.config.cross_validation.finalists
        count = min(asked.get(self._method.family, 0), len(grid.n_components) * len(grid.kappa))
        return count if count > grid.n_best else 0

    @property
    def finalist_folds(self) -> Folds:
        """The grid's folds without their caps, and as many of them as tuning would use."""
        whole = replace(self.grid_folds, max_train=None, max_validation=None)
        return replace(whole, min_validation=self.config.tuning.min_validation)

    @property
    def n_repeats(self) -> int:
        """The number of seeds with which the final sets are trained and scored."""
        return self.config.grid.repeats.get(self.column.name, 1)

    @property
    def figure3_settings(self) -> Settings:
        own = self.config.figure3.model_dump(include={"n_components", "kappa", "max_iter"})
        return self.settings.updated(own)

    @property
    def classifier(self) -> Classifier:
        """The column as a plain classifier. A dictionary method is one set of `tuning`'s size."""
        entry, tuning = self.column.entry, self.config.tuning
        if self.column.method:
            settings = replace(self.settings, n_components=tuning.n_components, kappa=tuning.kappa)
            return Classifier(entry.estimator, asdict(settings) | {"verbose": 1})
        how = preprocess_of(self.config, self.dataset, self.column)
        return Classifier(entry.estimator, entry.options, how, entry.keep_shape)

    @property
    def max_train(self) -> int | None:
        """The cap on the samples of a baseline's final fit."""
        return self.config.baselines.max_train if self._has_baseline_budget else None

    def variant(self, entry: VariantEntry) -> Variant:
        """The entry on top of this cell, which is that of its `settings_of` if it has one."""
        # The variants of a data set share one seed, and so their labelled subsets and folds.
        seed = self.config.seed_for("variants", entry.dataset)
        folds = Folds(_VARIANT_FOLDS, seed, max_used=entry.search_folds)
        own = entry.model_dump(include={"options", "search", "shifts", "n_labelled"})
        sets = entry.sets or (self.config.grid.n_best if self.lends_points(entry) else 1)
        return Variant(self.classifier, folds=folds, sets=sets, **own)

    def lends_points(self, entry: VariantEntry) -> bool:
        """Whether the entry's sets take the (k, κ) of this cell's."""
        return bool(entry.settings_of and self.column.method)

    @property
    def _method(self) -> Method:
        assert self.column.method, f"{self.column.name} is not a dictionary method"
        return self.column.method

    @property
    def _has_baseline_budget(self) -> bool:
        baselines = self.config.baselines
        return not self.column.method and self.column.name in {
            *baselines.methods,
            *baselines.search,
        }

    def _seed(self, purpose: str) -> int:
        return self.config.seed_for(purpose, slug(self.dataset))


def demands_on(config: Config, name: str) -> Demands:
    wanted = config.figure3.dictionary_class if name == config.dictionary_dataset else None
    is_searched = (
        name in config.datasets and config.grid.has_choice and METHODS.keys() & config.columns
    )
    shifts = {
        f"extensions.variants[{index}].shifts": variant.shifts
        for index, variant in enumerate(config.extensions.variants)
        if variant.shifts and variant.dataset == name
    }
    return Demands(
        {"figure3.dictionary_class": wanted} if wanted else {},
        {"cross_validation.folds": config.cross_validation.folds} if is_searched else {},
        shifts,
    )


def kernel_comparison(config: Config, condition: Condition) -> KernelComparison:
    kernels = config.extensions.kernels
    how = preprocess_of(config, kernels.dataset)
    own = condition.model_dump(include={"m", "noise", "held_out"})
    return KernelComparison(kernels.n_components, kernels.kappa, kernels.C, preprocess=how, **own)


def solver_names(config: Config, datasets: list[str], textures: bool = False) -> str:
    """The solvers that train SDL on these data sets, and on the textures, for a caption."""
    shown = [METHODS[name].family for name in config.columns if name in METHODS]
    families: set[Family] = {family for family in shown if family != "rec"} or {"sdl-d"}
    uses: list = [
        ([config.training, config.training.by_dataset.get(name)], families) for name in datasets
    ]
    solvers = set()
    for layers, trained in uses + [([config.textures.training], {"sdl-g", "sdl-d"})] * textures:
        for family in trained:
            stated = [layer.options(family).get("solver") for layer in layers if layer]
            solvers.add([Settings.solver, *filter(None, stated)][-1])
    return " and the ".join(sorted(solvers))


def settings_of(method: Method, how: Preprocess, options: Options) -> Settings:
    # The workflow chooses μ once for a data set, so no model holds samples out to do so.
    fixed = {"method": method.family, "model": method.form, "validation_fraction": None}
    return Settings(preprocess=how).updated(fixed | options)


def capped(settings: Settings, rec_iter: int | None, max_iter: int | None) -> Settings:
    if rec_iter:
        settings = replace(settings, rec_iter=min(settings.rec_iter, rec_iter))
    if max_iter and settings.method != "rec":
        settings = replace(settings, max_iter=min(settings.max_iter or max_iter, max_iter))
    return settings
