"""A row of one of our tables: what it is about, and what was measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Subject:
    """One method on one data set, over some draws."""

    dataset: str
    title: str
    method: str
    against: str  # the method from which its difference is taken
    n_runs: int
    n_per_class: int | None = None
    n_components: int | None = None
    collection: str = ""  # the source that has the data set among its `sets`

    @property
    def variant(self) -> str:
        if self.n_components:
            return f"{self.n_components} atoms"
        return f"{self.n_per_class} per class" if self.n_per_class else ""
