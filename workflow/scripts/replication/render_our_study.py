"""Write the table of our own rows, their searches, and the numbers that the article quotes."""

from sdlrepro._base.files import write_text
from sdlrepro._base.records import read_records
from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.replication.article import our_numbers
from sdlrepro.replication.searches import search_rows
from sdlrepro.replication.variants.table import extensions_table


def run(job: Job) -> None:
    if not (scores := read_records(job.input.variants, Score)):
        raise ValueError("no row of extensions.variants has `study: ours`.")
    table = extensions_table("Our own study", scores, [], [], **job.params)
    table.write(stem(job.output[0]))
    write_csv(job.output.searches, search_rows(scores, []))
    write_text(job.output.numbers, our_numbers(f"{stem(job.output[0])}.csv"))
