"""The built-in data: where it lives, its checksums, and what reads it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Builtin:
    """One entry with a reader is all that a built-in data set needs.

    The reader is called with the folder of the downloaded files, `test_fraction` and a seed, and
    returns a `Dataset`. It is named, not imported, so that no data set depends on another's code.
    """

    title: str
    reader: str
    base_urls: tuple[str, ...] = ()  # in order of preference
    checksums: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each file


SOURCES: dict[str, Builtin] = {
    # LeCun, Cortes and Burges.
    "mnist": Builtin(
        title="MNIST",
        reader="sdlrepro.benchmark.sources.idx.load_mnist",
        base_urls=(
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ),
        checksums={
            "t10k-images-idx3-ubyte.gz": (
                "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"
            ),
            "t10k-labels-idx1-ubyte.gz": (
                "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"
            ),
            "train-images-idx3-ubyte.gz": (
                "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"
            ),
            "train-labels-idx1-ubyte.gz": (
                "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"
            ),
        },
    ),
    # Xiao, Rasul and Vollgraf, Zalando Research; MIT licence.
    "fashion-mnist": Builtin(
        title="Fashion-MNIST",
        reader="sdlrepro.benchmark.sources.idx.load_mnist",
        base_urls=("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",),
        checksums={
            "t10k-images-idx3-ubyte.gz": (
                "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"
            ),
            "t10k-labels-idx1-ubyte.gz": (
                "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"
            ),
            "train-images-idx3-ubyte.gz": (
                "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"
            ),
            "train-labels-idx1-ubyte.gz": (
                "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"
            ),
        },
    ),
    # Le Cun et al. 1990, AT&T; distributed by Hastie, Tibshirani and Friedman.
    "usps": Builtin(
        title="USPS",
        reader="sdlrepro.benchmark.sources.usps.load_usps",
        base_urls=("https://hastie.su.domains/ElemStatLearn/datasets/",),
        checksums={
            "zip.test.gz": "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f",
            "zip.train.gz": "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16",
        },
    ),
    "sklearn-digits": Builtin(
        "Digits", "sdlrepro.benchmark.sources.small_digits.load_sklearn_digits"
    ),
}
