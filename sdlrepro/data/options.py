"""The keys by which users say how their data are read. docs/files.md explains them."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field

from sdlrepro._base.values import (
    Flag,
    Options,
    Positive,
    Section,
    Text,
    distinct,
    must_be,
    one_or_more,
    whole,
)
from sdlrepro.data.collection import Kind, Rate

Task = Literal["classification", "regression", "novelty"]

_SECONDS = {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60}
_SECONDS |= {"h": 3600, "hour": 3600, "d": 86400, "day": 86400}


class Duration(NamedTuple):
    amount: float
    is_seconds: bool  # or else steps

    @classmethod
    def of(cls, value: Any) -> Self:
        """From 256, or from a time such as "0.5 s"."""
        found = re.fullmatch(rf"(\d*\.?\d+) *(?:({'|'.join(_SECONDS)})s?)?", str(value).lower())
        if not found or not float(found[1]) or not (found[2] or found[1].isdecimal()):
            raise must_be("a whole number of steps, or a time in ms, s, min, h or d, such as 0.5 s")
        return cls(float(found[1]) * _SECONDS.get(found[2], 1), bool(found[2]))

    def steps(self, source: object, rate: Rate | None) -> int:
        if self.is_seconds and not (rate and rate.is_hertz):
            raise ValueError(
                f"{source}: `window` is a time, but the files do not say how many steps a second "
                "has. Give `rate`, or `window` in steps."
            )
        if (n_steps := round(self.amount * (rate.value if rate and self.is_seconds else 1))) < 2:
            raise ValueError(f"{source}: `window` is shorter than two steps.")
        return n_steps


def _height_and_width(value: Any) -> Any:
    if isinstance(value, list) and len(value) != 2:
        raise must_be("[height, width], or one number for a square")
    return value if isinstance(value, list) else [value, value]


def _name(value: Any) -> str:
    """YAML and pandas both have names that are numbers."""
    if value is None or isinstance(value, bool | list | dict):
        raise must_be("a name or a number")
    return str(value)


def _duration(value: Any) -> Any:
    if value is not None:
        Duration.of(value)
    return value


Length = Annotated[Any, AfterValidator(_duration)]
Side = Annotated[int, whole(1, 8192)]
Name = Annotated[str, BeforeValidator(_name)]
Names = Annotated[list[Name], one_or_more, BeforeValidator(lambda x: [] if x is None else x)]
NameOrNone = Annotated[Any, AfterValidator(lambda x: x if x is None or x is False else _name(x))]
FurtherPath = Annotated[Text, AfterValidator(lambda path: str(Path(path).expanduser()))]
Variable = Literal[
    "X", "y", "X_train", "y_train", "X_test", "y_test", "groups", "groups_train", "groups_test"
]
# An estimator has no argument for these keys.
_BY_PANDAS = {
    "ignore": "frame.drop(columns={!r})",
    "id": "[rows for _, rows in frame.set_index({0!r}).groupby({0!r})]",
    "dayfirst": "pd.to_datetime(column, dayfirst={!r})",
}
Choice = tuple[str, Any, str]  # a key, a value for it, and when to give that


class Keys(Section):
    """Those that a model remembers. Its subclasses word a refusal for Python and the shell."""

    time: NameOrNone = None  # False if no column is
    channels: Annotated[Names, distinct(0, 2**16)] = Field(default_factory=list)
    rate: Positive | None = None
    missing: Names = Field(default_factory=list)
    id: Name | None = None
    ignore: Names = Field(default_factory=list)
    header: Annotated[int, whole(0)] | None = None
    dayfirst: Flag | None = None
    samples: Literal["rows", "columns"] | None = None

    @property
    def given(self) -> Options:
        return self.model_dump(include=set(Keys.model_fields), exclude_defaults=True)

    @property
    def stated(self) -> Options:
        """Those that were given for these data, and are not just remembered from training."""
        return {key: getattr(self, key) for key in self.model_fields_set}

    @property
    def mixes_down(self) -> bool:
        return [name.lower() for name in self.channels] == ["mono"]

    @property
    def missing_numbers(self) -> list[float]:
        numbers = []
        for marker in self.missing:
            with suppress(ValueError):
                numbers.append(float(marker))
        return numbers

    def over(self, remembered: Options) -> Self:
        """With a model's keys in place of those that are not stated."""
        return self.model_construct(set(self.stated), **dict(self) | remembered | self.stated)

    def advice(self, *choices: Choice) -> str:
        """The lines that would settle a doubt."""
        lines = [f"`{self._spelled(key, value)}` {when}".strip() for key, value, when in choices]
        return f"Give {', or '.join(lines)}."

    def _spelled(self, key: str, value: Any) -> str:
        flow = yaml.safe_dump(
            {key: value}, default_flow_style=True, allow_unicode=True, width=2**20
        )
        return flow.strip()[1:-1]


class Arguments(Keys):
    def _spelled(self, key: str, value: Any) -> str:
        return _BY_PANDAS.get(key, key + "={!r}").format(value)


class Flags(Keys):
    def _spelled(self, key: str, value: Any) -> str:
        text = ",".join(value) if isinstance(value, list) else str(value)
        return shlex.join([f"--{key}", text.lower() if isinstance(value, bool) else text])


class ReadingOptions(Keys):
    """Those of a source."""

    task: Task | None = None  # None is classes, unless the labels look like measurements
    kind: Kind | None = None
    window: Length = None
    resize: Annotated[list[Side], BeforeValidator(_height_and_width)] | None = None
    colour: Flag = False
    label: Text | None = None
    labels: FurtherPath | None = None
    unlabelled: FurtherPath | None = None
    groups: Text | None = None
    variables: dict[Variable, Text] = Field(default_factory=dict)
    standardize: Flag = False

    @property
    def reader_options(self) -> Options:
        """Those that differ from their defaults."""
        return self.model_dump(include=set(ReadingOptions.model_fields), exclude_defaults=True)

    @property
    def further_files(self) -> list[str]:
        """The files, beside the source's own path, that decide what is read."""
        return list(filter(None, [self.labels, self.unlabelled]))
