"""Run Table 2's experiment at one training size."""

from sdlrepro._base.files import read_npz, write_npz
from sdlrepro.estimators.storage import save
from sdlrepro.estimators.workflow_model import WorkflowModel
from sdlrepro.experiments.textures import run_textures
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_record
from sdlrepro.replication.textures.patches import TexturePatches

with current_job() as job:
    patches, params = TexturePatches(**read_npz(job.input.patches)), job.params
    m = int(job.wildcards.m)
    run, models = run_textures(params.name, patches, m, params.searches, params.seed)
    for model, path in zip(models.values(), job.output.models, strict=True):
        save(WorkflowModel([model], params.reading), path)
    write_npz(job.output.atoms, {name: model.components_[0] for name, model in models.items()})
    write_record(job.output.record, run)
