"""Run Table 2's experiment at one training size."""

from sdlrepro._files import read_npz, write_npz
from sdlrepro.data.patches import TexturePatches
from sdlrepro.experiments.textures import run_textures
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_record

with current_job() as job:
    patches, params = TexturePatches(**read_npz(job.input.patches)), job.params
    m = int(job.wildcards.m)
    run, atoms = run_textures(params.name, patches, m, params.searches, params.seed)
    write_npz(job.output.atoms, atoms)
    write_record(job.output.record, run)
