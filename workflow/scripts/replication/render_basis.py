"""Draw the natural-image bases."""

from sdlrepro._base.files import read_npz
from sdlrepro.benchmark.report.style import styled_figure
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.plotting.dictionaries import plot_dictionary

_TITLES = {"l1": "(a) |α|, Laplace prior", "log": "(b) log(1 + α²), Cauchy prior"}


def run(job: Job) -> None:
    with styled_figure(stem(job.output[0]), 3.4) as figure:
        for ax, (penalty, title) in zip(figure.subplots(1, 2), _TITLES.items(), strict=True):
            plot_dictionary(read_npz(job.input[penalty])["atoms"], ax=ax).set_title(title)
