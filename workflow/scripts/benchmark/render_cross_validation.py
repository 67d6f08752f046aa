"""List the cross-validation scores and what they chose, and draw their heat maps."""

from sdlrepro._base.records import read_records
from sdlrepro.benchmark.records import GridPoint
from sdlrepro.benchmark.report.heat_maps import heat_maps
from sdlrepro.benchmark.report.searches import grid_rows, pick_rows
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job, stem


def run(job: Job) -> None:
    points, params = read_records(job.input.points, GridPoint), job.params
    if not points:
        raise ValueError("`methods` has no dictionary method, so no grid was cross-validated.")
    rows = grid_rows(points)
    picks = pick_rows(read_records(job.input.rankings, list[GridPoint]), points, params.n_best)
    write_csv(job.output.csv, rows, exact=["kappa"])
    write_csv(job.output.picks, picks, exact=["kappa"])
    heat_maps(stem(job.output[0]), rows, picks, params.titles, params.solver)
