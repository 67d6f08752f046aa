"""From the config to what the jobs of Figure 3 and of the extensions are told."""

from sdlrepro.benchmark.plan import Cell, preprocess_of
from sdlrepro.data.splits import Folds
from sdlrepro.learning.settings import Settings
from sdlrepro.replication.schema import Condition, ReplicationConfig, VariantEntry
from sdlrepro.replication.specs import KernelComparison, Variant

_VARIANT_FOLDS = 5


def figure3_settings(config: ReplicationConfig, cell: Cell) -> Settings:
    own = config.figure3.model_dump(include={"n_components", "kappa", "max_iter"})
    return cell.settings.updated(own)


def variant(entry: VariantEntry, cell: Cell) -> Variant:
    """The entry on top of its cell, which is that of its `settings_of` if it has one."""
    # The variants of a data set share one seed, and so their labelled subsets and folds.
    seed = cell.config.seed_for("variants", entry.dataset)
    folds = Folds(_VARIANT_FOLDS, seed, max_used=entry.search_folds)
    own = entry.model_dump(include={"options", "search", "shifts", "n_labelled"})
    sets = entry.sets or (cell.config.grid.n_best if entry.borrows_points else 1)
    return Variant(cell.classifier, folds=folds, sets=sets, **own)


def kernel_comparison(config: ReplicationConfig, condition: Condition) -> KernelComparison:
    kernels = config.extensions.kernels
    how = preprocess_of(config, kernels.dataset)
    own = condition.model_dump(include={"m", "noise", "held_out"})
    return KernelComparison(kernels.n_components, kernels.kappa, kernels.C, preprocess=how, **own)
