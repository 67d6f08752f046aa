"""Reading the config, and which setting wins."""

from pathlib import Path

import pytest
import yaml
from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from sdlrepro.benchmark.config.reading import is_benchmark_alone
from sdlrepro.benchmark.config.schema import column_slug
from sdlrepro.benchmark.plan import Cell
from sdlrepro.pipeline.identity import derive_seed, slug
from sdlrepro.pipeline.yaml_files import ConfigError
from sdlrepro.replication.config import read_config
from sdlrepro.replication.plan import figure3_settings, texture_searches

ROOT = Path(__file__).parents[2]
QUICK = (ROOT / "config/quick.yaml").read_text(encoding="utf-8")
FOREST = "estimator: sklearn.ensemble.RandomForestClassifier"


@pytest.fixture
def read(tmp_path):
    """Read files, and values from the command line, as the Snakefile does."""

    def read(*contents, **command_line):
        files, given = [tmp_path / f"{index}.yaml" for index in range(len(contents))], {}
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content.encode())
            update_config(given, load_configfile(file))
        update_config(given, command_line)
        return read_config(ROOT / "config", files, given)

    return read


def column(entry):
    return f"methods: [Mine]\nclassifiers: {{Mine: {{{entry}}}}}"


def variant(entry):
    return f"extensions: {{variants: [{{experiment: a, variant: b, dataset: usps, {entry}}}]}}"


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
        ("grid: {kappa: 0.1}", "grid.kappa: must be a list, not 0.1"),
        ("grid: {n_components: []}", "grid.n_components: must be a list of 1 to 100"),
        ("grid: {n_components: [2.5]}", "must be a whole number from 1 to 8192"),
        ("grid: {n_best: yes}", "grid.n_best: must be a whole number of at least 1, not true"),
        ("grid: {n_best: 1}\ngrid: {kappa: [1]}", "line 2: grid is given twice"),
        ("textures: {training: {sdl-d: {learning_rate: 1}}}", "list it under textures.search"),
        ("grid: 3", "grid: must be a mapping"),
        ("grid:", "grid: must be a mapping"),
        ("sources:", "sources: must be a mapping"),
        ("training: {sdl-d: {mu: [0, 1.5]}}", "training.sdl-d.mu: must be values in [0, 1]"),
        ("training: {sdl-d: {mu: [1, 0]}}", "that do not decrease, not [1, 0]"),
        ("training: {sdl-g: {mu: [1]}}", "training.sdl-g.mu: unknown key."),
        ("training: {sdl-d: {solver: sgd}}", "solver: must be one of stochastic, batch"),
        ("preprocess: none", "preprocess: must be one of center-normalize, normalize"),
        ("grid: {n_best: 26}", "grid.n_best: must be at most the grid's 25 points"),
        ("datasets: [cifar]", "datasets: 'cifar' is not among the sources for it: mnist, "),
        ("datasets: [brodatz]", "'brodatz' is not among"),
        ("grid: {repeats: {k-NN: 2}}", "grid.repeats: 'k-NN' is not one of REC L"),
        ("cross_validation: {finalists: {sdl: 2}}", "must be one of rec, sdl-g, sdl-d"),
        ("textures: {pair: brodatz-all}", "'brodatz-all' must have two textures, not 110"),
        ("sources: {a: {brodatz: [D5, D14]}}", "must be one of D2 to D112, but not D14"),
        ("extensions: {survey: {source: grass-gravel}}", "'grass-gravel' has only 1 pairs"),
        ("extensions: {survey: {errors: [10]}}", "errors: must be a list of 2 distinct values"),
        (variant("method: REC L, settings_of: cifar"), "'cifar' is not among the sources"),
        ("methods: [SDL]", "methods[0]: must be one of REC L, SDL-G L"),
        ("sources: {a: {title: A}}", "sources.a: must have exactly one of"),
        ("sources: {a: {path: x, builtin: usps}}", "sources.a: must have exactly one of"),
        ("sources: {USPS: {path: x}}\ndatasets: [usps]", "only in case"),
        ("sources: {=1+1: {path: x}}", "does not start with ="),
        (variant("method: REC L, options: {kapa: 1}"), "variants[0].options.kapa: unknown key"),
        (variant("method: k-NN, sets: 2"), "variants[0].sets: applies to the dictionary methods"),
        (variant("method: k-NN, options: {k: 1}"), "KNeighborsClassifier takes no argument 'k'"),
        (column("options: {}"), "classifiers.Mine.estimator: is required"),
        (column("estimator: Forest"), "must be a dotted name"),
        (column("estimator: absent.Mine"), "Mine: absent.Mine cannot be imported: ModuleNotFound"),
        (column("estimator: sklearn.svm.SVM"), "sklearn.svm.SVM cannot be imported: Attribute"),
        (column("estimator: sklearn.svm.SVR"), "sklearn.svm.SVR is a regressor"),
        (column("estimator: sklearn.decomposition.PCA"), "not a classifier: it has no predict"),
        (column("estimator: sklearn.ensemble.VotingClassifier"), "cannot be built: TypeError"),
        (
            column(FOREST + ", options: {n_estimator: 3}"),
            "takes no argument 'n_estimator'. Did you mean n_estimators?",
        ),
        (column(FOREST + ", search: {depth: [1]}"), "takes no argument 'depth'"),
        (column(FOREST + ", search: {tree__depth: [1]}"), "Invalid parameter 'tree'"),
        (column(FOREST + ", search: {max_depth: 8}"), "search.max_depth: must be a list"),
        (column(FOREST + ", search: {max_depth: [8, None]}"), "null where Python has None"),
        (column(FOREST + ", options: {n_jobs: 1}, search: {n_jobs: [2]}"), "is searched too"),
        ("classifiers: {REC L: {" + FOREST + "}}", "share the file name 'rec-l'"),
        ("classifiers: {K-nn: {" + FOREST + "}}", "share the file name 'k-nn'"),
        ("output: <results>", "a path without"),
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
    assert repr(read("\ufeff" + typed.replace("\n", "\r\n"))) == repr(clean)


