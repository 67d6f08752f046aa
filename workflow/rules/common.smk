# Paths, names and helpers that every stage uses.

import os

from sdlrepro.pipeline.identity import derive_seed, fingerprint, slug
from sdlrepro.records import METHODS, rec_of

RESULTS = str(Path(config["output"], "results"))
PAPER = str(Path(config["output"], "paper"))
LOGS = f"{RESULTS}/logs"

# Wildcards hold slugs, so that users' names never reach a path or a shell.
SOURCE_NAMES = {slug(name): name for name in config["sources"]}
METHOD_SLUGS = {name: name.lower().replace(" ", "-") for name in [*METHODS, "k-NN", "SVM-Gauss"]}
METHOD_NAMES = {short: name for name, short in METHOD_SLUGS.items()}

if " " in sys.executable:
    # Snakemake puts the interpreter's path into shell commands unquoted.
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    sys.executable = os.path.basename(sys.executable)


onstart:
    # Snakemake's limit on submissions leaves a timer polling for each job that has finished. After
    # a few hundred jobs that takes half a core, and a local run has no scheduler to protect.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


wildcard_constraints:
    source="[a-z0-9-]+",
    method="[a-z-]+-b?l",
    baseline="k-nn|svm-gauss",


def source_of(wildcards):
    return config["sources"][SOURCE_NAMES[wildcards.source]]


def preprocessing_of(wildcards):
    return source_of(wildcards).get("preprocess", config["preprocess"])


def code_of(script):
    """A parameter that changes with the code that a script runs, and with no other."""
    return fingerprint(ROOT / f"workflow/scripts/{script}.py")


def seed_for(purpose, *names):
    """A seed from the config's seed, a purpose, and the named wildcards."""
    return lambda wildcards: derive_seed(config["seed"], purpose, *(wildcards[n] for n in names))


def growing(amount):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def pick(mapping, *keys):
    return {key: mapping[key] for key in keys if key in mapping}


def training_options(name, method):
    """The estimator's arguments that the config fixes for a method on a data set."""
    family, shared = METHODS[method]["method"], config["training"]
    own = shared["by_dataset"].get(name, {})
    return {
        "preprocess": config["sources"][name].get("preprocess", config["preprocess"]),
        "rec_iter": own.get("rec_iter", shared["rec_iter"]),
        **shared.get(family, {}),
        **own.get(family, {}),
    }


def options_of(wildcards):
    return training_options(SOURCE_NAMES[wildcards.source], METHOD_NAMES[wildcards.method])
