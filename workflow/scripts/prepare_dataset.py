"""Read a labelled data set into one .npz."""

from sdlrepro.data.labelled import check_centring
from sdlrepro.importing import import_named
from sdlrepro.pipeline.jobs import current_job

with current_job() as job:
    params, [reader] = job.params, job.params.code
    path = job.input.files[0] if job.input.files else job.input.raw
    data = import_named(reader)(path, params.test_fraction, params.seed)
    if params.centred_unasked:
        check_centring(path, data)
    print(f"{len(data.y_train)} training and {len(data.y_test)} test samples of {data.class_names}")
    data.save(job.output[0])