def test_a_classifiers_arguments_keep_their_types(read):
    entry = "estimator: sklearn.svm.SVC, options: {tol: 1e-4, degree: 2, class_weight: {'0': 2}}"
    found = read(column(entry + ", search: {gamma: [scale, 1e-2, 1]}")).classifiers["Mine"]
    assert repr(found.options) == repr({"tol": 1e-4, "degree": 2, "class_weight": {0: 2}})
    assert repr(found.search) == repr({"gamma": ["scale", 0.01, 1]})


@pytest.mark.parametrize("file", sorted(ROOT.glob("tests/workflow/configs-1.0/*.yaml")))
def test_configs_of_an_earlier_release_mean_what_they_did(read, file):
    content = file.read_text(encoding="utf-8")
    config, written = read(content), yaml.safe_load(content)
    assert config.output == written["output"]
    mnist = written["training"].get("by_dataset", {}).get("mnist", written["training"])
    assert Cell(config, "mnist", "SDL-D L").settings.max_iter == mnist["sdl-d"]["max_iter"]


@pytest.mark.parametrize("name", ["benchmark", "quick", "demo"])
def test_the_shipped_configs_are_valid(read, name):
    content = (ROOT / f"config/{name}.yaml").read_text(encoding="utf-8")
    assert read(content).output == yaml.safe_load(content)["output"]


def test_the_shipped_classifiers_take_their_arguments(read):
    # The workflow spares itself this check of its own config.
    for name in (config := read()).classifiers:
        one = Cell(config, "usps", name)
        first = {key: values[0] for key, values in one.search.grid.items()}
        assert first.items() <= one.classifier.updated(first).build().get_params().items()


@pytest.mark.parametrize("name", ["SRC", "src", "LC KSVD", "Fddl"])
def test_a_users_classifier_may_have_the_name_of_a_shipped_one(read, name):
    config = read(column(FOREST + ", search: {max_depth: [2, 4]}").replace("Mine", name))
    mine = Cell(config, "usps", name)
    assert mine.entry == read(column(FOREST + ", search: {max_depth: [2, 4]}")).classifiers["Mine"]
    assert [one for one in config.classifiers if column_slug(one) == column_slug(name)] == [name]


def test_a_later_option_ends_a_search_and_a_later_search_ends_an_option(read):
    fixed = "classifiers: {FDDL: {options: {rule: local}}}"
    entry, shipped = read(fixed).classifiers["FDDL"], read().classifiers["FDDL"]
    assert entry.search.keys() == shipped.search.keys() - {"rule"} and entry.options
    entry = read(fixed, "classifiers: {FDDL: {search: {rule: [global]}}}").classifiers["FDDL"]
    assert entry.search["rule"] == ["global"] and not entry.options


