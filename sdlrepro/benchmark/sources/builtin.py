"""The built-in data: where it lives, its checksums, and what reads it."""

from dataclasses import dataclass
from pathlib import Path

_LISTED = Path(__file__).with_name("checksums.sha256").read_text(encoding="utf-8").splitlines()


@dataclass(frozen=True)
class Builtin:
    """A built-in data set needs an entry, a reader, and its files in checksums.sha256.

    The reader is called with the folder of the downloaded files, `test_fraction` and a seed, and
    returns a `Dataset`. It is named, not imported, so that no data set depends on another's code.
    """

    title: str
    reader: str
    base_urls: tuple[str, ...] = ()  # in order of preference


def checksums_of(name: str) -> dict[str, str]:
    """The SHA-256 of each file of a set. The list has them as `sha256sum` prints a mirror's."""
    listed = ((Path(file), digest) for digest, file in map(str.split, _LISTED))
    return {file.name: digest for file, digest in listed if file.parent.name == name}


SOURCES: dict[str, Builtin] = {
    # LeCun, Cortes and Burges.
    "mnist": Builtin(
        title="MNIST",
        reader="sdlrepro.benchmark.sources.readers.load_mnist",
        base_urls=(
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ),
    ),
    # Xiao, Rasul and Vollgraf, Zalando Research; MIT licence.
    "fashion-mnist": Builtin(
        title="Fashion-MNIST",
        reader="sdlrepro.benchmark.sources.readers.load_mnist",
        base_urls=("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",),
    ),
    # Le Cun et al. 1990, AT&T; distributed by Hastie, Tibshirani and Friedman.
    "usps": Builtin(
        title="USPS",
        reader="sdlrepro.benchmark.sources.readers.load_usps",
        base_urls=("https://hastie.su.domains/ElemStatLearn/datasets/",),
    ),
    "sklearn-digits": Builtin("Digits", "sdlrepro.benchmark.sources.readers.load_sklearn_digits"),
}
