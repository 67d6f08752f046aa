"""From the config to what each job is told. This is where one setting wins over another.

For a dictionary method, each of these overrides those before it:

1. the defaults of `Settings`;
2. `training`, then `training.by_dataset` (unless a later file overrode it: see `merging`);
3. the stage's own size and caps: `tuning`, `cross_validation` or `grid`;
4. what validation chose, which the job reads from its inputs: the tuning, and then (k, κ).
"""

from dataclasses import asdict, dataclass, replace
from itertools import product

from sdlrepro._base.values import Options, Preprocess
from sdlrepro.benchmark.classifier import Classifier
from sdlrepro.benchmark.columns import Column, all_columns
from sdlrepro.benchmark.config.schema import Config, Training
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.stages import PenaltySearch, Stages
from sdlrepro.data.splits import Folds
from sdlrepro.learning.settings import METHODS, Family, Method, Settings
from sdlrepro.pipeline.identity import folder_name, slug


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
    split: int = 0  # of a comparison. Each has its own seeds, and the first has Table 1's.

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
        count = min(asked.get(self._method.family, 0), grid.n_points)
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
    def fold_seeds(self) -> list[int]:
        """The same at each point of the grid, so that the points differ by little luck."""
        folds = range(self.config.cross_validation.folds)
        return [self._seed("cross-validation", fold) for fold in folds]

    def set_seeds(self, again: str = "") -> list[int]:
        """By rank. `again` tells one of the `n_repeats` from the first."""
        ranks = range(1, self.config.grid.n_best + 1)
        return [self._seed("final set", self.column.slug + again, rank) for rank in ranks]

    @property
    def fit_seed(self) -> int:
        """For a column that is no dictionary method."""
        return self._seed("baselines")

    @property
    def stages(self) -> Stages:
        columns, grid = all_columns(self.config), self.config.grid
        cells = [
            replace(self, column=columns[name])
            for name in dict.fromkeys([self._method.rec.name, self.column.name])
        ]
        points = product(grid.n_components, grid.kappa) if grid.has_choice else ()
        return Stages(
            [
                PenaltySearch(one.tuning_settings, one.column.search, one.tuning_folds)
                for one in cells
            ],
            [self.grid_settings(*point) for point in points],
            self.grid_skips_path,
            self.grid_folds,
            self.fold_seeds,
            self.n_finalists,
            self.finalist_folds,
            self.set_settings,
            self.set_seeds(),
        )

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

    def _seed(self, purpose: str, *labels: object) -> int:
        split = [f"split {self.split}"] * bool(self.split)
        return self.config.seed_for(purpose, slug(self.dataset), *labels, *split)


def solver_names(config: Config, datasets: list[str], *further: Training) -> str:
    """The solvers that train SDL on these data sets, and in `further` training, for a caption."""
    shown = {METHODS[name].family for name in config.columns if name in METHODS} - {"rec"}
    families: set[Family] = shown or {"sdl-d"}
    solvers = [
        Cell(config, name, all_columns(config)[Method(family, "linear").name]).settings.solver
        for name in datasets
        for family in families
    ]
    solvers += [one.get("solver", Settings.solver) for t in further for one in (t.sdl_g, t.sdl_d)]
    return " and the ".join(sorted({*solvers}))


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
