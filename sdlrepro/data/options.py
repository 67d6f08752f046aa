"""The keys of a source that say how its files are read. docs/files.md explains them."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from sdlrepro._base.values import Flag, Options, Section, Text, must_be, one_or_more, whole
from sdlrepro.data.layout import Kind

Side = Annotated[int, whole(1, 8192)]
FurtherPath = Annotated[Text, AfterValidator(lambda path: str(Path(path).expanduser()))]
Variable = Literal[
    "X", "y", "X_train", "y_train", "X_test", "y_test", "groups", "groups_train", "groups_test"
]


def _height_and_width(value: Any) -> Any:
    if isinstance(value, list) and len(value) != 2:
        raise must_be("[height, width], or one number for a square")
    return value if isinstance(value, list) else [value, value]


class ReadingOptions(Section):
    kind: Kind | None = None
    resize: Annotated[list[Side], BeforeValidator(_height_and_width)] | None = None
    colour: Flag = False
    label: Text | None = None
    labels: FurtherPath | None = None
    unlabelled: FurtherPath | None = None
    groups: Text | None = None
    samples: Literal["rows", "columns"] | None = None
    variables: dict[Variable, Text] = Field(default_factory=dict)
    ignore: Annotated[list[Text], one_or_more] = Field(default_factory=list)
    standardize: Flag = False

    @property
    def reader_options(self) -> Options:
        """Those that differ from their defaults."""
        return self.model_dump(include=set(ReadingOptions.model_fields), exclude_defaults=True)

    @property
    def further_files(self) -> list[str]:
        """The files, beside the source's own path, that decide what is read."""
        return list(filter(None, [self.labels, self.unlabelled]))
