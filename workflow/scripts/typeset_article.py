"""Build the article with latexmk."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from sdlrepro._base.files import atomic_path
from sdlrepro.pipeline.jobs import current_job

with current_job() as job, tempfile.TemporaryDirectory() as folder:
    if not shutil.which("latexmk"):
        raise ValueError(
            "latexmk is not installed. On Debian: "
            "apt-get install latexmk texlive-latex-recommended lmodern"
        )
    # TeX works on copies, because it cannot take every path that the system can.
    for path in [*job.input.parts, *job.input.files]:
        shutil.copy(path, folder)
    command = ["latexmk", "-pdf", "-interaction=nonstopmode", "-halt-on-error", "replication.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    print(run.stdout, run.stderr)
    if run.returncode:
        cause = next((line for line in run.stdout.splitlines() if line.startswith("!")), "")
        raise ValueError(f"latexmk failed; see {job.log[0]}. {cause}")
    with atomic_path(job.output[0]) as temporary:
        shutil.copyfile(Path(folder, "replication.pdf"), temporary)
