"""Where the public data sets live, and their checksums. Needs the standard library alone."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """Base URLs in order of preference, and the SHA-256 of each file found under them."""

    base_urls: tuple[str, ...]
    checksums: dict[str, str]


SOURCES: dict[str, Source] = {
    # LeCun, Cortes and Burges.
    "mnist": Source(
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
    # Le Cun et al. 1990, AT&T; distributed by Hastie, Tibshirani and Friedman.
    "usps": Source(
        base_urls=("https://hastie.su.domains/ElemStatLearn/datasets/",),
        checksums={
            "zip.test.gz": "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f",
            "zip.train.gz": "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16",
        },
    ),
    # Brodatz, Textures, Dover 1966; scans by Trygve Randen. No open licence: do not redistribute.
    "brodatz": Source(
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
