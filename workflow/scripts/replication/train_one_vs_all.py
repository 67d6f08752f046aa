"""Train the two dictionaries that Figure 3 shows."""

from sdlrepro._base.files import write_npz
from sdlrepro._base.records import read_record
from sdlrepro.benchmark.records import Tuning
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.probe.experiment import one_vs_all_dictionaries


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    name = params.class_name or data.class_names[-1]
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).chosen)
    is_class = data.y_train == data.class_names.index(name)
    atoms = one_vs_all_dictionaries(data.X_train, is_class, settings, params.seed)
    write_npz(job.output[0], {**atoms, "class": name, "shape": data.schema.input_shape})
