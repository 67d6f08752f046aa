"""From the config to what each job is told. This is where one setting wins over another.

For a dictionary method, each of these overrides those before it:

1. the defaults of `Settings`;
2. `training`, then `training.by_dataset` (unless a later file overrode it: see `config.reading`);
3. the stage's own size and caps: `tuning`, `cross_validation` or `grid`;
4. what validation chose, which the job reads from its inputs: the tuning, and then (k, κ).
"""

from dataclasses import asdict, dataclass, replace
from itertools import product

from sdlrepro._base.values import Options, Preprocess
from sdlrepro.benchmark.config.schema import ClassifierEntry, Config, column_slug
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.runs import Classifier, Draw, Fitting, Run, Search
from sdlrepro.benchmark.stages import Stages, Validation
from sdlrepro.data.splits import Folds
from sdlrepro.learning.settings import METHODS, Method, Settings
from sdlrepro.pipeline.identity import folder_name, slug

FIT, STAGES = "sdlrepro.benchmark.baselines.train", "sdlrepro.benchmark.sets.train"  # trainers
_SDL = ClassifierEntry(estimator="sdlrepro.SDLClassifier")
_DETECTOR = "sdlrepro.NoveltyDetector"


@dataclass(frozen=True)
class Plan:
    """A run, and what Snakemake must provide for it."""

    run: Run
    source: str  # the slug of its data set; empty if the job reads only its entry's files
    entry: ClassifierEntry  # the code that it imports, the files that it reads, and its resources
    job: str = "sdlrepro.benchmark.evaluating.evaluate"
    tuned: "Cell | None" = None  # whose tuning it starts from
    ranked: "Cell | None" = None  # whose ranking of the grid it takes
    voting: "Cell | None" = None  # whose sets have been trained

    @property
    def code(self) -> list[str]:
        return [self.job, self.run.trainer, self.entry.estimator]


