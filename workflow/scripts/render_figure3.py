"""Draw Figure 3."""

from sdlrepro._files import read_npz
from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import ProbePoint, read_records
from sdlrepro.report.figures import figure3
from sdlrepro.report.table import write_csv

with current_job() as job:
    probe, dictionaries = (
        read_records(job.input.probe, ProbePoint),
        read_npz(job.input.dictionaries),
    )
    figure3(stem(job.output[0]), dictionaries, probe, job.params.titles, job.params.solver)
    write_csv(job.output.csv, [{"mu": p.mu, "error": p.error} for p in probe], exact=["mu"])
