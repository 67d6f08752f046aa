"""`SparseCoding`: unsupervised dictionary learning as a scikit-learn transformer."""

import dataclasses
import math
import warnings
from copy import copy
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from pydantic.dataclasses import dataclass
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.threads import count_threads, in_threads, one_blas_thread
from sdlrepro._base.values import (
    MAX_ATOMS,
    Atoms,
    Count,
    Flag,
    NotNegative,
    Positive,
    Precision,
    precision_name,
)
from sdlrepro.coding.blocks import Block, Signals, gather
from sdlrepro.coding.priors import Energy
from sdlrepro.data.preprocessing import refuse_lost_in_float32
from sdlrepro.data.scale import refuse_loud_samples
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.blank_codes import warn_if_uncoded
from sdlrepro.estimators.fitted import Estimator
from sdlrepro.estimators.stored import Stored
from sdlrepro.learning.committee import BLOCK_ROWS
from sdlrepro.learning.dictionary import BATCH_SIZE, Memory, batches, project, sample_atoms
from sdlrepro.learning.online import Learner

_MUCH_LOUDER = 100  # than all of a stream so far


@dataclass(frozen=True)
class CodingSettings:
    """What `SparseCoding`'s arguments may be."""

    n_components: Atoms | None
    kappa: Positive
    penalty: Literal["l1", "log", "l0"]
    algorithm: Literal["omp"] | None
    n_nonzero_coefs: Count | None
    max_error: NotNegative | None
    norm_bound: Positive
    dictionary_update: Literal["bcd", "dual", "ksvd"]
    batch_size: Count
    max_iter: Count
    tol: NotNegative
    positive: Flag
    dtype: Precision
    sparse_output: Flag


