"""List the cross-validation scores, and draw their heat maps."""

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import GridPoint, read_records
from sdlrepro.report.figures import heat_maps
from sdlrepro.report.selection import grid_rows
from sdlrepro.report.table import write_csv

with current_job() as job:
    rows, params = grid_rows(read_records(job.input.points, GridPoint)), job.params
    if rows.empty:
        raise ValueError("`methods` has no dictionary method, so no grid was cross-validated.")
    write_csv(job.output.csv, rows, exact=["kappa"])
    heat_maps(stem(job.output[0]), rows, params.titles, params.n_best, params.solver)
