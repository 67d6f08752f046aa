"""Say at once if requirements.lock cannot be installed. This must run on any Python 3."""

import platform
import shutil
import sys
import sysconfig
from pathlib import Path

version = sys.version_info[:2]
compiler = (sysconfig.get_config_var("CC") or "cc").split()[0]
can_compile = shutil.which(compiler) and Path(sysconfig.get_path("include"), "Python.h").exists()
if not (3, 11) <= version <= (3, 14):
    cause = "The pinned packages have no wheels for this Python"
elif version == (3, 14) and (sys.platform, platform.machine()) == ("darwin", "x86_64"):
    cause = "On an Intel Mac, numba has no wheel for Python 3.14"
elif version == (3, 14) and not can_compile:
    cause = "On Python 3.14, Snakemake's dependency `immutables` needs a C compiler and Python.h"
else:
    sys.exit()
sys.exit(cause + ". Use Python 3.11, 3.12 or 3.13, as in: make demo PYTHON=python3.13")
