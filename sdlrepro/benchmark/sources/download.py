"""Fetching checksummed files, or saying why that failed."""

import hashlib
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from sdlrepro._base.files import atomic_path, describe
from sdlrepro.pipeline.calls import copy
from sdlrepro.pipeline.jobs import Job

MAX_DOWNLOAD_BYTES = 256 * 2**20
_TIMEOUT_SECONDS = (4, 8)  # to connect, and of silence after that
_RETRY = Retry(
    total=2,
    backoff_factor=0.5,
    retry_after_max=120,
    status_forcelist=range(400, 600),
    raise_on_status=False,
)


def download(job: Job, checksums: dict[str, str], urls: Sequence[str], is_mirrored: bool) -> None:
    """Copy a source's files, checked, out of the download cache, fetching those that it lacks."""
    # Not parameters: where the files come from must not make anything rerun.
    mirror = (os.environ.get("SDLREPRO_MIRROR") or job.config["mirror"]) if is_mirrored else None
    for name, sha256 in checksums.items():
        logging.getLogger("sdlrepro").info("fetching %s", name)
        cached = fetch(name, Path(job.config["downloads"], name), sha256, urls, mirror=mirror)
        copy(cached, Path(job.output[0], cached.name))


def fetch(
    name: str,
    destination: Path,
    sha256: str,
    base_urls: Sequence[str],
    *,
    mirror: str | Path | None = None,
) -> Path:
    """Make `destination` hold the file `name` ("<set>/<file>") with this checksum; return it.

    Nothing is contacted if it is there already. Otherwise each of `base_urls` is asked in turn, for
    "<file>" if it ends in /; or else `mirror` alone, a folder or URL, for "<set>/<file>".
    """
    failures = []
    for source in [destination] * destination.exists() + _sources(name, base_urls, mirror):
        try:
            content = _read(source)
            _verify(content, sha256)
        except (OSError, ValueError, HTTPError) as error:
            failures.append(f"  {source}: {_first_cause(error)}\n")
            continue
        if source != destination:
            with atomic_path(destination) as temporary:
                temporary.write_bytes(content)
        return destination
    raise ValueError(
        f"Could not fetch {name}:\n{''.join(failures)}"
        f"To supply it by hand, save it unchanged as {destination.absolute()}\n"
        f"(SHA-256 {sha256}) and run the same command again,\n"
        f"or set SDLREPRO_MIRROR to a folder or URL that holds {name}.\n"
        "`make demo` (or `sdlrepro demo`) runs the whole workflow with no download."
    )


def _sources(name: str, base_urls: Sequence[str], mirror: str | Path | None) -> list[str | Path]:
    """The places to try, in order: URLs as strings, local files as paths."""
    if not mirror:
        return [url + Path(name).name * url.endswith("/") for url in base_urls]
    mirror = str(mirror)
    if mirror.startswith("file://"):
        return [Path(url2pathname(urlsplit(mirror).path)) / name]
    if "://" in mirror:
        return [f"{mirror.rstrip('/')}/{name}"]
    return [Path(mirror).expanduser() / name]


def _read(source: str | Path) -> bytes:
    """The content, up to one byte past the limit."""
    if isinstance(source, Path):
        with source.open("rb") as file:
            return file.read(MAX_DOWNLOAD_BYTES + 1)
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        session.headers["Accept-Encoding"] = "identity"
        with session.get(source, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
            if not reply.ok:
                raise ValueError(f"HTTP {reply.status_code} {reply.reason}")
            # Some servers label a .gz file as gzip-encoded, although it must stay packed.
            return reply.raw.read(MAX_DOWNLOAD_BYTES + 1, not source.endswith(".gz"))


def _verify(content: bytes, sha256: str) -> None:
    if len(content) > MAX_DOWNLOAD_BYTES:
        raise ValueError(f"larger than the limit of {MAX_DOWNLOAD_BYTES:,} bytes")
    if (found := hashlib.sha256(content).hexdigest()) != sha256.lower():
        # The start gives away an error page, or a file that a proxy has unpacked.
        size, start = len(content), content[:20]
        raise ValueError(f"wrong checksum: {size:,} bytes that start {start!r}, SHA-256 {found}")


def _first_cause(error: BaseException) -> str:
    """requests and urllib3 wrap the telling error in several layers."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return describe(error)
