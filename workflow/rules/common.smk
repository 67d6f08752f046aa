# Paths and helpers that every rule may use.

import re

from snakemake.cli import get_argument_parser

from sdlrepro.pipeline.identity import folder_name, slug

RESULTS = str(Path(CONFIG.output, "results"))
PAPER = str(Path(CONFIG.output, "paper"))
MODELS = str(Path(CONFIG.output, "models"))
CALL = "../../scripts/call.py"  # calls the first name under `code`: see pipeline/calls.py


def seed_for(purpose, *names):
    """A seed from the config's seed, a purpose, and the named wildcards."""
    return lambda wildcards: CONFIG.seed_for(purpose, *(wildcards[name] for name in names))


def any_of(names):
    """A constraint on a wildcard."""
    return "|".join(map(re.escape, names)) or "(?!)"


def growing(amount):
    """A resource that doubles with each retry. `amount` may depend on the wildcards."""
    first = amount if callable(amount) else lambda _: amount
    return lambda wildcards, attempt: first(wildcards) * 2 ** (attempt - 1)


def by_content(*files):
    """A rule's `files`: those that no rule makes. Their content counts, and not their dates."""
    return [ancient(str(Path(file))) for file in files]


def as_text(label):
    """Snakemake would fill in {names} in a report's label. An invisible joiner prevents that."""
    return label.replace("{", "{\u2060")


def shown(name, suffix, category, caption=None):
    """A file of paper/ that the HTML report shows too."""
    caption = f"../../report/{caption or name}.rst"
    return report(f"{PAPER}/{name}.{suffix}", caption, category=category, labels={"name": name})


def table_files(name, category, caption=None):
    texts = multiext(f"{PAPER}/{name}", ".tex", ".csv", ".md")
    return [*texts, shown(name, "html", category, caption)]


def figure_files(name, category, caption=None):
    return [f"{PAPER}/{name}.pdf", shown(name, "png", category, caption)]


def has_other_targets():
    """Whether the command names a rule or a file that the rules so far do not provide."""
    asked, _ = get_argument_parser().parse_known_args()  # the workflow is told them only later
    names = [*(asked.targets or ()), *(job.rulename for job in asked.target_jobs or ())]
    return not all(any(n == r.name or r.is_producer(n) for r in workflow.rules) for n in names)
