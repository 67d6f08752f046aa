"""Show that two commits give the paper's study the same results, without its nine-hour run.

    python -m benchmarks.unchanged b365a87 [LATER]

Each commit runs the quick config on the real data, with a small row of each kind of extension
(unchanged.yaml). Both use this machine and this Python's packages, so their CSVs must be the same
byte for byte. A commit's run is kept in `--folder`, and is not made again.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

_HERE = Path(__file__).parent


def results_of(revision: str, folder: Path, cores: str) -> dict[str, bytes]:
    git = ["git", "-C", str(_HERE.parent)]
    commit = subprocess.check_output([*git, "rev-parse", "--short=12", revision], text=True).strip()
    code, run = folder / commit / "code", folder / commit / "run"
    for path in (code, run):
        path.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output([*git, "archive", commit])
    subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
    configs = [code / "config/quick.yaml", _HERE / "unchanged.yaml"]
    subprocess.run(
        [
            sys.executable,
            "-m",
            "sdlrepro",
            "run",
            "all",
            "extensions",
            "--cores",
            cores,
            "--quiet",
            "rules",
            "--config",
            f"downloads={folder / 'downloads'}",
            "--configfile",
            *configs,
        ],
        cwd=run,
        env=os.environ | {"PYTHONPATH": str(code)},
        check=True,
    )
    paper = run / "quick/paper"
    return {str(path.relative_to(paper)): path.read_bytes() for path in paper.rglob("*.csv")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier")
    parser.add_argument("later", nargs="?", default="HEAD")
    parser.add_argument("--folder", type=Path, default=Path("unchanged"))
    parser.add_argument("--cores", default="all")
    given = parser.parse_args()
    before, after = (
        results_of(revision, given.folder.resolve(), given.cores)
        for revision in (given.earlier, given.later)
    )
    if differing := sorted(name for name in before if before[name] != after.get(name)):
        sys.exit(f"These differ, or are missing: {', '.join(differing)}")
    print(f"All {len(before)} CSVs are identical.")


if __name__ == "__main__":
    main()
