"""MinHash sketches of a text's three-word runs. Two texts' sketches agree as much as their runs do."""

from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Sketches = NDArray[np.uint16]  # one, or a row for each text; a bin that no run fell into is 0

BINS = 128
_BAND = 6  # bins to a key: texts that share 85% meet in some key 99.99% of the time, those with 30% 1.5%
_BANDS = BINS // _BAND
_EMPTY = np.uint64(2**64 - 1)
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it loses nothing
_WEIGHTS = np.cumprod(np.full(_BANDS * _BAND, _MIXER)).reshape(_BANDS, _BAND)


def sketch_of(text: str) -> Sketches:
    """One-permutation MinHash: the first bits of a run's hash choose a bin, which keeps its smallest."""
    words = text.lower().encode().split()
    if len(words) * 20 < len(text):  # a script without spaces
        words = list(map(str.encode, text))
    hashes = np.fromiter(map(crc32, words), np.uint64, len(words))
    runs = ((hashes[:-2] * _MIXER + hashes[1:-1]) * _MIXER + hashes[2:]) * _MIXER
    smallest = np.full(BINS, _EMPTY)
    np.minimum.at(smallest, runs >> 57, runs)
    return np.where(smallest == _EMPTY, 0, smallest % 0xFFFF + 1).astype("<u2")


def unpacked(sketches: bytes) -> Sketches:
    return np.frombuffer(sketches, "<u2").reshape(-1, BINS)


def keys_of(sketches: Sketches) -> NDArray[np.int64]:
    """Return a key for each band of bins, or 0 for an empty band. Texts that are alike have a key in common."""
    bands = sketches[..., : _BANDS * _BAND].reshape(*sketches.shape[:-1], _BANDS, _BAND)
    return np.asarray(np.einsum("...ij,ij->...i", bands, _WEIGHTS).view(np.int64))


def resemblances(sketch: Sketches, others: Sketches) -> NDArray[np.float64]:
    """Return the share of its runs that a text has in common with each of the others."""
    return np.asarray(1 - (others != sketch).sum(axis=1) / ((others | sketch) > 0).sum(axis=1))
