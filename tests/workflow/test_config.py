from pathlib import Path

import pytest
import yaml
from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from sdlrepro.pipeline.config import ConfigError, check_config
from sdlrepro.pipeline.identity import derive_seed, slug

ROOT = Path(__file__).parents[2]


@pytest.fixture
def read(tmp_path):
    """Merge a file into the default config as Snakemake does, and check the result."""

    def read(content):
        (tmp_path / "c.yaml").write_bytes(content.encode())
        config = load_configfile(ROOT / "config/config.yaml")
        update_config(config, load_configfile(tmp_path / "c.yaml"))
        schema = ROOT / "workflow/schemas/config.schema.yaml"
        return check_config(config, schema, [tmp_path / "c.yaml"])

    return read


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "grid: {kapa: [0.1]}",
            "grid.kapa: unknown key. Did you mean kappa? Allowed: n_components",
        ),
        ("dataset: [usps]", "dataset: unknown key. Did you mean datasets?"),
        ("grid: {kappa: [0.1, 0]}", "grid.kappa[1]: must be a number above 0, not 0"),
        ("grid: {kappa: [.nan]}", "grid.kappa[0]: must be a number above 0"),
        ("grid: {kappa: ['0,15']}", 'must be a number above 0, not "0,15"'),
        ("grid: {kappa: [0.1, 1e-1]}", "distinct values"),
        ("grid: {n_components: []}", "grid.n_components: must be a list of 1 to 100"),
        ("grid: {n_components: [2.5]}", "must be a whole number from 1 to 8192"),
        ("grid: {n_best: 1}\ngrid: {kappa: [1]}", "line 2: grid is given twice"),
        ("textures: {training: {sdl-d: {learning_rate: 1}}}", "list it under textures.search"),
        ("grid: 3", "grid: must be a mapping"),
        ("grid:", "grid: must be a mapping"),
        ("training: {sdl-d: {mu: [0, 1.5]}}", "training.sdl-d.mu[1]: must be a number in [0, 1]"),
        ("training: {sdl-d: {mu: [1, 0]}}", "training.sdl-d.mu: must not decrease"),
        ("grid: {n_best: 26}", "grid.n_best: must be at most the 25 points"),
        ("datasets: [cifar]", "datasets: 'cifar' is not among the sources for it: mnist, usps"),
        ("datasets: [brodatz]", "'brodatz' is not among"),
        ("methods: [SDL]", "methods[0]: must be one of REC L, SDL-G L"),
        ("sources: {a: {title: A}}", "sources.a: must have exactly one of"),
        ("sources: {USPS: {path: x}}", "only in case"),
        ("sources: {=1+1: {path: x}}", "does not start with ="),
    ],
)
def test_a_bad_config_is_explained(read, content, message):
    with pytest.raises(ConfigError) as refusal:
        read(content)
    assert message in str(refusal.value)
    assert len(str(refusal.value).splitlines()) <= 4


def test_a_config_as_people_type_and_save_it(read):
    clean = read(
        "grid:\n  kappa: [0.001]\n  n_best: 1\nsources: {'2024': {path: x}}\ndatasets: ['2024']"
    )
    typed = "grid:\n  kappa: [1e-3]\n  n_best: 1.0\nsources: {2024: {path: x}}\ndatasets: [2024]\n"
    typed = "\ufeff" + typed.replace("\n", "\r\n")
    assert repr(read(typed)) == repr(clean)


@pytest.mark.parametrize("name", ["config", "quick", "demo"])
def test_the_shipped_configs_are_valid(read, name):
    content = (ROOT / f"config/{name}.yaml").read_text(encoding="utf-8")
    assert read(content)["output"] == yaml.safe_load(content)["output"]


def test_a_bad_config_stops_the_run_in_a_few_lines(fresh):
    fresh.configure(grid={"kappa": [-1]})
    output = fresh(succeeds=False)
    assert "grid.kappa[0]: must be a number above 0" in output
    assert len(output.splitlines()) <= 6
    assert not (fresh.folder / "results").exists()


def test_slugs_are_safe_and_distinct_and_seeds_are_stable():
    names = ["usps", "a b", "a_b", "a-b", "a&b", "数字", "文字"]
    assert len(set(map(slug, names))) == len(names)
    assert all(slug(name).replace("-", "").isalnum() and slug(name).isascii() for name in names)
    assert len({derive_seed(1, "a", 23), derive_seed(1, "a2", 3), derive_seed(2, "a", 23)}) == 3
