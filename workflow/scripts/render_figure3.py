"""Draw Figure 3."""

from sdlrepro._base.files import read_npz
from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import ProbePoint, read_records
from sdlrepro.report.figures import figure3
from sdlrepro.report.statistics import paired, probe_losses
from sdlrepro.report.table import write_csv

with current_job() as job:
    probe, dictionaries = (
        read_records(job.input.probe, ProbePoint),
        read_npz(job.input.dictionaries),
    )
    figure3(stem(job.output[0]), dictionaries, probe, job.params.titles, job.params.solver)
    rows = []
    for point in probe:
        error, low, high = paired(probe_losses(point))
        costs = " ".join(f"{cost:g}" for cost in point.svm_costs)
        rows.append({"mu": point.mu, "error": error, "ci_low": low, "ci_high": high, "C": costs})
    write_csv(job.output.csv, rows, exact=["mu"])
