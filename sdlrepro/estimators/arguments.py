"""Checking an estimator's arguments when it is fitted, as scikit-learn asks."""

from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ValidationError
from pydantic.dataclasses import dataclass
from sklearn.utils import check_random_state

from sdlrepro._base.values import must_be, problems, whole

Checked = TypeVar("Checked")


class InvalidParameterError(ValueError, TypeError):
    """Both kinds of error, like scikit-learn's own."""


def _random_state(value: Any) -> Any:
    try:
        return check_random_state(value)
    except ValueError:
        raise must_be("a whole number from 0 to 2**32 - 1, a RandomState or None") from None


def _level(value: Any) -> Any:
    return int(value) if value in (False, True) else value


@dataclass(frozen=True)
class Running:
    """The arguments that say how a fit runs, beside those that shape the model."""

    random_state: Annotated[Any, BeforeValidator(_random_state)] = None
    n_jobs: Annotated[int, whole()] | None = None
    verbose: Annotated[int, whole(0), BeforeValidator(_level)] = 0

    def draw_seed(self) -> int:
        return int(self.random_state.randint(2**31 - 1))


def checked(kind: type[Checked], estimator: object) -> Checked:
    """Fill a pydantic class from the estimator's arguments of the same names."""
    names = kind.__pydantic_fields__  # type: ignore[attr-defined]
    try:
        return kind(
            **{name: getattr(estimator, name) for name in names if hasattr(estimator, name)}
        )
    except ValidationError as error:
        name, complaint = next(problems(error))
        raise InvalidParameterError(
            f"{type(estimator).__name__} has an invalid {name!r} parameter: {name} {complaint}"
        ) from None
