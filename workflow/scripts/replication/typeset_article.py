"""Build the article with latexmk."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from sdlrepro._base.files import atomic_path
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    if not shutil.which("latexmk"):
        raise ValueError(
            "latexmk is not installed. On Debian: "
            "apt-get install latexmk texlive-latex-recommended lmodern"
        )
    command = ["latexmk", "-pdf", "-interaction=nonstopmode", "-halt-on-error", "replication.tex"]
    with tempfile.TemporaryDirectory() as folder, atomic_path(job.output[0]) as temporary:
        # TeX works on copies, because it cannot take every path that the system can.
        for path in [*job.input.get("parts", []), *job.input.files]:
            shutil.copy(path, folder)
        tex = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        print(tex.stdout, tex.stderr)
        if tex.returncode:
            cause = next((line for line in tex.stdout.splitlines() if line.startswith("!")), "")
            raise ValueError(f"latexmk failed; see {job.log[0]}. {cause}")
        shutil.copyfile(Path(folder, "replication.pdf"), temporary)
