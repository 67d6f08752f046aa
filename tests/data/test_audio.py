"""Audio files in every form, at mixed rates, and of any length."""

import struct
import tracemalloc

import numpy as np
import pytest
import soundfile
from reading import read

from sdlrepro.data import audio
from sdlrepro.data.conforming import conform
from sdlrepro.data.files import read_single
from sdlrepro.data.frames import collect
from sdlrepro.data.options import Keys
from sdlrepro.data.own import load_path


def tone(rate, hertz=440, seconds=0.25):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def values(path):
    return read_single(path, Keys()).samples[0, :, 0]


def source(root, sound_of, **keys):
    """Files a/0.wav, b/1.wav … of the values and the rate that `sound_of` gives for each number."""
    for n in range(8):
        (folder := root / "ab"[n % 2]).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{n}.wav", *sound_of(n), "FLOAT")
    return load_path(root, 0.25, 0, **keys)


def in_order(data):
    return data.samples.padded()[np.argsort([name[2] for name in data.inputs])]


@pytest.mark.parametrize(
    ("name", "form", "error"),
    [
        ("a.wav", {"subtype": "PCM_24"}, 1e-6),
        ("a.WAV", {"subtype": "ULAW"}, 0.02),
        ("a.wav", {"format": "RF64"}, 1e-4),
        ("a.flac", {}, 1e-4),
        ("a.aiff", {}, 1e-4),
        ("a.ogg", {}, 0.05),
        ("a.opus", {"format": "OGG", "subtype": "OPUS"}, 0.05),
        ("a.mp3", {}, 0.05),
    ],
)
def test_each_format_gives_its_values_and_its_rate(tmp_path, monkeypatch, name, form, error):
    monkeypatch.setattr(audio, "_BLOCK_STEPS", 1000)  # seams between blocks must not show
    soundfile.write(tmp_path / name, x := tone(16000, seconds=1), 16000, **form)
    sound = read_single(tmp_path / name, Keys())
    assert sound.rate.value == 16000 and sound.samples.shape == (1, 16000, 1)
    np.testing.assert_allclose(sound.samples[0, 800:-800, 0], x[800:-800], atol=error)


@pytest.mark.parametrize(
    "sizes",
    [(2**32 - 1, 2**32 - 1), (0x7FFFF024, 0x7FFFF000), (0, 0), (36, 0), (2**32 - 1, 0), (136, 100)],
    ids=["ffmpeg", "sox", "zeros", "an empty file's", "half known", "the first block's"],
)
def test_a_wav_from_a_pipe_is_read_to_its_end(tmp_path, sizes):
    soundfile.write(path := tmp_path / "a.wav", tone(8000), 8000)
    expected, data = values(path), bytearray(path.read_bytes())
    data[4:8], data[40:44] = (struct.pack("<I", size) for size in sizes)
    path.write_bytes(data)
    np.testing.assert_array_equal(values(path), expected)


def test_a_flac_from_a_pipe_is_read_to_its_end(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", tone(8000), 8000)
    expected, data = values(path), bytearray(path.read_bytes())
    data[22:42] = bytes(20)  # the count of steps, and their checksum
    path.write_bytes(data)
    np.testing.assert_array_equal(values(path), expected)


@pytest.mark.parametrize("is_chunk", [True, False])
def test_a_tag_after_a_wav_is_no_sound(tmp_path, is_chunk):
    soundfile.write(path := tmp_path / "a.wav", tone(8000), 8000)
    data = bytearray(path.read_bytes() + (b"note\4\0\0\0text" if is_chunk else b"TAG" + bytes(125)))
    if is_chunk:
        data[4:8] = struct.pack("<I", len(data) - 8)
    path.write_bytes(data)
    assert len(values(path)) == 2000


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("a.wav", lambda data: data[:1044], "cut off after 1,000 of its 48,000 bytes"),
        ("a.wav", lambda data: data[:40] + bytes(4), "holds no sound"),
        ("a.flac", lambda data: data[: len(data) // 2], ""),
        ("a.ogg", lambda _: b"<html>", "Format not recognised"),
        ("a.ogg", lambda data: data + data.replace(data[14:18], b"next"), "several streams"),
        ("a.mp3", lambda data: 3 * data, "lacks the true length"),
    ],
)
def test_a_file_is_never_read_in_part(tmp_path, name, spoil, cause):
    soundfile.write(path := tmp_path / name, tone(8000, seconds=3), 8000)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ValueError, match=f"{name}: cannot be read as audio: .*{cause}"):
        values(path)


