"""A job reruns when, and only when, something that it depends on has changed."""

import os
import re
import shutil
import time

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sdlrepro.data.dataset import Dataset

TRAINING = {"tune", "cross_validate", "train_set", "train_textures", "probe", "train_one_vs_all"}
TABLES = {"render_table1", "render_cross_validation", "list_tuning", "record_provenance", "all"}


@pytest.fixture
def installed(rerun, tmp_path):
    """A fresh copy of the code, with new dates, which `rerun` then uses."""
    copy = tmp_path / "copy"
    for name in ("sdlrepro", "workflow", "config", "profiles"):
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(rerun.root / name, copy / name, copy_function=shutil.copy, ignore=caches)
    shutil.copy(rerun.root / "Snakefile", copy)
    rerun.use_code(copy)
    return copy


def append(file, text):
    with file.open("a", encoding="utf-8") as stream:
        stream.write(text)


def edit(file, old, new):
    source = file.read_text(encoding="utf-8")
    assert old in source
    file.write_text(source.replace(old, new, 1), encoding="utf-8")


def forget(run):
    shutil.rmtree(run.folder / ".snakemake")


def test_a_new_seed_is_noticed_without_snakemakes_memory(rerun):
    forget(rerun)
    assert rerun.planned() == {}
    rerun.configure(seed=2)
    forget(rerun)
    assert rerun.planned().keys() >= TRAINING | {"evaluate", "render_table2"}
    # Planning is no change.
    rerun.configure(seed=1)
    assert rerun.planned() == {}


def test_the_spelling_of_output_hides_nothing_and_changes_nothing(rerun):
    rerun.configure(seed=1, output=str(rerun.folder))
    assert rerun.planned() == {}
    rerun.configure(seed=2, output=str(rerun.folder))
    assert rerun.planned().keys() >= TRAINING


