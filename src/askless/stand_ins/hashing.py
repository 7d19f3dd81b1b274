"""Hashes names, categories and texts to a model's slots, in the same way in every process."""

import re
import unicodedata
import zlib

import numpy as np
from numpy.typing import NDArray

_BITS = 18
SLOTS = 1 << _BITS

Slots = NDArray[np.intp]

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Chinese characters
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|\S")
_MULTIPLIER = 0x9E3779B97F4A7C15
_RUNS = np.array([[(1 << 8 * length) - 1] for length in (3, 4, 5)], np.uint64)
_32, _SHIFT = np.array(32, np.uint64), np.array(64 - _BITS, np.uint64)
_SPARE = np.zeros(1, np.uint64)


def name_hash(name: str) -> int:
    """Python's own `hash` differs between processes."""
    return zlib.crc32(name.encode(errors="surrogatepass"))


def slot(name: object, value: object) -> int:
    return name_hash(f"{name}={value}") % SLOTS


def text_slots(key: int, text: str) -> Slots:
    """The distinct slots of a text's words, word pairs, and runs of three to five characters."""
    text = unicodedata.normalize("NFKC", text).casefold()
    spaced = " ".join(_WORD.findall(text)).encode(errors="surrogatepass")
    words = np.array([key, *map(zlib.crc32, spaced.split())], np.uint64)
    # With one byte for each character, a run of them is a masked 8-byte window.
    low_bytes = f" {text}        ".encode("utf-16-le", "surrogatepass")[::2]
    windows = np.ndarray(len(text), "<u8", low_bytes, 0, (1,))
    pairs = words[:-1] << _32 | words[1:]
    hashes = np.concatenate([_SPARE, words, pairs, (windows & _RUNS).ravel()])
    hashes *= np.array(_MULTIPLIER + 2 * key, np.uint64)
    hashes >>= _SHIFT
    slots = hashes.view(np.intp)
    slots[0] = -1  # It sorts first, so that every real slot has one before it to differ from.
    slots.sort()
    real = slots[1:]
    distinct: Slots = real[real != slots[:-1]]
    return distinct
