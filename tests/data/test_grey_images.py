import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from sdlrepro.data import images
from sdlrepro.data.images import read_grey, read_image
from sdlrepro.replication.textures.album import BUNDLED_IMAGES, bundled_image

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


def write_png16(path, pixels):
    """Pillow cannot write 16-bit colour."""
    height, width, n_channels = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 16, {2: 4, 3: 2, 4: 6}[n_channels], 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_twelve_bit_colour_keeps_all_its_levels(tmp_path, order, compression):
    pixels = np.random.default_rng(0).integers(4096, size=(8, 32, 3), dtype=np.uint16)
    write_png16(tmp_path / "rgb.png", pixels)
    write_png16(tmp_path / "rgba.png", np.dstack([pixels, 65535 + 0 * DEEP]))
    tifffile.imwrite(tmp_path / "rgb.tif", pixels, byteorder=order, compression=compression)
    for name in ("rgb.png", "rgba.png", "rgb.tif"):
        np.testing.assert_allclose(read_image(tmp_path / name, True).levels, pixels / 65535, 1e-7)
        luma = pixels @ [0.299, 0.587, 0.114] / 65535
        np.testing.assert_allclose(read_grey(tmp_path / name), luma, atol=1e-12)


def test_deep_files_that_cannot_be_read_in_full_are_refused_by_name(tmp_path):
    faint = np.dstack([DEEP // 16] * 3)
    tifffile.imwrite(tmp_path / "ink.tif", 65535 - np.dstack([faint, 0 * DEEP]), photometric=5)
    (tmp_path / "black.ppm").write_bytes(b"P6 32 8 65535 " + (faint // 64).astype(">u2").tobytes())
    (tmp_path / "a.ppm").write_bytes(b"P6 32 8 65535 " + faint.astype(">u2").tobytes())
    planes = {"planarconfig": "separate", "photometric": "rgb"}
    tifffile.imwrite(
        tmp_path / "planes.tif", np.moveaxis(DEEP[..., None].repeat(3, 2), 2, 0), **planes
    )
    for name in ("ink.tif", "black.ppm", "a.ppm", "planes.tif"):
        with pytest.raises(ValueError, match=f"{name}: .*16 bits"):
            read_grey(tmp_path / name)


@pytest.mark.parametrize("pixels", [GREY, DEEP, np.float32(GREY / 255)])
def test_a_tiff_whose_white_is_zero_is_not_a_negative(tmp_path, pixels):
    tifffile.imwrite(tmp_path / "a.tif", pixels.max() - pixels, photometric="miniswhite")
    np.testing.assert_allclose(read_grey(tmp_path / "a.tif"), GREY / 255, atol=1e-6)


@pytest.mark.parametrize("ink", [0, 255])
def test_ink_of_uneven_colour_shows_on_a_transparent_sheet(tmp_path, ink):
    colour = np.where(GREY == 9, abs(ink - 1), ink).astype(np.uint8)
    Image.fromarray(np.dstack([colour] * 3 + [GREY])).save(tmp_path / "ink.png")
    expected = GREY / 255 if ink else 1 - GREY / 255
    np.testing.assert_allclose(read_grey(tmp_path / "ink.png"), expected, atol=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"truncate": True},
        {"volumetric": True},
    ],
)
def test_a_stack_is_refused_however_it_is_stored(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([GREY] * 5), **options)
    with pytest.raises(ValueError, match=r"a\.tif: .*stack of 5 frames"):
        read_grey(tmp_path / "a.tif")


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animation_is_refused(tmp_path, name):
    CLEAN.save(tmp_path / name, save_all=True, append_images=[CLEAN.rotate(180)])
    with pytest.raises(ValueError, match="stack of 2 frames"):
        read_grey(tmp_path / name)


@pytest.mark.parametrize("order", [1, -1])
def test_a_preview_is_no_frame(tmp_path, order):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for pixels, is_preview in [(GREY, 0), (GREY[::2, ::2], 1)][::order]:
            file.write(pixels, subfiletype=is_preview)
    np.testing.assert_array_equal(read_grey(tmp_path / "a.tif"), GREY / 255)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "f4"])
def test_a_tiff_keeps_its_numbers_in_either_byte_order(tmp_path, order, compression, dtype):
    levels = GREY / 65535 * 100
    stored = levels if dtype == "f4" else GREY.astype(int) * 100
    options = {"byteorder": order, "compression": compression}
    tifffile.imwrite(tmp_path / "a.tif", stored.astype(dtype), **options)
    np.testing.assert_allclose(read_grey(tmp_path / "a.tif"), levels, rtol=1e-6)


@pytest.mark.parametrize("dtype", ["i1", "i2"])
def test_negative_pixels_are_refused(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "a.tif", np.full((4, 4), -3, dtype))
    with pytest.raises(ValueError, match="must lie in"):
        read_grey(tmp_path / "a.tif")


def test_dark_grey_with_alpha_keeps_its_16_bits(tmp_path):
    write_png16(tmp_path / "a.png", np.dstack([GREY, 65535 + 0 * DEEP]))
    np.testing.assert_array_equal(read_grey(tmp_path / "a.png"), GREY / 65535)


def test_strips_leave_no_seams(tmp_path, monkeypatch):
    pixels = np.random.default_rng(0).integers(256, size=(40, 30, 4), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    opacity = pixels[..., 3:] / 255
    expected = images.resized(opacity * pixels[..., :3] / 255 + 1 - opacity, (7, 9))
    monkeypatch.setattr(images, "_STRIP_PIXELS", 100)
    found = read_image(tmp_path / "a.png", True, (7, 9)).levels
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_pgm_that_was_copied_as_text_is_refused(tmp_path):
    content = b"P5\n2 2\n255\n\n\x01\n\x02"
    (file := tmp_path / "a.pgm").write_bytes(content)
    assert (255 * read_grey(file)).round().tolist() == [[10, 1], [10, 2]]
    file.write_bytes(content.replace(b"\n", b"\r\n"))
    with pytest.raises(ValueError, match="copied as text"):
        read_grey(file)
