"""How the files that are read end. formats.py gives each kind its readers."""

IMAGES = tuple(
    ".avif .bmp .gif .jfif .jp2 .jpeg .jpg .pbm .pgm .png .pnm .ppm .tga .tif .tiff .webp".split()  # noqa: SIM905
)
WAV, TS, NPY, NPZ, MAT = (".wav",), (".ts",), (".npy",), (".npz",), (".mat",)
TABLES = (".csv", ".tsv")
TEXT = (".txt", ".dat")  # tables too, but in a folder they are more often notes

RECORDINGS = WAV + NPY + TABLES
COLLECTIONS = (
    TS + TABLES + TEXT + NPZ + MAT
)  # where a set comes in several forms, the first is read
ALL = IMAGES + RECORDINGS + COLLECTIONS
