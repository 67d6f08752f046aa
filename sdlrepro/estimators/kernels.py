"""The two kernels of §3.2. Pass either to `sklearn.svm.SVC` through `functools.partial`."""

import numpy as np
from numpy.typing import ArrayLike

from sdlrepro._base.masks import refuse_masked
from sdlrepro.coding.public import sparse_code


def product_kernel(
    X: ArrayLike, Y: ArrayLike | None = None, *, components: ArrayLike, kappa: float
) -> np.ndarray:
    """K = (α₁ᵀα₂)(x₁ᵀx₂), the kernel of the bilinear model, as an (n_X, n_Y) matrix.

    α is `sparse_code(x, components, kappa)`, and Y defaults to X.

    Examples
    --------
    >>> from sdlrepro import product_kernel
    >>> product_kernel([[2, 0], [0, 1]], components=[[1, 0], [0, 1]], kappa=1)
    array([[9.  , 0.  ],
           [0.  , 0.25]])
    """
    return _kernel(X, Y, components, kappa, on_residuals=False)


def fisher_kernel(
    X: ArrayLike, Y: ArrayLike | None = None, *, components: ArrayLike, kappa: float
) -> np.ndarray:
    """K′ = (α₁ᵀα₂)(r₁ᵀr₂) on the residuals r = x − Dα, with the arguments of `product_kernel`.

    Examples
    --------
    >>> from sdlrepro import fisher_kernel
    >>> fisher_kernel([[2, 0], [0, 1]], components=[[1, 0], [0, 1]], kappa=1)
    array([[0.5625, 0.    ],
           [0.    , 0.0625]])
    """
    return _kernel(X, Y, components, kappa, on_residuals=True)


def _kernel(
    X: ArrayLike, Y: ArrayLike | None, components: ArrayLike, kappa: float, on_residuals: bool
) -> np.ndarray:
    def factors(signals: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        codes = sparse_code(signals, components, kappa)
        values = np.asarray(signals, dtype=np.float64)
        return codes, values - codes @ np.asarray(components) if on_residuals else values

    refuse_masked(X=X, Y=Y)  # the coder takes gaps, but the second factor cannot
    left = factors(X)
    right = left if Y is None or Y is X else factors(Y)
    kernel = left[0] @ right[0].T
    kernel *= left[1] @ right[1].T
    return kernel
