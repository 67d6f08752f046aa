"""How every kernel is compiled and cached."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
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
_COMPILED = re.compile(rb"numba|coding\.compiler")
_PATIENCE_SECONDS = 300  # with another process that is compiling; it may have been suspended


@cache
def _callees(folder: Path) -> str:
    """numba notices an edit to a kernel's own file only, so the cache's name covers its callees.

    They lie in the kernel's folder, or in this one.
    """
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    sources = (source for source in map(Path.read_bytes, files) if _COMPILED.search(source))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, and keep the machine code on disk if that works."""
    function.__qualname__ += f"_{_callees(Path(function.__code__.co_filename).parent)}"
    in_memory = numba.njit(**_OPTIONS)(function)
    try:
        compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no folder that it may write to
        return in_memory
    ready: set[tuple] = set()

    def through_cache(arguments: tuple) -> Any:
        dtypes = tuple([getattr(argument, "dtype", None) for argument in arguments])
        if dtypes in ready:
            return compiled(*arguments)
        # Of many jobs that start together, one compiles and the others then load its work. This
        # also keeps them from writing the cache at once, which corrupts it over NFS. A soft lock
        # would outlive a job that dies.
        lock = Path(compiled.stats.cache_path, "kernels.lock")
        with FileLock(lock, _PATIENCE_SECONDS, fallback_to_soft=False):
            compiled.compile(tuple(map(numba.typeof, arguments)))
        ready.add(dtypes)
        return compiled(*arguments)

    @wraps(compiled, updated=())
    def call(*arguments: Any) -> Any:
        if compiled is function:
            raise RuntimeError("sdlrepro's coder needs numba's compiler. Unset NUMBA_DISABLE_JIT.")
        if in_memory.signatures:
            return in_memory(*arguments)
        try:
            return through_cache(arguments)
        except Exception:  # a damaged, full or unlockable cache may raise anything
            if ready and tuple(map(numba.typeof, arguments)) in compiled.signatures[: len(ready)]:
                raise  # the kernel was loaded, so the cache is not to blame
            with suppress(OSError):  # so that the next process can start it afresh
                for file in Path(compiled.stats.cache_path).glob(f"*.{function.__qualname__}-*"):
                    file.unlink()
            return in_memory(*arguments)

    return call


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a piece of a kernel. It cannot allocate, and so pays for no reference counts."""
    # numba has no public switch for this, so pyproject.toml bounds its version.
    options: Any = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(forceinline=True, **options)(function)


def allocating(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a piece of a kernel that makes arrays."""
    return numba.njit(**_OPTIONS)(function)
