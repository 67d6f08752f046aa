"""The built-in data: where it lives, its checksums, and what reads it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Source:
    """One entry with a reader is all that a built-in data set needs.

    The reader is called with the folder of the downloaded files, `test_fraction` and a seed, and
    returns a `Dataset`. It is named, not imported, so that no data set depends on another's code.
    """

    title: str
    reader: str | None
    base_urls: tuple[str, ...] = ()  # in order of preference
    checksums: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each file
    size: tuple[int, int, int] | None = None  # training samples, features, classes: for estimates


SOURCES: dict[str, Source] = {
    # LeCun, Cortes and Burges.
    "mnist": Source(
        title="MNIST",
        size=(60000, 784, 10),
        reader="sdlrepro.data.idx.load_mnist",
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
    "fashion-mnist": Source(
        title="Fashion-MNIST",
        size=(60000, 784, 10),
        reader="sdlrepro.data.idx.load_mnist",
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
    "usps": Source(
        title="USPS",
        size=(7291, 256, 10),
        reader="sdlrepro.data.usps.load_usps",
        base_urls=("https://hastie.su.domains/ElemStatLearn/datasets/",),
        checksums={
            "zip.test.gz": "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f",
            "zip.train.gz": "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16",
        },
    ),
    "sklearn-digits": Source(
        "Digits", "sdlrepro.data.small_digits.load_sklearn_digits", size=(1348, 64, 10)
    ),
    # Brodatz, Textures, Dover 1966; scans by Trygve Randen. No open licence: do not redistribute.
    "brodatz": Source(
        title="Brodatz",
        reader=None,
        base_urls=("https://www.ux.uis.no/~tranden/brodatz/",),
        checksums={
            "D4.gif": "d5259894de647d0f6a68abb25bd4ba993b02b7c8d1bdc9453f3e997c606a4c87",
            "D5.gif": "fff329d7cd647357b348c7ea1909ce0483c69be89b05cb5cbc42a8434bf01b65",
            "D12.gif": "87a69362e3c37b492a2acebbd58a7c6de6012557befcddfc7152e4b83dd6a441",
            "D17.gif": "8d5af2ded5975bc90a313bb64e1689335ccae7d6206998bd383c9273692a3d78",
            "D84.gif": "72c1054317b79be50a99410ba4fa7b1f57bea582f98ea8aba4ea34727aa043f4",
            "D92.gif": "b2b6e58f0d57de9f60d0fc2e5f63bb26658be98be5a56295c5eafd2763751a20",
        },
    ),
}