def test_images_count_by_their_content(fresh):
    data = np.load(fresh.folder / "tiny.npz")
    for index, (image, label) in enumerate(zip(data["X_train"], data["y_train"], strict=True)):
        (fresh.folder / f"images/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(15 * image)).save(fresh.folder / f"images/{label}/{index}.png")
    fresh.configure(sources={"tiny": {"path": "images"}}, methods=["SVM-Gauss"])

    def n_samples():
        fresh("paper/table1.csv")
        return pd.read_csv(fresh.folder / "paper/table1.csv")[["n_train", "n_test"]].sum(axis=None)

    assert n_samples() == 90
    files = sorted(fresh.folder.glob("images/*/*.png"))
    os.utime(files[0], (time.time() + 60,) * 2)
    (fresh.folder / "images/.DS_Store").write_text("litter")
    assert fresh.planned("paper/table1.csv") == {}
    for file in files[:5]:
        file.unlink()
    forget(fresh)
    assert n_samples() == 85
    log = (fresh.folder / "results/logs/prepare_dataset/tiny.log").read_text()
    assert "changed since the last run: files" in log


def test_a_table_is_not_fooled_by_an_input_that_changed_twice(rerun):
    score = "results/runs/tiny/svm-gauss.npz"
    rerun.configure(seed=1, baselines={"max_train": 20})
    rerun(score)
    os.utime(rerun.folder / score, (0, 0))
    assert rerun.planned("paper/table1.csv") == {"render_table1": 1}


def test_a_result_without_an_origin_is_made_again_but_logs_may_go(rerun):
    shutil.rmtree(rerun.folder / "results/logs")
    (rerun.folder / "results/origins/paper/table2.tex.json").write_text("{")
    assert rerun.planned().keys() == {"render_table2", "record_provenance", "all"}


def test_reinstalling_and_rewording_rerun_nothing(rerun, installed):
    append(installed / "workflow/scripts/call.py", "# A remark.\n")
    append(installed / "sdlrepro/coding/support.py", "\n\n# Another.\n")
    edit(installed / "sdlrepro/estimators/classifier.py", "the number of atoms", "how many atoms")
    edit(installed / "workflow/rules/benchmark/runs.smk", "Go through the", "Do the")
    os.utime(rerun.folder / "tiny.npz")
    assert rerun.planned() == {}


def test_only_code_that_can_change_a_result_reruns_it(rerun, installed):
    def after_editing(*patterns):
        files = [file for pattern in patterns for file in installed.glob(pattern)]
        assert len(files) >= len(patterns)
        for file in files:
            append(file, "EDITED = True\n")
        return rerun.planned().keys()

    column = {
        "prepare_dataset",
        "tune",
        "cross_validate",
        "train_set",
        "evaluate_and_keep",
        "export_model",
    }
    assert not after_editing("sdlrepro/pooled/*.py", "sdlrepro/estimators/shift_invariant.py")
    plan = after_editing("sdlrepro/plotting/*.py", "sdlrepro/benchmark/report/*.py")
    assert "render_figure3" in plan and not plan & (TRAINING | column)
    plan = after_editing("sdlrepro/replication/**/*.py")
    assert "train_textures" in plan and not plan & (column | {"evaluate"})
    plan = after_editing("sdlrepro/coding/support.py")
    assert plan >= TRAINING and "evaluate" not in plan and rerun.planned()["tune"] == 2


def test_a_new_grid_point_trains_only_itself_and_what_follows(rerun):
    rerun.configure(seed=1, grid={"n_components": [4, 5, 6]})
    plan = rerun.planned()
    assert {rule: plan[rule] for rule in plan.keys() & TRAINING} == {
        "cross_validate": 1,
        "train_set": 1,
    }


def test_a_new_column_trains_only_itself(rerun):
    rerun.configure(seed=1, methods=["SDL-D L", "SDL-D BL"])
    new = {"tune": 2, "cross_validate": 2, "train_set": 1, "evaluate_and_keep": 1}
    assert rerun.planned() == new | dict.fromkeys(TABLES | {"export_model", "render_mistakes"}, 1)
    forest = {"estimator": "sklearn.ensemble.RandomForestClassifier"}
    rerun.configure(seed=1, classifiers={"Forest": forest}, methods=["Forest", "SDL-D L"])
    assert rerun.planned().keys() - TABLES == {"tune", "evaluate", "render_mistakes"}


def test_a_new_built_in_data_set_is_one_entry_and_its_reader(rerun, installed):
    # A built-in set that is already there must not be read again.
    rerun.configure(seed=1, datasets=["tiny", "digits"], figure3={"probe_dataset": "tiny"})
    rerun("results/data/digits.npz")
    (installed / "sdlrepro/data/stripes.py").write_text(
        "import numpy as np\n"
        "from sdlrepro.data.labelled import from_whole\n"
        "def load(folder, test_fraction, seed):\n"
        "    X = np.tile(np.eye(4)[:, None], (10, 4, 1))\n"
        "    return from_whole('stripes', (X, np.arange(40) % 4), test_fraction, seed)\n"
    )
    entry = '= {\n    "stripes": Builtin("Stripes", "sdlrepro.data.stripes.load"),\n'
    edit(installed / "sdlrepro/benchmark/sources/builtin.py", "= {\n", entry)
    assert rerun.planned("results/data/digits.npz") == {}

    rerun.configure(seed=1, datasets=["tiny", "stripes"], figure3={"probe_dataset": "tiny"})
    jobs = re.findall(
        r"(?m)^(?:local)?rule (\w+):(?:\n .*)*?(?:\n +wildcards: (?:source|folder)=(\w+)|\n\n)",
        rerun("-n") + "\n",
    )
    assert {source for rule, source in jobs if rule not in TABLES} == {"stripes"}
    rerun("results/data/stripes.npz")
    assert Dataset.load(rerun.folder / "results/data/stripes.npz").X_train.shape == (32, 16)
