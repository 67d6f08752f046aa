"""The keys of a source that say how its files are read. docs/own-data.md explains them."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sdlrepro._base.values import Flag, Options, Section, Text, must_be, one_or_more, whole

Side = Annotated[int, whole(1, 8192)]


def _height_and_width(value: Any) -> Any:
    if isinstance(value, list) and len(value) != 2:
        raise must_be("[height, width], or one number for a square")
    return value if isinstance(value, list) else [value, value]


class ReadingOptions(Section):
    resize: Annotated[list[Side], BeforeValidator(_height_and_width)] | None = None
    colour: Flag = False
    label: Text | None = None
    ignore: Annotated[list[Text], one_or_more] = Field(default_factory=list)
    standardize: Flag = False

    @property
    def reader_options(self) -> Options:
        """Those that differ from their defaults."""
        return self.model_dump(include=set(ReadingOptions.model_fields), exclude_defaults=True)
