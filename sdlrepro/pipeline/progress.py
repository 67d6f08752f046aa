"""Saying how far a run has come. It listens to Snakemake's log."""

import logging

from tqdm import tqdm

_BAR = "{n} of {total} jobs |{bar}| {elapsed} so far"


class Progress(logging.Handler):
    """A bar of the jobs done, of those planned."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: tqdm | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "event", None) == "progress":
            done, total = vars(record)["done"], vars(record)["total"]
            self._bar = self._bar or tqdm(total=total, bar_format=_BAR, mininterval=0, miniters=0)
            self._bar.update(done - self._bar.n)
            if done == total:
                self._bar.close()
