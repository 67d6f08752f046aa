"""Learning a dictionary batch by batch, under any of `SparseCoding`'s energies."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from tqdm import trange

from sdlrepro.coding.blocks import Block, Signals
from sdlrepro.coding.priors import Energy
from sdlrepro.coding.solvers import warn_unconverged
from sdlrepro.learning.dictionary import (
    Memory,
    batches,
    idle_limit,
    update_by_blocks,
    update_by_dual,
)
from sdlrepro.learning.ksvd import update_by_ksvd

_UPDATES = {"bcd": update_by_blocks, "dual": update_by_dual}
_BLOCK_ROWS = 1024

# Learning by a pursuit, whose codes are short and change by whole atoms:
_PATIENCE = 10  # passes without progress that end it; two alone may agree by chance, or never
_OLDEST = 4  # passes that the memory counts at most, or stale codes would hold the atoms back
_RARER = 4  # times as long as under a penalty, a good atom may go unused


class _Survey(NamedTuple):
    energy: float
    usage: np.ndarray  # (k,) Σα²
    worst: np.ndarray  # (n_features,) the signal of largest residual


@dataclass
class Learner:
    """`atoms` and `memory` change in place."""

    atoms: np.ndarray
    memory: Memory
    energy: Energy
    update: str
    radius: float
    batch_size: int
    rng: np.random.Generator
    n_threads: int = 1
    n_steps: int = 0

    def converge(self, signals: Signals, max_iter: int, tol: float, verbose: int) -> list[float]:
        """Make passes until neither they nor new atoms help. Return the mean energy of each."""
        history, order = list[float](), batches(len(signals), self.batch_size, self.rng)
        for _ in trange(max_iter, unit="pass", disable=not verbose):
            history.append(self.make_pass(signals, order, is_stream=False))
            if self._has_settled(history, tol):
                if not self._renew_atoms(signals, tol):
                    return history
                self.memory = Memory.empty(self.atoms, self.memory.peak)  # it was the old atoms'
                self.rng.permutation(len(signals))  # the published dictionaries skip one order
        warn_unconverged(f"SparseCoding reached max_iter={max_iter} before tol.")
        return history

    def make_pass(self, signals: Signals, order: Iterator[np.ndarray], is_stream: bool) -> float:
        """Learn from each signal once, in the batches of `order`. Return the mean energy met.

        A stream's signals are a part of the data. Others are all of it, and will come again.
        """
        n_batches, total = math.ceil(len(signals) / self.batch_size), 0.0
        if self.energy.penalty == "omp" and not is_stream:
            self.memory.n_seen = min(self.memory.n_seen, _OLDEST * len(signals))
        for rows in islice(order, n_batches):
            block = signals.block(rows)
            codes = self.energy.dense_coder(self.atoms, self.n_threads)(block)
            total += self.energy.total(block, codes, self.atoms)
            self.memory.age(len(rows) if is_stream else self.batch_size, is_stream or n_batches > 1)
            self._improve(block, codes)
        return total / len(signals)

    def _has_settled(self, energies: list[float], tol: float) -> bool:
        """Whether the passes that met these energies have stopped lowering them."""
        if self.energy.penalty != "omp":
            return len(energies) > 1 and abs(energies[-2] - energies[-1]) <= tol * energies[-1]
        earlier, latest = energies[:-_PATIENCE], min(energies[-_PATIENCE:])
        return bool(earlier) and min(earlier) - latest <= tol * latest

    def _improve(self, block: Block, codes: np.ndarray) -> None:
        # With its gaps filled by Dα, a signal's error bounds that on its observed values from
        # above, and equals it at today's atoms. So what lowers the one lowers the other.
        atoms, memory, X = self.atoms, self.memory, block.completed(codes, self.atoms)
        if self.update == "ksvd":
            earlier, unit = np.diag(memory.code_products), memory.unit
            update_by_ksvd(atoms, X / unit, codes / unit, self.radius, earlier)
        memory.add(X, codes)
        if self.update != "ksvd":
            _UPDATES[self.update](atoms, memory.code_products, memory.signal_products, self.radius)
        limit = idle_limit(self.batch_size)
        if self.energy.penalty == "omp":
            self._stretch_atoms()
            limit *= _RARER
        memory.replace_idle(atoms, X, self.rng, limit, self.radius)
        self.n_steps += 1

    def _stretch_atoms(self) -> None:
        """A pursuit is blind to their norms, which would else drift down from the bound."""
        shares = np.linalg.norm(self.atoms, axis=1, keepdims=True) / self.radius
        shares[shares == 0] = 1
        self.atoms /= shares
        self.memory.code_products *= shares * shares.T
        self.memory.signal_products *= shares

    def _renew_atoms(self, signals: Signals, tol: float) -> bool:
        """While it lowers the energy, trade the least needed atom for the signal explained worst.

        That leaves a local minimum, where atoms lie idle or repeat. Return whether any was traded.
        """
        now = first = self._survey(atoms := self.atoms, signals)
        while now.worst.any():
            # What an atom explains beyond the atom that is most like it.
            gram = (atoms @ atoms.T).astype(np.float64)
            lengths = np.diag(gram)
            shared = (gram - np.diag(lengths)) ** 2 / np.where(lengths > 0, lengths, 1)
            needs, trial = now.usage * (lengths - shared.max(axis=1)), atoms.copy()
            trial[needs.argmin()] = self.radius * now.worst / np.linalg.norm(now.worst)
            then = self._survey(trial, signals)
            if not then.energy < (1 - max(tol, 1e-6)) * now.energy:
                break
            atoms[:], now = trial, then
        return now is not first

    def _survey(self, atoms: np.ndarray, signals: Signals) -> _Survey:
        encode = self.energy.dense_coder(atoms, self.n_threads)
        total, usage, worst, most = 0.0, np.zeros(len(atoms)), np.zeros(signals.shape[1]), -1.0
        for block in map(signals.block, signals.slices(_BLOCK_ROWS)):
            codes = encode(block)
            total += self.energy.total(block, codes, atoms)
            usage += np.square(codes, dtype=np.float64).sum(axis=0)
            misfits = np.square(block.residual(codes, atoms), dtype=np.float64).sum(axis=1)
            if misfits.max() > most:
                worst, most = block.completed(codes, atoms)[misfits.argmax()], misfits.max()
        return _Survey(total, usage, worst.astype(np.float64))
