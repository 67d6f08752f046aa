"""Run Table 2's experiment at one training size."""

from sdlrepro._base.files import read_npz, write_npz
from sdlrepro._base.records import write_record
from sdlrepro.estimators.storage import save
from sdlrepro.estimators.workflow_model import WorkflowModel
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.textures.experiment import run_textures
from sdlrepro.replication.textures.patches import TexturePatches


def run(job: Job) -> None:
    patches, params = TexturePatches(**read_npz(job.input.patches)), job.params
    m = int(job.wildcards.m)
    run, models = run_textures(params.name, patches, m, params.searches, params.seed)
    for model, path in zip(models.values(), job.output.models, strict=True):
        save(WorkflowModel([model], params.reading), path)
    write_npz(job.output.atoms, {name: model.components_[0] for name, model in models.items()})
    write_record(job.output.record, run)
