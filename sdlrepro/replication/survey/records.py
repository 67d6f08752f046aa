"""What the survey's jobs report. Errors are in percent."""

from dataclasses import dataclass

from sdlrepro.replication.textures.records import TextureRun


@dataclass(frozen=True)
class Screened:
    """Two textures that the survey looked at."""

    textures: tuple[str, str]
    error: float  # of REC BL, on validation data
    is_drawn: bool


@dataclass(frozen=True)
class Traits:
    """What might explain the gain on two textures. None of it comes from the test patches."""

    faint_share: float  # of the classes' divergence, in the directions of least variance
    gaussian_lead: float  # of a Gaussian classifier on REC BL, in percent of REC BL's error
    residual_gap: float  # between the classes' reconstruction errors, in standard deviations
    overfit: float  # REC BL's validation error less its training error, in percent of the former


@dataclass(frozen=True)
class SurveyedPair:
    screened: Screened
    traits: Traits
    runs: list[TextureRun]  # by growing m; the last has all six methods
