"""Kills, failed writes and failed downloads, on the tiny config."""

import os
import resource
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def results_of(run):
    """When each job's output was written."""
    results = run.folder / "results"
    others = {"logs", "origins", "superseded"}
    files = [path for path in results.rglob("[!.]*.*") if not others & set(path.parts)]
    return {path: path.stat().st_mtime_ns for path in files}


def kill_after_a_job(run, n_writes):
    """Start the run, and have it SIGKILLed at the nth write after its first job.

    Return the outputs of the jobs that Snakemake had reported as finished.
    """
    outputs, current, done = {}, [], []
    (run.folder.parent / "writers.txt").unlink(missing_ok=True)
    with subprocess.Popen(
        run.command("--cores", "1", "--nolock"),
        cwd=run.folder,
        env=run.env | {"KILL_AT_WRITE": str(n_writes)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        for line in map(str.strip, process.stdout):
            if line.startswith("output:"):
                current = line.removeprefix("output: ").split(", ")
            elif line.startswith("jobid:"):
                outputs[line.split()[1]] = current
            elif line.startswith("Finished jobid:"):
                done += outputs[line.split()[2]]
    assert process.returncode == -signal.SIGKILL
    return [run.folder / path for path in done]


def test_ten_kills_and_one_core_give_the_same_results(fresh, finished):
    written = {}
    for n in range(1, 11):
        written |= {path: path.stat().st_mtime_ns for path in kill_after_a_job(fresh, n)}
    assert len(written) >= 10
    fresh("--cores", "1")
    assert fresh.csvs() == finished.csvs()
    assert {path: path.stat().st_mtime_ns for path in written} == written


def test_a_kill_leaves_a_lock_that_unlock_clears(fresh):
    target = "results/textures/grass-gravel/m200-0.json"
    options = {"cwd": fresh.folder, "env": fresh.env, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(fresh.command(target), start_new_session=True, **options) as process:
        next(line for line in process.stderr if "jobid:" in line)
        os.killpg(process.pid, signal.SIGKILL)
    assert "--unlock" in fresh(target, succeeds=False)
    fresh("--unlock")
    assert "train_textures" in fresh.planned(target)


def test_a_failed_write_loses_nothing_else(rerun, finished):
    def limit_file_size():  # the textures' images.npz is the only larger file
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    (rerun.folder / "paper/table1.csv").unlink()
    before = results_of(rerun)
    output = rerun("--forcerun", "read_textures", succeeds=False, preexec_fn=limit_file_size)
    assert "read_textures source=grass-gravel: " in output and "File too large" in output
    images = rerun.folder / "results/textures/grass-gravel/images.npz"
    assert results_of(rerun) == {path: at for path, at in before.items() if path != images}
    assert not list(images.parent.glob(".*"))
    assert (rerun.folder / "paper/table1.csv").exists()
    rerun()
    assert rerun.csvs() == finished.csvs()


def test_a_failed_download_is_explained_on_the_console(fresh):
    requests = []

    class Forbidding(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Forbidding) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fresh.configure(mirror=f"http://127.0.0.1:{server.server_port}", datasets=["usps"])
        output = fresh("results/data/usps.npz", succeeds=False)
        server.shutdown()
    assert requests == ["/usps/zip.test.gz"] * 3
    assert output.count("Could not fetch usps/zip.test.gz") == 1
    assert "HTTP 403" in output and "by hand" in output and "make demo" in output
    assert not list(fresh.folder.glob("downloads/*/*"))