@dataclass
class Cell:
    """One column on one data set."""

    config: Config
    dataset: str
    column: str
    draw: Draw | None = None  # of a comparison. Each has its own seeds; the first has Table 1's.
    again: str = ""  # -seed2 and so on, when the final sets are trained once more

    def __post_init__(self) -> None:
        self.config = self.config.for_dataset(self.dataset)

    @property
    def label(self) -> Label:
        return Label(self.dataset if self.draw else self.dataset.lower(), self.column)

    @property
    def wildcards(self) -> dict[str, str]:
        return {
            "source": slug(self.dataset),
            "folder": folder_name(self.dataset),
            "column": column_slug(self.column),
            "again": self.again,
        }

    @property
    def is_dictionary(self) -> bool:
        """Whether it is one of the paper's six, which also get the (k, κ) grid and a vote."""
        return self.column in METHODS

    @property
    def entry(self) -> ClassifierEntry:
        return entry_of(self.config, self.column)

    @property
    def plan(self) -> Plan:
        """Table 1 has jobs for the stages that take long, and a comparison does all in one."""
        entry, is_whole, source = self.entry, bool(self.draw), slug(self.dataset)
        if self.is_dictionary:
            run = Run(self.label, STAGES, self.stages, self.draw)
            minutes = 120 if is_whole and self.points else 15 * self.config.grid.n_best
            entry = entry.model_copy(update={"runtime": minutes})
        else:
            cap = self.config.baselines.max_train if self._has_baseline_budget else None
            fitting = Fitting(self.search, self._seed("baselines"), cap)
            shows_all = is_whole or self.config.task != "classification"
            run = Run(self.label, FIT, fitting, self.draw, "all" if shows_all else "of mistakes")
        if is_whole:
            return Plan(run, source, entry)
        return Plan(run, source, entry, tuned=self, voting=self if self.points else None)

    @property
    def repeats(self) -> list["Cell"]:
        """The same with each seed of its final sets."""
        seeds = range(2, self.config.grid.repeats.get(self.column, 1) + 1)
        return [self, *(replace(self, again=f"-seed{seed}") for seed in seeds)]

    @property
    def classifier(self) -> Classifier:
        """The column as a plain classifier. A dictionary method is one set of `tuning`'s size."""
        entry, tuning = self.entry, self.config.tuning
        if self.is_dictionary:
            settings = replace(self.settings, n_components=tuning.n_components, kappa=tuning.kappa)
            return Classifier(entry.estimator, asdict(settings) | {"verbose": 1})
        how = preprocess_of(self.config, self.dataset, entry)
        alarms = self.config.sources[self.dataset].alarms * (entry.estimator == _DETECTOR)
        return Classifier(entry.estimator, dict(alarms) | entry.options, how, entry.keep_shape)

    @property
    def search(self) -> Search:
        """What is tuned once for the cell."""
        tuning, baselines = self.config.tuning, self.config.baselines
        caps = {"max_train": tuning.max_train, "min_validation": tuning.min_validation}
        folds = Folds(tuning.folds, self._seed("tuning"), **caps)
        if self._has_baseline_budget:
            folds = Folds(baselines.folds, self._seed("baselines"), baselines.max_samples)
        grid = self.config.search_of(self.column)
        if not self.is_dictionary:
            return Search(self.classifier, grid, folds)
        short = capped(self.settings, tuning.rec_iter, tuning.max_iter)
        return Search(
            replace(short, n_components=tuning.n_components, kappa=tuning.kappa), grid, folds
        )

    @property
    def settings(self) -> Settings:
        """How a dictionary method's final sets are trained, if the grid has no choice."""
        method, training, grid = METHODS[self.column], self.config.training, self.config.grid
        options = grid.only_point | training.options(method.family)
        if special := training.by_dataset.get(self.dataset):
            options |= special.options(method.family)
        return settings_of(method, preprocess_of(self.config, self.dataset), options)

    @property
    def rec(self) -> "Cell | None":
        """The cell from which an SDL method takes λ₂."""
        name = METHODS[self.column].rec.name if self.is_dictionary else self.column
        return None if name == self.column else replace(self, column=name)

    @property
    def points(self) -> list[tuple[int, float]]:
        """The (k, κ) that are cross-validated."""
        grid = self.config.grid
        is_searched = self.is_dictionary and grid.has_choice
        return sorted(product(grid.n_components, grid.kappa)) if is_searched else []

    def validation(self, k: int, kappa: float) -> Validation:
        budget, family = self.config.cross_validation, METHODS[self.column].family
        short = capped(self.settings, budget.max_iter["rec"], budget.max_iter[family])
        caps = {"max_train": budget.max_train, "max_validation": budget.max_validation}
        return Validation(
            replace(short, n_components=k, kappa=kappa),
            Folds(budget.folds, self._seed("folds"), **caps),
            self._fold_seeds,
            # So few steps as a cap leaves are best spent at the chosen μ alone.
            skips_path=family == "sdl-d" and bool(budget.max_iter[family]),
        )

    @property
    def finalist(self) -> Validation:
        """On the grid's folds without their caps, and as many of them as tuning would use."""
        n_folds, enough = self.config.cross_validation.folds, self.config.tuning.min_validation
        folds = Folds(n_folds, self._seed("folds"), min_validation=enough)
        return Validation(self.settings, folds, self._fold_seeds)

    @property
    def n_finalists(self) -> int:
        """How many of the grid's best points are retrained; 0 if that would decide nothing."""
        asked = self.config.cross_validation.finalists.get(METHODS[self.column].family, 0)
        count = min(asked, len(self.points))
        return count if count > self.config.grid.n_best else 0

    @property
    def set_seeds(self) -> list[int]:
        """By rank."""
        name, ranks = column_slug(self.column) + self.again, range(self.config.grid.n_best)
        return [self._seed("final set", name, rank + 1) for rank in ranks]

    @property
    def stages(self) -> Stages:
        searches = [cell.search for cell in (self.rec, self) if cell]
        grid = [self.validation(*point) for point in self.points]
        return Stages(searches, grid, self.finalist, self.n_finalists, self.set_seeds)

    @property
    def _fold_seeds(self) -> list[int]:
        """The same at each point of the grid, so that the points differ by little luck."""
        folds = range(self.config.cross_validation.folds)
        return [self._seed("cross-validation", fold) for fold in folds]

    @property
    def _has_baseline_budget(self) -> bool:
        baselines = self.config.baselines
        return not self.is_dictionary and self.column in {*baselines.methods, *baselines.search}

    def _seed(self, purpose: str, *labels: object) -> int:
        split = [f"split {self.draw.number}"] if self.draw and self.draw.number else []
        return self.config.seed_for(purpose, slug(self.dataset), *labels, *split)


def compared_cells(config: Config) -> list[Cell]:
    """Every column on every split of every data set."""
    return [
        Cell(config, name, column, draw)
        for name in config.datasets
        for column, draw in product(config.columns, config.draws(name))
    ]


def entry_of(config: Config, column: str) -> ClassifierEntry:
    return _SDL if column in METHODS else config.classifiers[column]


def preprocess_of(config: Config, name: str, entry: ClassifierEntry | None = None) -> Preprocess:
    """The column's own, or else the source's, or else the config's."""
    for section in (entry, config.sources[name]):
        if section and "preprocess" in section.model_fields_set:
            return section.preprocess
    return config.preprocess


def is_centred_unasked(config: Config, name: str) -> bool:
    asked = "preprocess" in config.sources[name].model_fields_set
    return not asked and config.preprocess == "center-normalize"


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
