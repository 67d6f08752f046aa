"""Fetching one checksummed file, or saying exactly why that failed."""

import hashlib
import io
import threading
import time
from collections.abc import Sequence
from concurrent import futures
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests

from sdlrepro._base.files import atomic_path, describe

MAX_DOWNLOAD_BYTES = 256 * 2**20
MAX_PAUSE_SECONDS = 120
_CHUNK_BYTES = 2**10  # small, so that a slow server still counts as answering


class DownloadError(ValueError):
    """A file could not be fetched or stored. The message is written for the console."""


class _SourceError(Exception):
    """One source did not deliver the file; the message is the cause."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause + (f" (retry after {retry_after:,.0f} s)" if retry_after else ""))
        self.retry_after = retry_after


def fetch(
    name: str,
    destination: str | Path,
    sha256: str,
    base_urls: Sequence[str],
    *,
    mirror: str | Path | None = None,
    attempts: int = 3,
    timeout: float = 8.0,
    wait: float = 0.5,
) -> Path:
    """Make `destination` hold the file `name` ("<set>/<file>") with this checksum; return it.

    Nothing is contacted if it is there already. Otherwise each of `base_urls` is asked in turn, for
    "<file>" if it ends in /; or else `mirror` alone, a folder or URL, for "<set>/<file>". A URL
    gets `attempts` tries, at pauses that double from `wait` seconds, and a try ends after `timeout`
    seconds of silence: with the defaults, two dead URLs are reported within a minute. A pause
    lasts at least as long as the server's Retry-After, but a URL that asks for more than
    `MAX_PAUSE_SECONDS` is given up.

    Raises DownloadError, and then leaves no file at `destination`.
    """
    if attempts < 1:
        raise ValueError(f"{name}: attempts must be at least 1, not {attempts}")
    destination = Path(destination)
    verify = partial(_verify, name=name, sha256=sha256.lower())
    failures = []
    if destination.is_file():
        try:
            verify(_read_local(destination))
            return destination
        except _SourceError as cause:
            failures.append(f"{destination} (discarded): {cause}")
            with suppress(OSError):  # A read-only cache is reported when the file is stored.
                destination.unlink()

    for source in _sources(name, base_urls, mirror):
        causes, retry_after = [], 0.0
        for attempt in range(attempts if isinstance(source, str) else 1):
            if retry_after > MAX_PAUSE_SECONDS:
                break
            if attempt:
                time.sleep(max(wait * 2 ** (attempt - 1), retry_after))
            try:
                content = (
                    _download(source, timeout) if isinstance(source, str) else _read_local(source)
                )
                verify(content)
            except _SourceError as cause:
                causes.append(str(cause))
                retry_after = cause.retry_after
            else:
                _store(name, content, destination)
                return destination
        failures.append(f"{source}: {'; then '.join(dict.fromkeys(causes))}")

    raise DownloadError(
        f"Could not fetch {name}:\n"
        + "".join(f"  {failure}\n" for failure in failures or ["no URL is known for it"])
        + f"To supply it by hand, save it unchanged as {destination.absolute()}\n"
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


def _read_local(path: Path) -> bytes:
    try:
        _check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise _SourceError(describe(error)) from error


def _download(url: str, timeout: float) -> bytes:
    """Download into memory, so that a network fault is never mistaken for a disk fault."""
    body = io.BytesIO()
    outcome: futures.Future[None] = futures.Future()

    def transfer() -> None:
        try:
            _stream(url, body, timeout)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    # Socket timeouts do not cover name look-up, and start afresh for each of a host's addresses.
    # Only a thread that can be abandoned bounds the wait on a network that drops every packet.
    threading.Thread(target=transfer, daemon=True).start()
    if not futures.wait([outcome], timeout).done and not body.tell():
        raise _SourceError(f"no answer in {timeout:g} s (a stalled server, or no network)")
    try:
        outcome.result()
    except (requests.RequestException, ValueError) as error:
        raise _SourceError(_network_cause(error, timeout), _retry_after(error)) from error
    return body.getvalue()


def _stream(url: str, body: io.BytesIO, timeout: float) -> None:
    headers = {"Accept-Encoding": "identity"}
    # Connecting gets half, which leaves time for a second address (IPv4 after IPv6).
    with requests.get(url, headers=headers, stream=True, timeout=(timeout / 2, timeout)) as reply:
        reply.raise_for_status()
        if url.endswith(".gz"):
            # Some servers label a .gz file as gzip-encoded, and requests would then unpack it.
            reply.raw.headers.pop("Content-Encoding", None)
        for chunk in reply.iter_content(_CHUNK_BYTES):
            _check_size(body.tell() + len(chunk))
            body.write(chunk)


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_DOWNLOAD_BYTES:
        raise _SourceError(f"larger than the limit of {MAX_DOWNLOAD_BYTES:,} bytes")


def _retry_after(error: Exception) -> float:
    """The seconds that the server asks us to wait; 0 if it does not, or cannot be understood."""
    if not isinstance(error, requests.HTTPError) or error.response is None:
        return 0
    headers = error.response.headers
    if (asked := headers.get("Retry-After", "").strip()).isdecimal():
        return float(asked)
    # The server's clock is the one that its date refers to, and ours may differ.
    then, now = _timestamp(asked), _timestamp(headers.get("Date", "")) or time.time()
    return max(then - now, 0) if then else 0


def _timestamp(http_date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(http_date)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    return None


def _network_cause(error: Exception, timeout: float) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code} {error.response.reason}"
    # requests wraps the telling error in several layers of its own and of urllib3.
    root: BaseException = error
    while inner := root.__cause__ or root.__context__:
        root = inner
    if isinstance(error, requests.ConnectTimeout):
        return "connecting timed out (no network?)"
    if isinstance(root, TimeoutError):
        return f"stalled: no data for {timeout:g} s"
    if isinstance(error, requests.exceptions.ChunkedEncodingError) or isinstance(
        root, ConnectionResetError
    ):
        return "the connection was cut before the end of the file"
    if isinstance(error, requests.exceptions.SSLError):
        return f"the secure connection failed: {describe(root)}"
    if isinstance(error, requests.ConnectionError):
        return f"cannot connect (no network?): {describe(root)}"
    return describe(error)


def _verify(content: bytes, name: str, sha256: str) -> None:
    found = hashlib.sha256(content).hexdigest()
    if found == sha256:
        return
    if not content:
        raise _SourceError("the file is empty")
    if any(tag in content[:1024].lower() for tag in (b"<!doctype html", b"<html")):
        raise _SourceError("an HTML page in place of the file (an error or log-in page?)")
    if name.endswith(".gz") and not content.startswith(b"\x1f\x8b"):
        raise _SourceError("wrong checksum, and not gzip data: unpacked by a proxy or a browser?")
    raise _SourceError(f"wrong checksum ({len(content):,} bytes with SHA-256 {found})")


def _store(name: str, content: bytes, destination: Path) -> None:
    try:
        with atomic_path(destination) as temporary:
            temporary.write_bytes(content)
    except OSError as error:
        raise DownloadError(
            f"Fetched {name}, but could not write {destination}: {describe(error)}.\n"
            "Check the free space and the permissions there, and run the same command again."
        ) from error
