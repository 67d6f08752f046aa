"""Brodatz, Textures, Dover 1966; scans by Trygve Randen. No open licence: do not redistribute."""

from pathlib import Path

BASE_URLS = ("https://www.ux.uis.no/~tranden/brodatz/",)
_LISTED = Path(__file__).with_suffix(".sha256").read_text(encoding="utf-8").splitlines()
# By the texture's name. D1 and D14 match no public checksum.
CHECKSUMS = {Path(file).stem: digest for digest, file in map(str.split, _LISTED)}
