"""The options of Snakemake's command line that it would drop without a word."""

import argparse
import os
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sdlrepro.pipeline.yaml_files import TEXT_KEYS, ConfigError


class Given(NamedTuple):
    configfiles: list[str]  # from every --configfile, in order
    config: list[str]
    workflow_profile: str | None
    dropped: list[str]  # the values that only an earlier use of an option has


def given_options(arguments: list[str]) -> Given:
    parser = argparse.ArgumentParser(prog="snakemake", add_help=False)
    parser.add_argument("--configfiles", "--configfile", nargs="+", action="append", default=[[]])
    parser.add_argument("--config", "-C", nargs="*", action="append", default=[[]])
    parser.add_argument("--workflow-profile")
    given, _ = parser.parse_known_args(arguments)
    # No shell expands the ~ in --configfile=~/mine.yaml.
    files = [list(map(os.path.expanduser, values)) for values in given.configfiles]
    dropped = [x for uses in (files, given.config) for x in chain(*uses) if x not in uses[-1]]
    return Given([*chain(*files)], [*chain(*given.config)], given.workflow_profile, dropped)


def find_profile(name: str, root: Path, here: Path = Path()) -> str:
    """Where Snakemake looks, but passing over a folder that has the name and is no profile."""
    if name == "none":
        return name
    path = Path(name).expanduser()
    for place in (
        base / folder / path for base in (Path(), here, root) for folder in ("", "profiles")
    ):
        if place.is_file() or any(
            any(place.glob(f"{stem}*.yaml")) for stem in ("config", "profile")
        ):
            return str(place.absolute())
    shipped = ", ".join(sorted(folder.name for folder in (root / "profiles").iterdir()))
    raise ConfigError(f"There is no workflow profile {name!r}. These are shipped: {shipped}.")


def refuse_what_was_dropped(arguments: list[str], config: dict, root: Path) -> None:
    """For plain `snakemake`. `config` is what it made of the arguments."""
    given = given_options(arguments)
    if given.workflow_profile:
        # With --directory, Snakemake has left the folder where it looked.
        find_profile(given.workflow_profile, root, Path(os.environ.get("PWD", ".")))
    if given.dropped:
        raise ConfigError(
            f"Snakemake heeds only the last of a repeated option, and would drop "
            f"{given.dropped[0]}. Give all values after one, as in --configfile a.yaml b.yaml, "
            "or use `sdlrepro run`."
        )
    for key, typed in dict(entry.partition("=")[::2] for entry in given.config).items():
        read = config.get(key)
        if key in TEXT_KEYS and isinstance(read, int | float) and str(read) != typed:
            raise ConfigError(f"--config reads {key}={typed} as {read}. Write {key}=./{typed}")
