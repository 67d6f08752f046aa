"""What a user may say about a shift-invariant model."""

from typing import Annotated

import pydantic

from sdlrepro._base.values import Count, Flag, distinct, number, one_or_more, whole
from sdlrepro.pooled.augmenting import Change
from sdlrepro.pooled.geometry import MAX_WINDOWS

MAX_COMPONENTS = 1024


@pydantic.dataclasses.dataclass(frozen=True)
class PooledSettings:
    """The arguments of the estimators that shape the model, checked."""

    n_components: Annotated[int, whole(1, MAX_COMPONENTS)] | None = None
    patch_sizes: Annotated[list[Annotated[int, whole(2)]], distinct(1, 16), one_or_more] | None = (
        None
    )
    n_windows: Annotated[int, whole(1, MAX_WINDOWS)] | None = None
    # Patches have at most unit norm, so from κ = 2 on every code is zero.
    kappa: Annotated[float, number("a number between 0 and 2", lambda x: 0 < x < 2)] = 0.3
    supervised: Flag | None = None
    max_iter: Count | None = None
    augment: Annotated[list[Change], distinct(0, 2), one_or_more] | None = None
    semi_supervised: Flag = False
