"""Denoise and inpaint a photograph with learned dictionaries, and draw restored.png.

    python restore_photograph.py

Every 8×8 patch is coded, and each pixel becomes the mean of the patches that cover it, after Elad
and Aharon (2006). The photographs come with scikit-image.
"""

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from skimage import color, data
from skimage.metrics import peak_signal_noise_ratio

from sdlrepro import SparseCoding, sparse_code

SIDE, N_ATOMS, N_EXAMPLES = 8, 256, 51200
SIGMA = 25 / 255  # of the noise
MAX_ERROR = (1.15 * SIGMA * SIDE) ** 2  # a little more than the noise in a patch
OBSERVED = 0.5  # the share of the pixels that inpainting is given
LEARNING_KAPPA, FILLING_KAPPA = 0.15, 0.03


def patches_of(image: np.ndarray) -> np.ndarray:
    return sliding_window_view(image, (SIDE, SIDE)).reshape(-1, SIDE**2)


def image_of(patches: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    pixels = patches_of(np.arange(np.prod(shape)).reshape(shape)).ravel()
    return (np.bincount(pixels, patches.ravel()) / np.bincount(pixels)).reshape(shape).clip(0, 1)


def examples_from(image: np.ndarray) -> np.ndarray:
    patches = np.random.default_rng(0).choice(patches_of(image), N_EXAMPLES, replace=False)
    return patches - patches.mean(axis=1, keepdims=True)


def denoise(noisy: np.ndarray) -> np.ndarray:
    """Learn from the noisy photograph itself, and explain each patch down to the noise."""
    coder = SparseCoding(N_ATOMS, algorithm="omp", max_error=MAX_ERROR, random_state=0)
    coder.set_params(sparse_output=True).partial_fit(examples_from(noisy))
    patches = patches_of(noisy)
    means = patches.mean(axis=1, keepdims=True)
    return image_of(means + coder.inverse_transform(coder.transform(patches - means)), noisy.shape)


def inpaint(damaged: np.ndarray, observed: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Learn from another photograph, and code each patch by the pixels that it still has."""
    coder = SparseCoding(N_ATOMS, LEARNING_KAPPA, random_state=0).partial_fit(examples_from(other))
    patches, mask = patches_of(damaged), patches_of(observed)
    means = patches.mean(axis=1, keepdims=True, where=mask)
    atoms = coder.components_
    codes = sparse_code(patches - means, atoms, FILLING_KAPPA, mask=mask, sparse_output=True)
    return np.where(observed, damaged, image_of(means + codes @ atoms, damaged.shape))


def spoil(photograph: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A noisy copy, a copy with black for its missing pixels, and where that is observed."""
    rng = np.random.default_rng(0)
    observed = rng.random(photograph.shape) < OBSERVED
    return rng.normal(photograph, SIGMA), photograph * observed, observed


if __name__ == "__main__":
    photograph = data.camera() / 255
    noisy, damaged, observed = spoil(photograph)
    pictures = {
        "noisy": noisy,
        "denoised": denoise(noisy),
        "half of the pixels": damaged,
        "inpainted": inpaint(damaged, observed, color.rgb2gray(data.astronaut())),
    }
    figure = Figure((10, 2.9), layout="constrained")
    axes = figure.subplots(1, 4, subplot_kw={"xticks": [], "yticks": []})
    for ax, (name, picture) in zip(axes, pictures.items(), strict=True):
        ax.imshow(picture[60:300, 130:370], cmap="gray", vmin=0, vmax=1)
        ax.set_title(f"{name}: {peak_signal_noise_ratio(photograph, picture, data_range=1):.1f} dB")
        print(ax.get_title())
    figure.savefig("restored.png")
