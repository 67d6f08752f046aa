"""Segment a mosaic of two textures with one of Table 2's classifiers and a sliding window.

    sdlrepro demo demo/models/grass-gravel/sdl-d-bl.npz
    python segment_textures.py demo/models/grass-gravel/sdl-d-bl.npz

For your own pair, give its two image files after the model, in the order of the config.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage import data

import sdlrepro

SIDE = 240

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("images", nargs="*")
arguments = parser.parse_args()
model = sdlrepro.load(arguments.model)
textures = [np.asarray(Image.open(file).convert("L")) for file in arguments.images]
textures = textures or [data.grass(), data.gravel()]

# A disc of the second texture in the first. The model has seen only their left halves.
side = min(SIDE, *(min(len(image), image.shape[1] // 2) for image in textures))
rows, columns = np.indices((side, side)) - side / 2
truth = np.hypot(rows, columns) < side / 3
mosaic = np.where(truth, textures[1][:side, -side:], textures[0][:side, -side:]) / 255

# Each pixel gets the verdict on the patch around it.
size = model.input_shape_[0]
padded = np.pad(mosaic, (size // 2, (size - 1) // 2), mode="reflect")
patches = sliding_window_view(padded, (size, size)).reshape(-1, size, size)
chance = model.predict_proba(patches)[:, 1].reshape(side, side)
maps = {"each pixel": chance > 0.5, "smoothed": gaussian_filter(chance, size / 2) > 0.5}

figure = Figure((9, 3.4), layout="constrained")
axes = figure.subplots(1, 3, subplot_kw={"xticks": [], "yticks": []})
axes[0].imshow(mosaic, cmap="gray")
axes[0].set_title(f"{model.classes_[1]} in {model.classes_[0]}", parse_math=False)
for ax, (name, found) in zip(axes[1:], maps.items(), strict=True):
    ax.imshow(found, cmap="gray")
    ax.contour(truth, [0.5], colors="red", linewidths=0.8)
    ax.set_title(f"{name}: {np.mean(found != truth):.1%} wrong")
    print(ax.get_title())
figure.savefig("segmentation.png")