@dataclasses.dataclass(eq=False, repr=False)
class SparseCoding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Learn a dictionary that lowers the energy ‖x − Dα‖² + κ·Σ S(αⱼ), under ‖dⱼ‖² ≤ C.

    `fit` and `transform` find α with the same coder. Signals are used as given. They may have
    missing values, lie in a memory map, or come piece by piece to `partial_fit`.

    Parameters
    ----------
    n_components : int or None
        k, which may exceed the number of features or of samples. None means as many as `dict_init`
        has, or else n_features.
    kappa : float
        κ, the weight of sparsity.
    penalty : {"l1", "log", "l0"}
        S(α) = |α| (Laplace prior), log(1 + α²) (Cauchy prior), or [α ≠ 0] by matching pursuit.
    random_state : int, RandomState or None
    algorithm : {None, "omp"}
        None is the penalty's own coder. "omp" is orthogonal matching pursuit, which ignores `kappa`
        and `penalty`. The energy is then ‖x − Dα‖², plus `max_error` for each atom in the code.
    n_nonzero_coefs : int or None
        For "omp": the most atoms in a code.
    max_error : float or None
        For "omp": stop once ‖x − Dα‖² is at most this.
    dict_init : array of shape (k, n_features) or None
        The atoms to start from, shrunk to the bound if need be. None draws them from the signals.
    norm_bound : float
        C, the bound on each atom's squared norm. With "omp", the atoms meet it.
    dictionary_update : {"bcd", "dual", "ksvd"}
        One sweep of block coordinate descent, the exact update through the Lagrange dual, or a
        sweep of K-SVD, which needs "omp" or "l0". With all samples in one batch, that is the K-SVD
        of Aharon et al. Otherwise each atom also remembers how much earlier batches used it.
    batch_size : int
        Samples coded between two updates of the dictionary.
    max_iter : int
        The most passes over the samples.
    tol : float
        Stop when a pass lowers the energy by less than this fraction, and so would trading the
        least needed atom for the signal that is explained worst. "omp" is given ten passes for it.
    positive : bool
        Add the constraint α ≥ 0. It needs the "l1" penalty.
    dtype : {"float64", "float32"}
        The precision of the atoms, the codes and the large products. float32 is faster.
    sparse_output : bool
        Have `transform` return a scipy.sparse.csr_array.
    n_jobs : int or None
        Threads, across samples; −1 means all cores. They do not change the result. `fit` uses them
        for the "l1" penalty, where a batch is large enough to share.
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    components_ : (k, n_features)
    objective_history_ : (n_iter_,)
        The mean energy in each pass of the last `fit` or `partial_fit`.
    n_iter_ : int
        The number of those passes.
    n_steps_ : int
        The updates of the dictionary since it was started.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import SparseCoding
    >>> X = load_digits().data / 64
    >>> coder = SparseCoding(n_components=32, kappa=0.1, tol=0.01, random_state=0).fit(X)
    >>> codes = coder.transform(X)
    >>> codes.shape, bool((codes != 0).mean() < 0.3)
    ((1797, 32), True)
    """

    n_components: int | None = None
    kappa: float = 0.15
    penalty: str = "l1"
    random_state: int | np.random.RandomState | None = None
    _: dataclasses.KW_ONLY
    algorithm: str | None = None
    n_nonzero_coefs: int | None = None
    max_error: float | None = None
    dict_init: ArrayLike | None = None
    norm_bound: float = 1.0
    dictionary_update: str = "bcd"
    batch_size: int = BATCH_SIZE
    max_iter: int = 300
    tol: float = 3e-4
    positive: bool = False
    dtype: DTypeLike = "float64"
    sparse_output: bool = False
    n_jobs: int | None = None
    verbose: int = 0

    def fit(self, X: ArrayLike, y: object = None, mask: ArrayLike | None = None) -> Self:
        """Learn the dictionary from X (n_samples, n_features). A failed fit changes nothing.

        Here and in the other methods, `mask` is true where X is observed. A masked array does too.
        """
        settings, running = self._checked_arguments()
        with self._fitting() as draft, one_blas_thread():
            signals = draft._signals(X, mask, settings.dtype, reset=True)
            learner = draft._start(signals, running)
            draft._keep(learner, learner.converge(signals, self.max_iter, self.tol, self.verbose))
            _warn_if_uncoded(learner, signals)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None, mask: ArrayLike | None = None) -> Self:
        """Go on learning, with one pass over X (n_samples, n_features), which is then not needed.

        It follows `fit`, `partial_fit` or `load`, or else starts. A failed call changes nothing.
        """
        settings, running = self._checked_arguments()
        is_first = not hasattr(self, "components_")
        with self._fitting() as draft, one_blas_thread():
            draft.__dict__.update({k: v for k, v in vars(self).items() if k.endswith("_")})
            signals = draft._signals(X, mask, settings.dtype, reset=is_first)
            learner = (draft._start if is_first else draft._resume)(signals, running)
            order = batches(len(signals), settings.batch_size, learner.rng)
            draft._keep(learner, [learner.make_pass(signals, order, is_stream=True)])
            if is_first:
                _warn_if_uncoded(learner, signals)
        return self

    def transform(self, X: ArrayLike, mask: ArrayLike | None = None) -> Any:
        """The codes (n_samples, k) of least energy."""
        check_is_fitted(self, "components_")
        atoms, n_threads = self.components_, count_threads(self.n_jobs)
        signals = self._signals(X, mask, atoms.dtype)
        with one_blas_thread():
            encode = self._energy().coder(atoms)

            def code(rows: slice) -> Any:
                return encode(signals.finite_block(rows))

            return gather(code, signals, len(atoms), BLOCK_ROWS, self.sparse_output, n_threads)

    def fit_transform(self, X: ArrayLike, y: object = None, mask: ArrayLike | None = None) -> Any:
        """`fit`, and then `transform`, with the same mask."""
        return self.fit(X, y, mask).transform(X, mask)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The signals (n_samples, n_features) that codes X (n_samples, k) describe."""
        check_is_fitted(self, "components_")
        refuse_masked(X=X)
        codes = check_array(X, accept_sparse=True)
        if codes.shape[1] != len(self.components_):
            raise ValueError(
                f"X has {codes.shape[1]} columns, but there are {len(self.components_)} atoms."
            )
        return codes @ self.components_

    def score(self, X: ArrayLike, y: object = None, mask: ArrayLike | None = None) -> float:
        """The negative energy of X at its codes, as a mean over the samples."""
        check_is_fitted(self, "components_")
        atoms, energy = self.components_, self._energy()
        signals = self._signals(X, mask, atoms.dtype)
        with one_blas_thread():
            encode = energy.dense_coder(atoms)

            def total(rows: slice) -> float:
                block = signals.finite_block(rows)
                return energy.total(block, encode(block), atoms)

            return -sum(in_threads(total, signals.slices(BLOCK_ROWS), self.n_jobs)) / len(signals)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = [precision_name(self.dtype)]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _plain_arguments(self) -> dict[str, Any]:
        """`dict_init` is too large for a header, so it is kept with the arrays."""
        twin = copy(self)
        twin.dict_init = None
        return Estimator._plain_arguments(twin)

    def _restore(self, stored: Stored) -> None:
        self._checked_arguments()
        super()._restore(stored)
        self.components_ = stored.atoms("components_", None, self.n_features_in_)
        self.objective_history_ = stored.numbers("objective_history_", None, may_be_nan=True)
        k, n = self.components_.shape
        if "_dict_init_" in stored.arrays:
            self.dict_init = self._dict_init_ = stored.atoms("_dict_init_", k, n)
        if "n_steps_" in stored.arrays:
            self.n_steps_ = stored.counts("n_steps_").item()
            shapes = {"code_products": (k, k), "signal_products": (k, n), "idle": (k,)}
            for name in ("seed", *(field.name for field in dataclasses.fields(Memory))):
                array = stored.numbers(f"_{name}_", *shapes.get(name, ()))
                if name in ("seed", "n_seen", "peak") and array < 0:
                    raise ValueError(f"_{name}_ must not be negative.")
                setattr(self, f"_{name}_", array if array.ndim else array.item())

    def _checked_arguments(self) -> tuple[CodingSettings, Running]:
        settings = checked(CodingSettings, self)
        is_omp = settings.algorithm == "omp"
        coder = "algorithm='omp'" if is_omp else repr(settings.penalty)
        if is_omp == (settings.n_nonzero_coefs is None and settings.max_error is None):
            raise ValueError(
                "algorithm='omp' needs n_nonzero_coefs, max_error or both."
                if is_omp
                else "n_nonzero_coefs and max_error need algorithm='omp'."
            )
        if settings.positive and (is_omp or settings.penalty != "l1"):
            raise ValueError(f"positive=True needs penalty='l1', not {coder}.")
        if settings.dictionary_update == "ksvd" and not (is_omp or settings.penalty == "l0"):
            raise ValueError(
                f"dictionary_update='ksvd' needs algorithm='omp' or penalty='l0', not {coder}."
            )
        return settings, checked(Running, self)

    def _signals(self, X: Any, mask: Any, dtype: DTypeLike, reset: bool = False) -> Signals:
        check = partial(validate_data, self, reset=reset, ensure_all_finite=False)
        return Signals.of(X, mask, dtype, check)

    def _energy(self) -> Energy:
        """That of the last fit."""
        fitted = self._fitted_with
        if fitted["algorithm"] == "omp":
            limits = (fitted["n_nonzero_coefs"], fitted["max_error"])
            return Energy("omp", fitted["max_error"] or 0.0, False, *limits)
        return Energy(fitted["penalty"], fitted["kappa"], fitted["positive"])

    def _start(self, signals: Signals, running: Running) -> Learner:
        peak, radius = signals.peak(), math.sqrt(self.norm_bound)
        _refuse_extremes(signals)
        self._seed_, n_atoms = running.draw_seed(), self.n_components or signals.shape[1]
        rng = np.random.default_rng(self._seed_)
        if self.dict_init is not None:
            self._dict_init_ = _checked_start(self.dict_init, self.n_components, signals.shape[1])
            n_atoms = len(self._dict_init_)
        if n_atoms > MAX_ATOMS:
            raise ValueError(
                f"n_components=None asks for {n_atoms} atoms; the limit is {MAX_ATOMS}."
            )
        if self.dict_init is None:
            atoms = radius * sample_atoms(signals, n_atoms, rng)
        else:
            project(atoms := self._dict_init_.copy(), radius)
            atoms = atoms.astype(signals.dtype)
        return self._learner(atoms, Memory.empty(atoms, peak), rng)

    def _resume(self, signals: Signals, running: Running) -> Learner:
        """A learner on copies of what was kept. A file may hold the atoms alone."""
        atoms, peak = np.array(self.components_, signals.dtype, order="C"), signals.peak()
        if self.n_components not in (None, len(atoms)):
            raise ValueError(
                f"n_components is {self.n_components}, but the model has {len(atoms)} atoms. "
                "Call fit to start anew."
            )
        project(atoms, math.sqrt(self.norm_bound) * (1 + 1e-6))  # if the bound was lowered
        memory, n_steps = Memory.empty(atoms, 0.0), getattr(self, "n_steps_", 0)
        if n_steps:
            kept = Memory(*(getattr(self, f"_{name}_") for name in vars(memory)))
            memory.code_products[:], memory.idle[:] = kept.code_products, kept.idle
            memory.signal_products[:] = kept.signal_products
            memory.n_seen, memory.peak = kept.n_seen, kept.peak
        else:
            self._seed_ = running.draw_seed()
        # A few rows may stand out from a short piece, and yet be ordinary in the stream.
        if peak >= _MUCH_LOUDER * memory.peak:
            _refuse_extremes(signals)
            if memory.peak > 0 and memory.n_seen >= BATCH_SIZE:
                warnings.warn(
                    f"X reaches {peak:.3g} in size, and earlier samples only {memory.peak:.3g}, "
                    "so it drowns them. Look for a fill value, or a change of unit.",
                    stacklevel=3,
                )
        memory.expect(peak)
        return self._learner(atoms, memory, np.random.default_rng([int(self._seed_), n_steps]))

    def _learner(self, atoms: np.ndarray, memory: Memory, rng: np.random.Generator) -> Learner:
        how = (self._energy(), self.dictionary_update, math.sqrt(self.norm_bound), self.batch_size)
        n_steps = getattr(self, "n_steps_", 0)
        return Learner(atoms, memory, *how, rng, count_threads(self.n_jobs), n_steps)

    def _keep(self, learner: Learner, history: list[float]) -> None:
        """A file holds the memory too, so that its model can go on learning."""
        self.components_, self.n_steps_ = learner.atoms, learner.n_steps
        self.objective_history_, self.n_iter_ = np.array(history), len(history)
        self.__dict__.update({f"_{name}_": value for name, value in vars(learner.memory).items()})


