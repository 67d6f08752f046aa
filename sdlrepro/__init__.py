"""Supervised dictionary learning (Mairal, Bach, Ponce, Sapiro and Zisserman, NIPS 2008).

Only the names in `__all__` are public. Each is imported on first use, so that a job which only
plots does not load numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sdlrepro.coding.public import sparse_code, supervised_code
    from sdlrepro.estimators.classifier import SDLClassifier
    from sdlrepro.estimators.kernels import fisher_kernel, product_kernel
    from sdlrepro.estimators.storage import load, save
    from sdlrepro.estimators.transformer import SparseCoding
    from sdlrepro.report.plots import plot_dictionary, plot_mu_path

__all__ = [
    "SDLClassifier",
    "SparseCoding",
    "fisher_kernel",
    "load",
    "plot_dictionary",
    "plot_mu_path",
    "product_kernel",
    "save",
    "sparse_code",
    "supervised_code",
]

_MODULES = {
    "SDLClassifier": "estimators.classifier",
    "SparseCoding": "estimators.transformer",
    "fisher_kernel": "estimators.kernels",
    "load": "estimators.storage",
    "plot_dictionary": "report.plots",
    "plot_mu_path": "report.plots",
    "product_kernel": "estimators.kernels",
    "save": "estimators.storage",
    "sparse_code": "coding.public",
    "supervised_code": "coding.public",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sdlrepro' has no attribute {name!r}")
    return getattr(import_module(f"sdlrepro.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
