"""How every kernel is compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
}

# numba notices an edit to a kernel's own file only, so the cache's name covers the callees too.
_CALLEES = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()[:12]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, and keep the machine code on disk."""
    function.__qualname__ += f"_{_CALLEES}"
    compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
    ready: set[tuple] = set()

    @wraps(compiled, updated=())
    def call(*arguments: Any) -> Any:
        dtypes = tuple([getattr(argument, "dtype", None) for argument in arguments])
        if dtypes in ready:
            return compiled(*arguments)
        # Of many jobs that start together, one compiles and the others then load its work. This
        # also keeps them from writing the cache at once, which corrupts it over NFS.
        with FileLock(Path(compiled.stats.cache_path, "kernels.lock")):
            result = compiled(*arguments)
        ready.add(dtypes)
        return result

    return call


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a piece of a kernel. It cannot allocate, and so pays for no reference counts."""
    # numba has no public switch for this, so pyproject.toml bounds its version.
    options: Any = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(forceinline=True, **options)(function)


def allocating(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a piece of a kernel that makes arrays."""
    return numba.njit(**_OPTIONS)(function)
