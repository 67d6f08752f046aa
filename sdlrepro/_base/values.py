"""The kinds of value that settings take, each with the words in which a wrong one is refused.

The estimators and the config share them. Only the config passes the context `FROM_YAML`.
"""

import datetime
import difflib
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise, product
from numbers import Integral, Real
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

FROM_YAML = "YAML"
MAX_ATOMS = 8192  # the Gram matrix and its padded copy then take 1 GiB
_PRECISIONS: dict[np.dtype, str] = {np.dtype(name): name for name in ("float64", "float32")}


def must_be(wanted: str) -> PydanticCustomError:
    return PydanticCustomError("must_be", "{wanted}", {"wanted": wanted})


def _as_number(value: Any, info: ValidationInfo) -> float | None:
    if info.context == FROM_YAML and isinstance(value, str):  # YAML 1.1 reads 1e-3 as text
        with suppress(ValueError):
            value = float(value)
    with suppress(OverflowError):
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            return float(value)
    return None


def number(wanted: str, allows: Callable[[float], bool]) -> BeforeValidator:
    def check(value: Any, info: ValidationInfo) -> float:
        if (found := _as_number(value, info)) is None or not allows(found):
            raise must_be(wanted)
        return found

    return BeforeValidator(check)


def whole(least: float = -math.inf, most: float = math.inf) -> BeforeValidator:
    bounds = f" from {least} to {most}" if most < math.inf else f" of at least {least}"

    def check(value: Any, info: ValidationInfo) -> int:
        found = _as_number(value, info)
        exact = isinstance(value, Integral)
        if found is not None and least <= found <= most:  # noqa: SIM102
            if exact or (info.context == FROM_YAML and found.is_integer()):
                return int(value if exact else found)
        raise must_be("a whole number" + (bounds if least > -math.inf else ""))

    return BeforeValidator(check)


def text(wanted: str, pattern: str) -> BeforeValidator:
    def check(value: Any) -> str:
        # YAML reads a name such as 2024 as a number.
        is_text = type(value) in (str, int, float, datetime.date)
        if not (is_text and re.fullmatch(pattern, str(value))):
            raise must_be(wanted)
        return str(value)

    return BeforeValidator(check)


def distinct(least: int = 1, most: int = 100) -> AfterValidator:
    def check(items: list) -> list:
        if not least <= len(items) <= most or any(a in items[:i] for i, a in enumerate(items)):
            count = f"{least} to {most}" if least < most else least
            raise must_be(f"a list of {count} distinct values")
        return items

    return AfterValidator(check)


def _listed(value: Any) -> list:
    return np.atleast_1d(np.asarray(value, dtype=object)).tolist()


one_or_more = BeforeValidator(_listed)


def _flag(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise must_be("true or false")
    return bool(value)


def precision_name(dtype: Any) -> str | None:
    """The name of float64 or float32, however it is given; None for anything else."""
    with suppress(TypeError, ValueError):
        return _PRECISIONS.get(np.dtype(dtype))
    return None


def _precision(value: Any) -> str:
    if (name := precision_name(value)) is None:
        raise must_be("float64 or float32")
    return name


def _mu_path(value: Any, info: ValidationInfo) -> tuple[float, ...]:
    found = [_as_number(mu, info) for mu in _listed(value)]
    path = tuple(mu for mu in found if mu is not None)
    if not path or len(path) < len(found) or any(a > b for a, b in pairwise([0, *path, 1])):
        raise must_be("values in [0, 1] that do not decrease")
    return path


def _with_numbers(value: Any) -> Any:
    """Restore the numbers that YAML 1.1 and JSON leave as text: 1e-3, and whole-number keys."""
    if isinstance(value, dict):
        keys = [int(k) if re.fullmatch(r"-?\d+", str(k)) else k for k in value]
        return dict(zip(keys, map(_with_numbers, value.values()), strict=True))
    if isinstance(value, list):
        return list(map(_with_numbers, value))
    if value == "None":
        raise must_be("written with null where Python has None")
    is_number = isinstance(value, str) and re.fullmatch(r"[-+]?[\d.]*\d\.?[eE][-+]?\d+", value)
    return float(value) if is_number else value


Count = Annotated[int, whole(1)]
Size = Annotated[int, whole(2)]
Atoms = Annotated[int, whole(1, MAX_ATOMS)]
Positive = Annotated[float, number("a number above 0", lambda x: x > 0)]
NotNegative = Annotated[float, number("a number of at least 0", lambda x: x >= 0)]
Share = Annotated[float, number("a number in [0, 1)", lambda x: 0 <= x < 1)]
Flag = Annotated[bool, BeforeValidator(_flag)]
Text = Annotated[str, text("text", r"(?s).*")]
Precision = Annotated[str, BeforeValidator(_precision)]
MuPath = Annotated[tuple[float, ...], BeforeValidator(_mu_path)]
Preprocess = Literal["center-normalize", "normalize"] | None

# Some of an estimator's arguments by name, and lists of them to search.
Options = dict[str, Annotated[Any, AfterValidator(_with_numbers)]]
Grid = dict[str, Annotated[list, AfterValidator(_with_numbers), distinct()]]


def every_choice(grid: Grid) -> list[Options]:
    """In the order of scikit-learn's `ParameterGrid`, which would take a second to import."""
    keys = sorted(grid)
    return [
        dict(zip(keys, values, strict=True)) for values in product(*map(grid.__getitem__, keys))
    ]


class Section(BaseModel):
    """A part of the config. It refuses a key that it does not have."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in map(str, given if isinstance(given, dict) else ()):
            if key not in known:
                context = {"key": key, "hint": suggestion(key, known)}
                raise PydanticCustomError("unknown_key", "unknown key. {hint}", context)
        return given


def suggestion(wrong: str, allowed: list[str]) -> str:
    guess = "".join(f"Did you mean {m}? " for m in difflib.get_close_matches(wrong, allowed, 1))
    return f"{guess}Allowed: {', '.join(allowed) or 'none'}."


class Problem(NamedTuple):
    key: str  # such as grid.kappa[1]
    complaint: str


def problems(error: ValidationError, show: Callable[[Any], str] = repr) -> Iterator[Problem]:
    """What pydantic found, in words that name the key and what it allows."""
    for found in error.errors():
        context = found.get("ctx", {})
        parts = [p for p in (*found["loc"], context.get("key")) if p not in (None, "[key]")]
        key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")
        choices = context.get("expected", "").replace("'", "").replace(" or ", ", ")
        wanted = {
            "must_be": context.get("wanted"),
            "literal_error": f"one of {choices}",
            "list_type": "a list",
            "dict_type": "a mapping of keys to values",
            "model_type": "a mapping of keys to values",
        }.get(found["type"])
        if wanted:
            yield Problem(key, f"must be {wanted}, not {show(found['input'])[:80]}.")
        else:
            yield Problem(key, "is required." if found["type"] == "missing" else found["msg"])
