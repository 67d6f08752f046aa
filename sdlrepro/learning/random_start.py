"""Where SDL sets out with `init="random"`."""

import numpy as np

from sdlrepro.coding.solvers import lasso_codes
from sdlrepro.learning.defaults import measure_spread
from sdlrepro.learning.dictionary import gaussian_atoms
from sdlrepro.learning.logistic import blank_model, fit_logistic
from sdlrepro.learning.model import Model
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, Task

_LEAST_CODED = 0.1  # of the signals
_LEAST_CLOSENESS = 0.2  # see `Spread`; spectra and tables lie below it, and images above


def random_start(task: Task, settings: Settings, lambda2: float, rng: np.random.Generator) -> Model:
    """Gaussian atoms with the signals' mean and covariance, and the θ that suits their codes.

    The paper starts from white atoms and θ = 0, and its own recipe keeps that where it can. But in
    many dimensions white atoms code nothing, which leaves no gradient. And the short steps that
    close signals need cannot carry D and θ that far.
    """
    X, k, bilinear = task.train.X, settings.n_components, settings.model == "bilinear"
    white = gaussian_atoms(k, X.shape[1], rng).astype(X.dtype)
    is_figure_2 = settings.solver == "batch" and settings.rescale and settings.lambda0
    if is_figure_2 and _can_start(white, task.train, settings.kappa):
        return blank_model(white, task.n_classes, bilinear)

    shares = task.train.weights / task.train.weights.sum()
    mixtures = rng.standard_normal((k, len(X))) * np.sqrt(shares)
    mixtures += (1 - mixtures.sum(axis=1, keepdims=True)) * shares
    atoms = mixtures.astype(X.dtype) @ X
    norms = np.linalg.norm(atoms, axis=1, keepdims=True)
    atoms = np.divide(atoms, norms, out=white, where=norms > 0)
    codes = lasso_codes(X, atoms, settings.kappa)
    return fit_logistic(atoms, task.train, codes, task.n_classes, bilinear, lambda2, rng)


def _can_start(white: np.ndarray, samples: Samples, kappa: float) -> bool:
    coded = lasso_codes(samples.X, white, kappa).any(axis=1).mean()
    return bool(coded >= _LEAST_CODED and measure_spread(samples).closeness >= _LEAST_CLOSENESS)
