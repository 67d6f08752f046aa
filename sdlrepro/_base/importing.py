"""Finding the code that the config names."""

import pkgutil
import sys
from pathlib import Path
from typing import Any


def make_importable(name: str) -> None:
    """Let Python find a module that lies in the folder where the workflow runs."""
    top, folder = name.partition(".")[0], str(Path.cwd())
    if (Path(f"{top}.py").exists() or Path(top).is_dir()) and sys.path[0] != folder:
        sys.path.insert(0, folder)


def import_named(name: str) -> Any:
    """The object with a dotted name, such as sklearn.svm.SVC."""
    make_importable(name)
    # With a colon, an error inside the module is raised, and not taken for a missing attribute.
    return pkgutil.resolve_name(":".join(name.rsplit(".", 1)))