def test_mixed_rates_are_trained_at_the_lowest_and_none_shows(tmp_path, caplog):
    def sound_of(n):
        """The second tone is one that a resampler would weaken, and the third would alias."""
        rate = [8000, 44100][n % 2]
        return tone(rate, 400 + 40 * n) + tone(rate, 3900) + n % 2 * tone(rate, 7000), rate

    data = source(tmp_path, sound_of)
    assert "(4 at 8000 Hz, 4 at 44100 Hz). All are resampled to the lowest, 8000 Hz" in caplog.text
    assert data.schema.rate.value == data.train.rate.value == 8000
    X, expected = in_order(data), np.array([tone(8000, 400 + 40 * n) for n in range(8)])
    np.testing.assert_allclose(X[:, 200:-200, 0], expected[:, 200:-200], atol=1e-3)
    # New files and arrays are treated alike.
    np.testing.assert_array_equal(read(tmp_path / "a", data.schema), X[::2, :, 0])
    array = conform(collect([sound_of(0)[0]], Keys(), data.schema), data.schema, Keys())
    np.testing.assert_allclose(array.samples, X[:1], atol=1e-5)


def test_a_given_test_set_may_have_the_lowest_rate(tmp_path):
    source(tmp_path / "test", lambda n: (tone(4000, 100 + n), 4000))
    source(tmp_path / "train", lambda n: (tone(8000, 200 + n), 8000))
    assert load_path(tmp_path, 0.25, 0).schema.shape == (1000, 1)


def test_new_audio_is_resampled_unless_its_rate_is_too_low(tmp_path):
    data = source(tmp_path / "own", lambda n: (tone(16000, 400 + n), 16000), rate=8000)
    assert data.schema.shape == (2000, 1) and not data.schema.is_low_passed
    soundfile.write(new := tmp_path / "new.flac", tone(22050), 22050)
    np.testing.assert_allclose(read(new, data.schema)[0, 99:-99], tone(8000)[99:-99], atol=1e-3)
    soundfile.write(new, tone(6000), 6000)
    with pytest.raises(ValueError, match=r"new\.flac .* 6000 Hz, which is too low .* 8000 Hz"):
        read(new, data.schema)


def test_mono_beside_stereo_needs_channels(tmp_path):
    def sound_of(n):
        x = tone(8000, 400 + n)
        return np.c_[x, x / 2] if n < 3 else x, 8000

    with pytest.raises(ValueError, match=r"0\.wav has 2 channels, but .* has 1.*`channels: mono`"):
        source(tmp_path, sound_of)
    first, mixed = (source(tmp_path, sound_of, channels=key) for key in (1, "mono"))
    np.testing.assert_allclose(in_order(first)[0, :, 0], tone(8000, 400), atol=1e-6)
    np.testing.assert_allclose(in_order(mixed)[:3], 0.75 * in_order(first)[:3], atol=1e-6)
    np.testing.assert_array_equal(in_order(mixed)[3:], in_order(first)[3:])
    np.testing.assert_array_equal(read(tmp_path / "a", mixed.schema), in_order(mixed)[::2, :, 0])

    mono = source(tmp_path / "mono", lambda n: sound_of(n + 3)).schema
    with pytest.raises(ValueError, match=r"0\.wav has 2 channels.*`channels: mono`"):
        read(tmp_path / "a/0.wav", mono)
    np.testing.assert_array_equal(
        read(tmp_path / "a/0.wav", mono, channels="mono"), in_order(mixed)[:1, :, 0]
    )


def test_channels_are_picked_once(tmp_path):
    data = source(
        tmp_path, lambda n: (np.c_[tone(800, 40 + n), np.zeros(200)], 800), channels=[2, 1]
    )
    assert not in_order(data)[..., 0].any() and in_order(data)[..., 1].any()


def test_long_audio_is_never_whole_in_memory(tmp_path, monkeypatch):
    schema = source(tmp_path, lambda n: (tone(8000, 400 + n), 8000), channels="mono").schema
    x = tone(16000, seconds=120)
    soundfile.write(tmp_path / "long.wav", np.c_[x, x], 16000)
    monkeypatch.setattr(audio, "_IN_MEMORY_BYTES", 2**16)
    tracemalloc.start()
    [steps] = read_single(tmp_path / "long.wav", Keys().over(schema.keys), schema).samples
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert steps.shape == (960_000, 1) and peak < steps.nbytes / 2
    np.testing.assert_allclose(steps[99:-99, 0], x[::2][99:-99], atol=1e-3)
