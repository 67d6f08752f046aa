"""Saying what a run will cost, and how far it has come. It listens to Snakemake's log."""

import logging
import sys
import time
from collections.abc import Callable

from tqdm import tqdm

_BAR = "{percentage:3.0f}% |{bar}| {elapsed} so far{postfix}"


class Progress(logging.Handler):
    """`plan` gives the estimated CPU seconds of each job to be run, by its id."""

    def __init__(self, plan: Callable[[], dict[int, float]], on_one_line: bool) -> None:
        super().__init__()
        self._plan, self._on_one_line = plan, on_one_line
        self._pending: dict[int, float] = {}
        self._total = self._began = 0.0
        self._bar: tqdm | None = None

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if event == "run_info" and not self._total:
            self._pending, self._began = self._plan(), time.monotonic()
            self._total = sum(self._pending.values())
            total, longest = map(duration, (self._total, max(self._pending.values())))
            _say(f"This run needs roughly {total} of CPU time, and {longest} for its longest job.")
        elif event == "job_info" and self._on_one_line and self._bar is None:
            self._bar = tqdm(total=1.0, bar_format=_BAR, mininterval=0, miniters=0)
        elif event == "job_finished" and self._pending.pop(getattr(record, "job_id", -1), None):
            self._show()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        super().close()

    def _show(self) -> None:
        done = 1 - sum(self._pending.values()) / self._total
        left = (time.monotonic() - self._began) * (1 - done) / done
        outlook = f"about {duration(left)} left" if self._pending else "done"
        if self._bar is None:
            _say(f"{int(100 * done)}% of the work, {outlook}")
            return
        self._bar.n = done
        self._bar.set_postfix_str(outlook)
        if not self._pending:
            self._bar.close()


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
