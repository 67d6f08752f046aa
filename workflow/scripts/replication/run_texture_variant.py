"""Train and score one of Table 2's methods in another way."""

from sdlrepro._base.files import read_npz, write_npz
from sdlrepro._base.records import write_record
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.textures.experiment import run_textures
from sdlrepro.replication.textures.patches import TexturePatches
from sdlrepro.replication.textures.records import TextureVariantRun


def run(job: Job) -> None:
    patches, params = TexturePatches(**read_npz(job.input.patches)), job.params
    label, m = params.label, len(patches.y_train)
    run, models = run_textures(label.dataset, patches, m, params.searches, params.seed)
    write_npz(job.output.atoms, {name: model.components_[0] for name, model in models.items()})
    model = models[label.method]
    lambda0 = float(model.lambda0_[0]) if model.rescale else None
    write_record(job.output.record, TextureVariantRun(label, run, model.solver, lambda0))
