"""What the settings ask of a data set. It is checked as soon as the data has been read."""

from dataclasses import dataclass, field

from sdlrepro._base.values import suggestion
from sdlrepro.data.dataset import Dataset


@dataclass(frozen=True)
class Demands:
    """Each value stands under the key of the config that asks for it."""

    folds: dict[str, int]
    class_names: dict[str, str] = field(default_factory=dict)

    def check(self, data: Dataset) -> None:
        for key, name in self.class_names.items():
            if name not in data.class_names:
                hint = suggestion(name, list(data.class_names))
                raise ValueError(f"{key}: {name!r} is not one of the classes. {hint}")
        for key, n_folds in self.folds.items():
            if n_folds > len(data.y_train):
                raise ValueError(f"{key}: {len(data.y_train)} samples are too few for {n_folds}.")
