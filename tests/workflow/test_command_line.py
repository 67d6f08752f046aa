"""What the user typed is what runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from sdlrepro.cli import ROOT, workflow
from sdlrepro.cli.job_status import job_status
from sdlrepro.pipeline.arguments import given_options, refuse_what_was_dropped
from sdlrepro.pipeline.yaml_files import ConfigError
from sdlrepro.replication.config import read_config


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def config_from(text):
    Path("mine.yaml").write_text(text, encoding="utf-8")
    return read_config(ROOT / "config", [Path("mine.yaml")], yaml.safe_load(text))


def test_a_tilde_is_the_home_folder_in_every_path():
    config = config_from("{output: ~/a, downloads: ~/b, reference: ~/c, sources: {s: {path: ~/d}}}")
    found = [config.output, config.downloads, config.reference, config.sources["s"].path]
    assert found == [str(Path.home() / name) for name in "abcd"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("output: $HOME/out", "without environment variables"),
        ("output: ~nobody-here/out", "a user who exists"),
        ("output: s3://bucket/out", "on this file system"),
        ("output: 010", 'reads 010 as 8. Put it in quotes: "010"'),
        ("output: 1.10", "reads 1.10 as 1.1"),
        ("sources: {12:30: {path: a}}", "reads 12:30 as 750"),
        ("figure3: {dictionary_class: 007}", "reads 007 as 7"),
        ("datasets: [no]", "reads no as False"),
        ("sources: {mnist: {colour: true}}", "only to a source with a path"),
    ],
)
def test_what_would_be_read_otherwise_than_typed_is_refused(text, cause):
    with pytest.raises(ConfigError, match=cause):
        config_from(text)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("seed: 1".encode("utf-16"), "Save it as UTF-8"),
        ("seed: 1".encode("utf-16-le"), "Save it as UTF-8"),
        ("output: größe".encode("cp1252"), "Save it as UTF-8"),
        (b"grid:\n\tn_best: 1", "line 2: not valid YAML"),
        (b"", "must hold keys"),
    ],
)
def test_an_unreadable_config_gets_one_line(content, cause):
    Path("mine.yaml").write_bytes(content)
    with pytest.raises(SystemExit, match=rf"^mine\.yaml.*{cause}.*$"):
        workflow._command(["--configfile", "mine.yaml"])


@pytest.mark.slow
def test_repeated_options_are_merged():
    Path("seed.yaml").write_text("grid: {n_components: [4, 5, 6]}")
    arguments = ["--configfile=config/quick.yaml", "--configfile", "seed.yaml", "-n", "-q", "rules"]
    arguments += ["--directory", "elsewhere"]
    command = workflow._command([*arguments, "--config", "output=a", "--config", "datasets=[usps]"])
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert ["cross_validate", "12"] in map(str.split, output.splitlines())
    assert command[-3:] == ["--config", "output=a", "datasets=[usps]"]
    demo = workflow._command(["--configfile=seed.yaml"], str(ROOT / "config/demo.yaml"))
    assert demo[-3:] == ["--configfile", str(ROOT / "config/demo.yaml"), "seed.yaml"]


@pytest.mark.slow
def test_plain_snakemake_refuses_what_it_would_drop():
    snakemake = [sys.executable, "-m", "snakemake", "-n", "-s", ROOT / "Snakefile"]
    done = subprocess.run(
        [*snakemake, "--workflow-profile", "slrum"], capture_output=True, text=True
    )
    assert done.returncode and "no workflow profile 'slrum'" in done.stderr
    for arguments, config, cause in [
        (["--configfile", "a.yaml", "--configfile", "b.yaml"], {}, r"would drop a\.yaml"),
        (["--config", "seed=1", "--config", "output=a"], {"output": "a"}, "would drop seed=1"),
        (["--config", "output=1.10"], {"output": 1.1}, r"reads output=1\.10 as 1\.1"),
    ]:
        with pytest.raises(ConfigError, match=cause):
            refuse_what_was_dropped(arguments, config, ROOT)


def test_a_folder_does_not_hide_a_profile_and_a_misspelt_one_is_refused():
    for name in ("slurm", "default"):
        Path(name).mkdir()
        command = workflow._command(["--workflow-profile", name] * (name != "default"))
        assert given_options(command).workflow_profile == str(ROOT / "profiles" / name)
    with pytest.raises(SystemExit, match="no workflow profile 'slrum'"):
        workflow._command(["--workflow-profile", "slrum", "--jobs", "100"])


def test_a_class_that_does_not_exist_stops_the_run_before_tuning(fresh, finished, tmp_path):
    for run in (fresh, finished.copy(tmp_path / "other")):
        run.configure(seed=1, figure3={"dictionary_class": "7"}, tuning={"rec_iter": 4})
        output = run("paper/figure3.pdf", succeeds=False)
        assert "'7' is not one of the classes. Allowed: 3, 8, 9." in output
        assert "rule tune" not in output


def pretend(monkeypatch, **scripts):
    """Stand-ins for a scheduler's commands."""
    Path("bin").mkdir()
    for name, script in scripts.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("scheduler", "answer", "code", "status"),
    [
        ("slurm", "PENDING", 0, "running"),
        ("slurm", "OUT_OF_MEMORY", 0, "failed"),
        ("slurm", "slurm_load_jobs error: Invalid job id specified", 1, "success"),
        ("slurm", "slurm_load_jobs error: Unable to contact slurm controller", 1, "running"),
        ("pbs", "Job Id: 7.a\n    job_state = R", 0, "running"),
        ("pbs", "    job_state = C\n    exit_status = 271", 0, "failed"),
        ("pbs", "qstat: 7.a Job has finished, use -x or -H", 35, "success"),
        ("pbs", "qstat: cannot connect to server", 1, "running"),
        ("sge", "job_number: 7", 0, "running"),
        ("sge", "job_number: 7\nerror reason    1: no such folder", 0, "failed"),
        ("sge", "Following jobs do not exist:\n7", 1, "success"),
        ("lsf", "SSUSP", 0, "running"),
        ("lsf", "EXIT", 0, "failed"),
        ("lsf", "DONE", 0, "success"),
    ],
)
def test_a_schedulers_answer_becomes_a_status(scheduler, answer, code, status, monkeypatch, capsys):
    script = f"echo '{answer}'; exit {code}"
    pretend(monkeypatch, squeue=script, qstat=script, bjobs=script)
    job_status([scheduler, "7"])
    assert capsys.readouterr().out == f"{status}\n"


@pytest.mark.parametrize(
    ("name", "reply", "wanted"),
    [
        ("pbs", "7.server", "ncpus=1:mem=1000mb -l walltime=300 -q short"),
        ("sge", "7", "mem_free=1000M,h_vmem=3500M"),
        ("lsf", "Job <7> is submitted to queue <short>.", "rusage[mem=1000MB]"),
    ],
)
def test_a_profile_submits_a_job_and_learns_its_id(name, reply, wanted, fresh, monkeypatch):
    monkeypatch.chdir(fresh.folder)
    submit = f'echo "$@" >asked; for last; do :; done; sh "$last" >/dev/null 2>&1; echo \'{reply}\''
    ended = "echo 'DONE: Job has finished; these jobs do not exist'"
    pretend(monkeypatch, qsub=submit, bsub=submit, qstat=ended, bjobs=ended)
    fresh.env |= {"PATH": os.environ["PATH"], "SDLREPRO_SUBMIT_OPTIONS": "-q short"}
    output = fresh(
        "results/data/tiny.npz", "--workflow-profile", name, "--seconds-between-status-checks", "1"
    )
    assert wanted in Path("asked").read_text() and "with external jobid '7" in output
