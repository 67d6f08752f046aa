import errno
import gzip
import hashlib
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sdlrepro.benchmark.sources import download
from sdlrepro.benchmark.sources.download import fetch

NAME = "set/file.gz"
PLAIN = bytes(range(256)) * 64
CONTENT = gzip.compress(PLAIN, compresslevel=0, mtime=0)
BODIES = {
    "html": b"\n<!DOCTYPE html><title>Log in</title>",
    "unpacked": PLAIN,
    "other": gzip.compress(b"other"),
    "empty": b"",
}


class Handler(BaseHTTPRequestHandler):
    """Serves /<fault>,<fault>,…/<file> with each fault in turn; the last one repeats."""

    def do_GET(self):
        faults = self.path.split("/")[1].split(",")
        fault = faults[min(self.server.seen.count(self.path), len(faults) - 1)]
        self.server.seen.append(self.path)
        if fault == "busy":
            self.send_response_only(429)
            for header in self.server.busy_headers.items():
                self.send_header(*header)
            self.end_headers()
        elif fault.isdigit():
            self.send_error(int(fault))
        elif fault not in ("silent", "hang-up"):
            body = BODIES.get(fault, CONTENT)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            if fault == "labelled":
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(body[:5000] if fault in ("cut", "stall") else body)
        if fault in ("silent", "stall"):
            self.server.finished.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.finished = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def target(tmp_path):
    (tmp_path / "cache").mkdir()
    return tmp_path / "cache" / "file.gz"


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", (pauses := []).append)
    return pauses


@pytest.fixture
def get(server, target, pauses):
    def get(*faults, **options):
        urls = [f"{server.url}/{fault}/" for fault in faults]
        return fetch(NAME, target, hashlib.sha256(CONTENT).hexdigest(), urls, **options)

    return get


def test_retries_then_moves_to_the_next_url(server, get):
    assert get("403", "cut", "500,hang-up,ok", "unused").read_bytes() == CONTENT
    assert server.seen == ["/403/file.gz"] * 3 + ["/cut/file.gz"] + ["/500,hang-up,ok/file.gz"] * 3


@pytest.mark.parametrize(
    ("retry_after", "pause"), [("7", 7), ("3600", 120), ("Fri, 31 Dec 9999 23:59:59 GMT", 120)]
)
def test_retry_after_sets_the_pause_up_to_a_limit(server, get, pauses, retry_after, pause):
    server.busy_headers = {"Retry-After": retry_after}
    assert get("busy,ok").read_bytes() == CONTENT
    assert pauses == [pause]


def test_a_pause_that_cannot_be_read_leads_to_the_next_url(server, get):
    server.busy_headers = {"Retry-After": "soon"}
    assert get("busy", "ok").read_bytes() == CONTENT


def test_gz_labelled_as_an_encoding_stays_packed(get):
    assert get("labelled").read_bytes() == CONTENT


def test_one_message_gives_each_cause_and_the_way_out(server, target, get):
    causes = {
        "403": "HTTP 403",
        "500": "HTTP 500",
        "cut": "wrong checksum: 5,000 bytes",
        "hang-up": "closed connection",
        "html": "<!DOCTYPE html>",
        "unpacked": f"wrong checksum: {len(PLAIN):,} bytes",
        "other": "wrong checksum",
        "empty": ": 0 bytes",
    }
    with pytest.raises(ValueError) as caught:
        get(*causes)
    first, *lines = str(caught.value).splitlines()
    assert NAME in first
    for line, (fault, cause) in zip(lines, causes.items(), strict=False):
        assert cause in line.partition(f"{server.url}/{fault}/file.gz: ")[2]
    for advice in (str(target), "by hand", "make demo", "sdlrepro demo"):
        assert advice in str(caught.value)
    assert not list(target.parent.iterdir())


@pytest.mark.parametrize("fault", ["silent", "stall"])
def test_stall(target, get, fault, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 0.05)
    with pytest.raises(ValueError, match="timed out"):
        get(fault)
    assert not list(target.parent.iterdir())


def test_no_network(get, monkeypatch):
    def look_up(*_):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with pytest.raises(ValueError, match=r"(?s)file.gz: Temporary failure in name.*make demo"):
        get("ok")


def test_file_supplied_by_hand_contacts_nothing(server, target, get):
    target.write_bytes(CONTENT)
    assert get("ok") == target
    assert server.seen == []


def test_bad_cached_file_is_replaced_and_never_used(target, get):
    target.write_bytes(PLAIN)
    with pytest.raises(ValueError, match=r"cache/file.gz: wrong checksum"):
        get("404")
    assert get("ok").read_bytes() == CONTENT


@pytest.mark.parametrize("spell", [Path, str, Path.as_uri])
def test_mirror_folder_is_the_only_source(server, get, tmp_path, spell):
    mirror = tmp_path / "a mirror"
    with pytest.raises(ValueError, match="No such file"):
        get("ok", mirror=spell(mirror))
    (mirror / "set").mkdir(parents=True)
    (mirror / NAME).write_bytes(CONTENT)
    assert get("ok", mirror=spell(mirror)).read_bytes() == CONTENT
    assert server.seen == []


def test_mirror_url_is_the_only_source(server, get):
    with pytest.raises(ValueError, match="HTTP 404"):
        get("ok", mirror=f"{server.url}/404")
    assert server.seen == [f"/404/{NAME}"] * 3


def test_oversized_response_is_abandoned(get, monkeypatch):
    monkeypatch.setattr(download, "MAX_DOWNLOAD_BYTES", 2000)
    with pytest.raises(ValueError, match="limit of 2,000 bytes"):
        get("ok")


def test_full_disk_is_not_blamed_on_the_server(server, target, get, monkeypatch):
    def fill_disk(path, _):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(OSError, match="No space left"):
        get("ok", "unused")
    assert len(server.seen) == 1
    assert not list(target.parent.iterdir())