def test_fixing_an_argument_leaves_the_columns_that_share_its_search(read):
    config = read("classifiers: {k-NN raw: {options: {n_neighbors: 3}}}")
    assert config.search_of("k-NN raw").keys() == {"weights"}
    assert config.search_of("k-NN") == read().search_of("k-NN")


def test_the_rivals_run_only_when_listed(read):
    rivals = {"SRC", "LC-KSVD", "FDDL"}
    assert rivals <= read().classifiers.keys() and not rivals & {*read().columns}


def test_a_later_general_setting_beats_an_earlier_one_for_a_data_set(read):
    def steps(config):
        return [Cell(config, name, "SDL-D L").settings.max_iter for name in ("mnist", "usps")]

    mine = "training: {sdl-d: {max_iter: 11}}"
    both = "training: {sdl-d: {max_iter: 11}, by_dataset: {usps: {sdl-d: {max_iter: 12}}}}"
    assert steps(read()) == [2400, 700]
    assert steps(read(QUICK)) == [900, 400]
    assert steps(read(mine)) == steps(read(QUICK, mine)) == [11, 11]
    assert steps(read(both)) == [11, 12]
    assert steps(read(training={"sdl-d": {"max_iter": 700}})) == [700, 700]
    assert steps(read(both, training={"sdl-d": {"max_iter": 13}})) == [13, 13]
    others = Cell(read(mine), "mnist", "SDL-D L").settings
    assert (others.hard_fraction, others.rec_iter) == (0.5, 250)
    assert Cell(read("training: {rec_iter: 7}"), "mnist", "REC L").settings.rec_iter == 7


def test_each_stage_caps_the_final_settings(read):
    one = Cell(config := read(), "mnist", "SDL-D L")
    stages = [
        one.settings,
        one.search.base,
        one.validation(24, 0.13).settings,
        figure3_settings(config, one),
    ]
    budgets = [(stage.rec_iter, stage.max_iter) for stage in stages]
    assert budgets == [(250, 2400), (100, 700), (15, 45), (250, 1500)]
    assert {(stage.learning_rate, stage.validation_fraction) for stage in stages} == {(0.45, None)}
    assert texture_searches(read(), "brodatz", 300)["SDL-D BL"][0].max_iter == 40 * 300 // 128


@pytest.mark.parametrize("name", ["digits", "Digits", "mnist", "fashion-mnist", "brodatz"])
@pytest.mark.parametrize("is_listed", [True, False])
def test_a_source_may_take_a_shipped_name(read, name, is_listed):
    config = read(f"sources: {{{name}: {{path: x.npz}}}}\n" + f"datasets: [{name}]" * is_listed)
    assert config.sources_in_use == [name] and not config.grid.has_choice
    assert (config.sources[name].builtin, config.title(name)) == (None, name)
    assert Cell(config, name, "SDL-D L").settings.learning_rate is None  # not MNIST's


def test_a_shipped_source_may_be_adjusted(read):
    config = read("sources: {mnist: {preprocess: null}}")
    settings = Cell(config, "mnist", "SDL-D L").settings
    assert (config.title("mnist"), settings.preprocess, settings.max_iter) == ("MNIST", None, 2400)


def test_a_column_gets_our_folds_and_the_baselines_keep_their_keys(read):
    config = read(
        QUICK, column(FOREST), "baselines: {folds: 3, search: {k-NN: {weights: [uniform]}}}"
    )
    ours, mine, knn = (Cell(config, "usps", name) for name in ("SDL-D L", "Mine", "k-NN"))
    assert (mine.search.folds, mine.plan.run.recipe.max_train) == (ours.search.folds, None)
    assert mine.classifier.preprocess == ours.settings.preprocess == "center-normalize"
    assert (knn.search.folds.n_folds, knn.search.folds.max_samples) == (3, 2000)
    assert knn.plan.run.recipe.max_train == 10000
    assert knn.search.grid == {"n_neighbors": [1, 3, 5, 7], "weights": ["uniform"]}


