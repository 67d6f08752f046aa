"""The keys of a source that may also be some textures."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from sdlrepro._base.values import distinct, text
from sdlrepro.benchmark.config import schema as benchmark
from sdlrepro.benchmark.config.schema import FilePath, one_of
from sdlrepro.replication.bundled import BUNDLED_IMAGES
from sdlrepro.replication.textures import brodatz

Bundled = Annotated[str, one_of(*BUNDLED_IMAGES)]
Brodatz = Annotated[str, text("one of D2 to D112, but not D14", "|".join(brodatz.CHECKSUMS))]
_ALL_BRODATZ = BeforeValidator(lambda given: [*brodatz.CHECKSUMS] if given == "all" else given)
_SEVERAL = distinct(2, 1000)


class SourceOrTextures(benchmark.Source):
    KINDS = (*benchmark.Source.KINDS, "brodatz", "bundled", "images")

    brodatz: Annotated[list[Brodatz], _SEVERAL, _ALL_BRODATZ] | None = None
    bundled: Annotated[list[Bundled], _SEVERAL] | None = None
    images: Annotated[list[FilePath], _SEVERAL] | None = None

    @property
    def urls(self) -> tuple[str, ...]:
        return brodatz.BASE_URLS if self.brodatz else super().urls

    @property
    def checksums(self) -> dict[str, str]:
        scans = {f"brodatz/{name}.gif": brodatz.CHECKSUMS[name] for name in self.brodatz or []}
        return scans or super().checksums

    @property
    def own_files(self) -> list[str]:
        return self.images or super().own_files

    @property
    def texture_names(self) -> list[str]:
        return self.brodatz or self.bundled or [Path(path).name for path in self.images or []]
