"""Write every split's scores, the table that compares the columns, and its figures."""

from pathlib import Path

from sdlrepro.benchmark.comparison import figures
from sdlrepro.benchmark.comparison.results import load_result
from sdlrepro.benchmark.comparison.summary import Comparison, score_rows
from sdlrepro.benchmark.comparison.table import comparison_table, without_unset_sizes
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job, stem


def run(job: Job) -> None:
    params, stems = job.params, {Path(path).stem: stem(path) for path in job.output}
    results = zip(params.cells, map(load_result, job.input.results), strict=True)
    scores = score_rows((label, draw, result) for (label, draw), result in results)
    counted = scores.astype({"n_train": "Int64", "n_test": "Int64"})
    write_csv(job.output.scores, without_unset_sizes(counted), places=None)
    comparison = Comparison(scores, params.metric, params.compare_with)
    comparison_table(comparison, params.titles, params.splits).write(stems["comparison"])
    figures.critical_difference(stems["critical_difference"], comparison)
    figures.pairs(stems["pairs"], comparison)
    figures.against_time(stems["time"], comparison)
    if "learning_curves" in stems:
        figures.learning_curves(stems["learning_curves"], comparison, params.titles)
