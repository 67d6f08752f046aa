# A job reruns when its result's origin differs from what the job would be made from now.
#
# Each rule has the input `marker`, a file that is rewritten whenever Snakemake starts, and so is
# newer than every result. For a result that is fresh it is marked as ancient.

import uuid

from sdlrepro._base.files import write_text
from sdlrepro.pipeline.identity import job_title
from sdlrepro.pipeline.origins import MARKER_INPUT, Origins

MARKER = ".snakemake/settings-code-or-data"
ORIGINS = Origins(Path(CONFIG.output))

if workflow.is_main_process:
    write_text(MARKER, uuid.uuid4().hex)  # Snakemake overlooks a new date on the same content


def filled(patterns, wildcards):
    """The paths of one named input, without flags such as ancient, which `expand` refuses."""
    patterns = [patterns] if isinstance(patterns, str) else patterns
    return expand(list(map(str, patterns)), **wildcards)


def marker_for(rule_name, script=None):
    """The `marker` of a rule, whose script has the rule's name unless another is given."""
    script = ROOT / f"workflow/scripts/{script or rule_name}.py"

    def marker(wildcards):
        if not workflow.is_main_process:  # a job on a cluster has been chosen already
            return ancient(MARKER)
        proxy = getattr(rules, rule_name)
        inputs = {
            name: item(wildcards) if callable(item) else filled(item, wildcards)
            for name, item in proxy.input.items()
            if name != MARKER_INPUT
        }
        params = {
            n: item(wildcards) if callable(item) else item for n, item in proxy.params.items()
        }
        try:
            current = ORIGINS.current(script, inputs, params)
        except (OSError, ValueError, SyntaxError) as error:
            sys.exit(f"{job_title(rule_name, wildcards)}: {error}")
        [result] = expand(proxy.output[0], **wildcards)
        return ancient(MARKER) if ORIGINS.is_fresh(result, current) else MARKER

    return marker


def by_content(*files):
    """A rule's `files`: those that no rule makes. Their content counts, and not their dates."""
    return [ancient(str(Path(file))) for file in files]
