"""Write one table of our study, and its figure if it has one."""

from itertools import islice

from sdlrepro.benchmark.comparison.results import Result, load_result
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.replication.ours.figure import against_atoms
from sdlrepro.replication.ours.measures import measured, over_sets
from sdlrepro.replication.ours.tables import rows_table, sets_table


def run(job: Job) -> None:
    params, first = job.params, job.params.subjects[0]
    results = (one for one in map(load_result, job.input.results) if isinstance(one, Result))
    rows = measured({one: list(islice(results, one.n_runs)) for one in params.subjects})
    titles = {one.dataset: one.title for one in params.subjects}
    if first.collection:
        table = sets_table(params.caption, over_sets(rows, first.against), rows, params.titles)
    else:
        table = rows_table(params.caption, rows, titles)
    table.write(stem(job.output[0]))
    if first.n_components:
        against_atoms(stem(job.output[-1]), rows, titles)
