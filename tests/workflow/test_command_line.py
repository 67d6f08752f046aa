"""What the user typed is what runs."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from sdlrepro.cli import ROOT, workflow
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


def test_a_class_that_does_not_exist_is_named(rerun):
    rerun.configure(seed=1, figure3={"dictionary_class": "7"})
    output = rerun("paper/figure3.pdf", succeeds=False)
    assert "figure3.dictionary_class: '7' is not one of the classes. Allowed: 3, 8, 9." in output
