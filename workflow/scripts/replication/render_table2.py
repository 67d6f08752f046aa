"""Write Table 2."""

from sdlrepro._base.records import read_records
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.replication.textures.records import TextureRun
from sdlrepro.replication.textures.table2 import table2


def run(job: Job) -> None:
    table2(runs=read_records(job.input.runs, TextureRun), **job.params).write(stem(job.output[0]))
