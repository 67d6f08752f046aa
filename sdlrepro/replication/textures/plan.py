"""From the config to what the jobs on textures are told."""

from dataclasses import replace
from pathlib import Path

from sdlrepro._base.values import Grid
from sdlrepro.benchmark.config.schema import Search
from sdlrepro.benchmark.plan import capped, preprocess_of, settings_of
from sdlrepro.data.scale import Scale
from sdlrepro.data.schema import Schema
from sdlrepro.learning.settings import METHODS, Settings
from sdlrepro.replication.schema import ReplicationConfig, TextureVariantEntry
from sdlrepro.replication.specs import Cutting, Screening

Searches = dict[str, tuple[Settings, Grid]]  # by method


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
    config: ReplicationConfig, name: str, m: int, search: Search | None = None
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


def texture_reading(config: ReplicationConfig, name: str) -> Schema:
    """What a texture model takes and gives. Its classes are the images' names."""
    names, side = config.sources[name].texture_names, config.textures.patch_size
    stems = [Path(image).stem for image in names]
    classes: list = stems if len(set(stems)) > 1 else config.sources[name].own_files
    return Schema("image", (side, side, 1), classes, scale=Scale(0, 1))
