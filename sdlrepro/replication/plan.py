"""From the config to what the jobs of the textures, Figure 3 and the extensions are told."""

from dataclasses import replace
from pathlib import Path

from sdlrepro.benchmark.config import schema
from sdlrepro.benchmark.plan import Cell, Plan, capped, preprocess_of, settings_of
from sdlrepro.benchmark.runs import Run, Search
from sdlrepro.data.scale import Scale
from sdlrepro.data.schema import Schema
from sdlrepro.data.splits import Folds
from sdlrepro.learning.settings import METHODS, Settings
from sdlrepro.pipeline.identity import slug
from sdlrepro.replication.records import Cutting, KernelComparison, Screening, Searches, Variant
from sdlrepro.replication.schema import (
    N_FOLDS,
    Condition,
    ReplicationConfig,
    TextureVariantEntry,
    VariantEntry,
)

_TRAINER = "sdlrepro.replication.variants.train"


def figure3_settings(config: ReplicationConfig, cell: Cell) -> Settings:
    own = config.figure3.model_dump(include={"n_components", "kappa", "max_iter"})
    return cell.settings.updated(own)


def variant(config: ReplicationConfig, row: VariantEntry) -> Plan:
    """The row on top of its column's cell, which is that of its `settings_of` if it has one."""
    cell = Cell(config, row.settings_of or row.dataset, row.method)
    # The variants of a data set share one seed, and so their labelled subsets and folds.
    folds = Folds(N_FOLDS, config.seed_for("variants", row.dataset), max_used=row.search_folds)
    grid = cell.config.grid
    point, sets = (grid.only_point, grid.n_best) if row.borrows_points else ({}, 1)
    search, sets = Search(cell.classifier, row.search, folds), row.sets or sets
    recipe = Variant(search, row.options, point, row.shifts, sets, row.n_labelled)
    # A dictionary method's search and all its sets are one job.
    minutes = 180 if cell.is_dictionary else 3 * cell.entry.runtime
    return Plan(
        Run(row.label, _TRAINER, recipe, scores="probabilities" if sets == 1 else "none"),
        slug(row.dataset),
        cell.entry.model_copy(update={"mem_mb": 2 * cell.entry.mem_mb, "runtime": minutes}),
        tuned=Cell(config, cell.dataset, row.tuned_as or row.method),
        ranked=cell if row.borrows_points else None,
    )


def kernel_comparison(config: ReplicationConfig, condition: Condition) -> KernelComparison:
    kernels = config.extensions.kernels
    how = preprocess_of(config, kernels.dataset)
    own = condition.model_dump(include={"m", "noise", "held_out"})
    return KernelComparison(kernels.n_components, kernels.kappa, kernels.C, preprocess=how, **own)


def cutting(config: ReplicationConfig, repeat: object) -> Cutting:
    """For the largest training size. Each smaller one takes a prefix of its patches."""
    textures = config.textures
    return Cutting(
        **textures.model_dump(
            include={"patch_size", "n_validation", "validation_fraction", "n_test"}
        ),
        n_train=max(textures.sizes),
        train_seed=config.seed_for("training patches", repeat),
        test_seed=config.seed_for("test patches"),
    )


def texture_searches(
    config: ReplicationConfig, name: str, m: int, search: schema.Search | None = None
) -> Searches:
    """The settings and the search of Table 2's six methods, for m training patches."""
    textures, searches = config.textures, {}
    size = {"n_components": textures.n_components, "kappa": textures.kappa}
    for method in METHODS.values():
        options = size | textures.training.options(method.family)
        settings = settings_of(method, preprocess_of(config, name), options)
        steps = max(textures.max_passes * m // settings.batch_size, 1)
        grid = (search or textures.search).grid(method.family)
        searches[method.name] = capped(settings, None, steps), grid
    return searches


def variant_searches(config: ReplicationConfig, entry: TextureVariantEntry) -> Searches:
    """The entry's method at Table 2's largest size, after the REC from which it takes λ₂."""
    searches = texture_searches(config, config.textures.pair, max(config.textures.sizes))
    rec, (settings, grid) = METHODS[entry.method].rec.name, searches[entry.method]
    grid = {key: values for key, values in grid.items() if key not in entry.options}
    own = settings.updated(entry.options), grid if entry.search is None else entry.search
    return {rec: searches[rec], entry.method: own}


def screening(config: ReplicationConfig) -> Screening:
    survey, cut = config.extensions.survey, cutting(config, "survey")
    rec, _ = texture_searches(config, survey.source, cut.n_train)["REC BL"]
    (least, most), settings = survey.errors, replace(rec, lambda2=survey.lambda2)
    return Screening(survey.n_pairs, (least, most), settings, cut, config.seed_for("survey"))


def survey_searches(config: ReplicationConfig) -> dict[int, Searches]:
    """By m: all six methods at Table 2's largest size, and below it the two of the gain."""
    survey, largest = config.extensions.survey, max(config.textures.sizes)
    sizes = [m for m in survey.smaller_sizes if m < largest] + [largest]
    return {
        m: {
            name: search
            for name, search in texture_searches(config, survey.source, m, survey.search).items()
            if m == largest or name in ("REC BL", "SDL-D BL")
        }
        for m in sizes
    }


def texture_schema(config: ReplicationConfig, name: str) -> Schema:
    """What a texture model takes and gives. Its classes are the images' names."""
    names, side = config.sources[name].texture_names, config.textures.patch_size
    stems = [Path(image).stem for image in names]
    classes: list = stems if len(set(stems)) > 1 else config.sources[name].own_files
    return Schema("image", (side, side, 1), classes, scale=Scale(0, 1))
