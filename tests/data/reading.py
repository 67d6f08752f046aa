"""Samples as flat rows, in which short series are padded with NaN."""

from sdlrepro.data.conforming import conform
from sdlrepro.data.files import new_files, read_new
from sdlrepro.data.options import Keys


def flat(samples):
    return samples.padded().reshape(len(samples), -1)


def read(path, schema, **stated):
    """What `sdlrepro predict` makes of a file or folder."""
    keys = Keys(**stated).over(schema.keys)
    parts = [part for file in new_files([path], schema) for part in read_new(file, keys, schema)]
    return flat(conform(parts, schema, keys))
