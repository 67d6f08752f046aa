"""Read a labelled data set into one .npz."""

from pathlib import Path

from sdlrepro.data.datasets import (
    load_image_folder,
    load_mnist,
    load_npz,
    load_sklearn_digits,
    load_usps,
)
from sdlrepro.pipeline.jobs import current_job

with current_job() as job:
    source, split = job.params.source, (job.params.test_fraction, job.params.seed)
    if "path" in source:
        path = Path(source["path"]).expanduser()
        data = (load_image_folder if path.is_dir() else load_npz)(path, *split)
    elif source["builtin"] == "sklearn-digits":
        data = load_sklearn_digits(*split)
    else:
        data = {"mnist": load_mnist, "usps": load_usps}[source["builtin"]](job.input.raw)
    if job.params.centred_by_default and not data.image_shape and data.X_train.shape[1] < 16:
        raise ValueError(
            f"{source['path']} has only {data.X_train.shape[1]} features, and centring each sample "
            "would lose much of them. Give the source a preprocess: normalize, or null."
        )
    print(f"{len(data.y_train)} training and {len(data.y_test)} test samples of {data.class_names}")
    data.save(job.output[0])
