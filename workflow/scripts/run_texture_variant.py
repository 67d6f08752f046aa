"""Train and score one of Table 2's methods in another way."""

from sdlrepro._base.files import read_npz, write_npz
from sdlrepro.experiments.textures import run_textures
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import TextureVariantRun, write_record
from sdlrepro.replication.textures.patches import TexturePatches

with current_job() as job:
    patches, params = TexturePatches(**read_npz(job.input.patches)), job.params
    label, m = params.label, len(patches.y_train)
    run, models = run_textures(label.dataset, patches, m, params.searches, params.seed)
    write_npz(job.output.atoms, {name: model.components_[0] for name, model in models.items()})
    model = models[label.method]
    lambda0 = float(model.lambda0_[0]) if model.rescale else None
    write_record(job.output.record, TextureVariantRun(label, run, model.solver, lambda0))