def test_a_bad_config_stops_the_run_in_a_few_lines(fresh):
    (fresh.folder / "my_method.py").write_text("import absent_package")
    fresh.configure(classifiers={"Mine": {"estimator": "my_method.Mine"}}, methods=["Mine"])
    output = fresh(succeeds=False)
    assert "my_method.Mine cannot be imported" in output and "absent_package" in output
    assert len(output.splitlines()) <= 6
    assert not (fresh.folder / "results").exists()


def test_slugs_are_safe_and_distinct_and_seeds_are_stable():
    names = ["usps", "a b", "a_b", "a-b", "a&b", "数字", "文字"]
    assert len(set(map(slug, names))) == len(names)
    assert all(slug(name).replace("-", "").isalnum() and slug(name).isascii() for name in names)
    assert len({derive_seed(1, "a", 23), derive_seed(1, "a2", 3), derive_seed(2, "a", 23)}) == 3


OWN = "sources: {leaves: {path: x}, cloth: {images: [a.png, b.png]}}\n"


@pytest.mark.parametrize(
    ("content", "parts", "sources"),
    [
        (OWN, {"table1"}, ["leaves"]),
        (OWN + "datasets: [leaves]", {"table1"}, ["leaves"]),
        (OWN + "datasets: [leaves]\nfigure3: {}", {"table1", "figure3"}, ["leaves"]),
        (OWN + "textures: {pair: cloth}", {"table1", "table2"}, ["cloth", "leaves"]),
        ("sources: {c: {images: [a, b]}}\ntextures: {pair: c}", {"table2"}, ["c"]),
        ("sources: {brodatz: {images: [a, b]}}", {"table2"}, ["brodatz"]),
    ],
)
def test_own_data_ask_for_nothing_else(read, content, parts, sources):
    config = read(content)
    assert {name for name, asked in config.parts._asdict().items() if asked} == parts
    assert config.sources_in_use == sources


def test_own_data_get_the_small_budget_unless_another_is_given(read):
    small, whole = (
        (ROOT / f"config/{name}.yaml").read_text() for name in ("own-data", "benchmark")
    )
    mine = OWN + "datasets: [leaves]"
    assert read(mine).stated == read(small, mine).stated and not read(mine).grid.has_choice
    assert read(mine, grid={"n_components": [8, 16]}).grid.n_best == 2
    config = read(whole, mine)
    assert (config.grid, config.tuning) == (read().grid, read().tuning)


def test_a_data_sets_search_does_not_depend_on_the_others(read):
    alone, mixed = read(OWN), read(OWN + "datasets: [leaves, usps]")
    for name in mixed.columns:
        assert Cell(mixed, "leaves", name).plan.run == Cell(alone, "leaves", name).plan.run
        assert Cell(mixed, "usps", name).plan.run == Cell(read(), "usps", name).plan.run
    assert mixed.sources_in_use == ["leaves", "usps"]


@pytest.mark.parametrize(
    ("content", "is_alone"),
    [
        ("sources: {mnist: {path: x}}", True),
        ("evaluation: {}", True),
        ("datasets: [usps]", False),
        ("sources: {a: {path: x}}\nfigure3: {}\ndatasets: [a]", False),
        (OWN, False),
    ],
)
def test_a_users_config_needs_the_replication_only_for_its_keys(content, is_alone):
    assert is_benchmark_alone([yaml.safe_load(content)]) == is_alone


def test_each_study_has_a_config_that_the_others_keys_do_not_change(read):
    changed = {
        "stated_for_ours": read(our_study={"tables": {"images": None}}),
        "stated": read(extensions={"variants": []}, sources={"mnist": {"path": "mine"}}),
    }
    for study, config in changed.items():
        for other in changed:
            assert (getattr(config, other) == getattr(read(), other)) == (other != study)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sources: {usps: {sets: [a]}}", "sets: applies only to a source with a path"),
        ("our_study: {tables: {numbers: null}}", "must be a name of a-z"),
        ("evaluation: {folds: 3, keep_split: true}", "keep_split: must be false with `folds`"),
        (
            "sources: {a: {path: a, unlabelled: b}}",
            "unlabelled: no column would use them",
        ),
        ("sources: {usps: {unlabelled: b}}", "unlabelled: applies only to a source with a path"),
    ],
)
def test_our_study_and_unlabelled_samples_are_checked_too(read, content, message):
    with pytest.raises(ConfigError) as error:
        read(content)
    assert message in str(error.value)
