import numpy as np
import pytest
from PIL import ExifTags, Image

from sdlrepro.data.bundled import BUNDLED_IMAGES, bundled_image
from sdlrepro.data.images import read_grey

GREY = np.random.default_rng(0).permutation(256).astype(np.uint8).reshape(8, 32)
CLEAN = Image.fromarray(GREY)
DEEP = GREY.astype(np.uint16) * 257


def shuffled_palette():
    image = Image.fromarray(255 - GREY)
    image.putpalette(np.arange(256)[::-1].repeat(3).tolist())
    return image


VARIANTS = {
    "clean.PNG": CLEAN,
    "rgb.bmp": CLEAN.convert("RGB"),
    "cmyk.tif": CLEAN.convert("CMYK"),
    "palette.gif": shuffled_palette(),
    "palette.png": shuffled_palette(),
    "opaque.png": CLEAN.convert("RGBA"),
    "translucent.png": Image.fromarray(np.dstack([GREY, GREY[::-1]])),
    "deep.png": Image.fromarray(DEEP),
    "deep.pgm": Image.fromarray(DEEP),
    "deep.TIF": Image.fromarray(DEEP),
    "big-endian.tiff": Image.fromarray(DEEP.astype(">u2")),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_equals_the_clean_file(tmp_path, name):
    VARIANTS[name].save(tmp_path / name)
    np.testing.assert_array_equal(read_grey(tmp_path / name), GREY / 255, strict=True)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("pixels", [GREY, DEEP])
def test_exif_rotation_is_applied_once(tmp_path, name, pixels):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(pixels)).save(tmp_path / name, exif=exif)
    np.testing.assert_array_equal(read_grey(tmp_path / name), GREY / 255)


def test_black_ink_on_a_transparent_sheet_is_not_blank(tmp_path):
    Image.fromarray(np.dstack([0 * GREY, 255 - GREY])).save(tmp_path / "ink.png")
    np.testing.assert_allclose(read_grey(tmp_path / "ink.png"), GREY / 255, atol=1e-12)


def test_bad_images_name_the_file_and_the_cause(tmp_path):
    CLEAN.save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:150])
    (tmp_path / "text.png").write_text("hello")
    Image.new("L", (40, 40)).save(tmp_path / "large.png")
    Image.new("F", (4, 4), 7.0).save(tmp_path / "float.tif")
    for name, cause in {
        "cut.png": "truncated",
        "text.png": "not an image",
        "large.png": "limit is 1,000",
        "float.tif": "must lie in",
        "absent.png": "No such file",
    }.items():
        with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
            read_grey(tmp_path / name, max_pixels=1000)


@pytest.mark.parametrize("name", BUNDLED_IMAGES)
def test_bundled_image_ships(name):
    image = bundled_image(name)
    assert image.ndim == 2
    assert 0 <= image.min() < 0.5 < image.max() <= 1


def test_image_that_needs_a_download_is_refused():
    with pytest.raises(ValueError, match=r"'eagle' is not a bundled image.*grass"):
        bundled_image("eagle")
