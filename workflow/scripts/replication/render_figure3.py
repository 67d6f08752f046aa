"""Draw Figure 3."""

from sdlrepro._base.files import read_npz
from sdlrepro._base.records import read_records
from sdlrepro.benchmark.report.statistics import paired
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.replication.probe.figure3 import figure3
from sdlrepro.replication.probe.records import ProbePoint


def run(job: Job) -> None:
    probe, dictionaries = (
        read_records(job.input.probe, ProbePoint),
        read_npz(job.input.dictionaries),
    )
    figure3(stem(job.output[0]), dictionaries, probe, job.params.titles, job.params.solver)
    rows = []
    for point in probe:
        error, low, high = paired(point.losses)
        costs = " ".join(f"{cost:g}" for cost in point.svm_costs)
        rows.append({"mu": point.mu, "error": error, "ci_low": low, "ci_high": high, "C": costs})
    write_csv(job.output.csv, rows, exact=["mu"])