def _warn_if_uncoded(learner: Learner, signals: Any) -> None:
    energy, memory = learner.energy, learner.memory
    if energy.penalty != "omp":
        encode = energy.dense_coder(learner.atoms.astype(np.float64))
        warn_if_uncoded(signals, lambda X: encode(Block(X)), energy.kappa, energy.penalty)
    elif energy.max_error and memory.peak and memory.n_seen and not memory.code_products.any():
        warnings.warn(
            f"max_error={energy.max_error} is too large for these signals: all codes are zero.",
            stacklevel=3,
        )


def _checked_start(dict_init: ArrayLike, n_atoms: int | None, n_features: int) -> np.ndarray:
    refuse_masked(dict_init=dict_init)
    atoms = check_array(dict_init, dtype=np.float64, order="C", copy=True, input_name="dict_init")
    if atoms.shape != (wanted := (n_atoms or len(atoms), n_features)):
        raise ValueError(f"dict_init must have shape {wanted}, not {atoms.shape}.")
    return atoms


def _refuse_extremes(signals: Signals) -> None:
    exact: Any = dataclasses.replace(signals, dtype=np.float64)
    refuse_loud_samples(exact)
    if signals.dtype == "float32":
        refuse_lost_in_float32(exact, None, "use dtype='float64'")
