"""CPU time without numba's, which would count against whichever job first needs a kernel."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import process_time


@contextmanager
def cpu_clock() -> Iterator[Callable[[], float]]:
    """A clock in seconds that stands still while numba compiles code, or loads it."""
    if "numba" not in sys.modules:  # it is slow to import
        yield process_time
        return
    from numba.core import event

    class Pauses(event.Listener):
        depth, seconds = 0, 0.0

        def on_start(self, _: event.Event) -> None:
            self.seconds -= process_time() * (self.depth == 0)
            self.depth += 1

        def on_end(self, _: event.Event) -> None:
            self.depth -= 1
            self.seconds += process_time() * (self.depth == 0)

    with event.install_listener("numba:compiler_lock", pauses := Pauses()):
        yield lambda: process_time() - pauses.seconds
