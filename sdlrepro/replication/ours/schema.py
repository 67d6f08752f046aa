"""The keys under `our_study`. docs/replication/our-study.md says what they mean."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from sdlrepro._base.values import Atoms, Section, Size, Text, distinct, text, whole
from sdlrepro.benchmark.config.schema import ClassifierEntry, Evaluation, Name
from sdlrepro.replication.sources import SourceOrTextures

N_FOLDS = 5  # of each search
TableName = Annotated[
    str, text("a name of a-z, 0-9 and _", r"(?!(numbers|searches|provenance)$)[a-z][a-z0-9_]*")
]


class OurSource(SourceOrTextures):
    crop: Size | None = None  # the side of the squares that make textures a labelled data set
    sets: Annotated[list[Name], distinct(0, 1000)] = Field(default_factory=list)  # within `path`

    def opened(self, name: str) -> dict[str, "OurSource"]:
        """The data sets that it stands for."""
        members = {
            one: self.model_copy(update={"path": str(Path(self.path or "", one)), "title": one})
            for one in self.sets
        }
        return members or {name: self}


class OurColumn(ClassifierEntry):
    needs: list[Annotated[str, text("a package's name", r"\w+")]] = Field(default_factory=list)


class OurComparison(Section):
    datasets: Annotated[list[Name], distinct()]
    methods: dict[Name, OurColumn]
    evaluation: Evaluation = Evaluation(repeats=1)
    search_folds: Annotated[int, whole(1, N_FOLDS)] = N_FOLDS


class OurTable(Section):
    caption: Text
    comparisons: Annotated[list[OurComparison], distinct()]
    n_components: Annotated[list[Atoms], distinct(0), AfterValidator(sorted)] = Field(
        default_factory=list
    )


class OurStudy(Section):
    sources: dict[Name, OurSource]
    tables: dict[TableName, OurTable | None]
