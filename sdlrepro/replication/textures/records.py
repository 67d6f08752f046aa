"""What the jobs on textures report. Errors are in percent."""

from dataclasses import dataclass, field

from sdlrepro.benchmark.records import Label, Trial


@dataclass(frozen=True)
class TextureScore:
    chosen: Trial
    error: float
    wrong_by_block: list[int]
    trials: list[Trial] = field(default_factory=list)


@dataclass(frozen=True)
class TextureRun:
    """Table 2's six methods, or some of them, at one training size m and with one seed."""

    dataset: str
    m: int
    block_sizes: list[int]  # the test patches in each spatial block
    methods: dict[str, TextureScore]


@dataclass(frozen=True)
class TextureVariantRun:
    """An SDL method trained in another way, beside its REC."""

    label: Label
    run: TextureRun
    solver: str
    lambda0: float | None = None  # after the γ rule
