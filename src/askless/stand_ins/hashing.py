"""Hashes names, categories and texts to a model's slots, in the same way in every process."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BITS = 18
SLOTS = 1 << _BITS


Slots = NDArray[np.integer]
Hashes = NDArray[np.uint64]

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Chinese characters
_WORD = re.compile(rf"[^\W{UNSPACED}]+|\S")
_NOT_MARKS = bytes(byte for byte in range(256) if byte > 127 or re.match(r"[\w ]", chr(byte)))
_BETWEEN = b"\xff"  # UTF-8 never has it.
_MULTIPLIER = 0x9E3779B97F4A7C15
_RUNS = np.array([[(1 << 8 * length) - 1] for length in (3, 4, 5)], np.uint64)
_32, _SHIFT = np.array(32, np.uint64), np.array(64 - _BITS, np.uint64)
_OPENING = 1000  # characters. In a longer text, runs would drown the words
_GAP = "    "
_FIRST = np.ones(1, bool)


def name_hash(name: str) -> int:
    """Python's own `hash` differs between processes."""
    return zlib.crc32(name.encode(errors="surrogatepass"))


def slot(name: object, value: object) -> int:
    return name_hash(f"{name}={value}") % SLOTS


def text_slots(key: int, texts: Sequence[str], words: Slots | None = None) -> tuple[Slots, Slots]:
    """The distinct slots of each text in turn, and how many each has.

    They are those of its words and word pairs, and of the runs of three to five characters in its
    opening. The slots of words and pairs are also counted in `words`.
    """
    texts = [unicodedata.normalize("NFKC", text).casefold() for text in texts]
    multiplier = np.array(_MULTIPLIER + 2 * key, np.uint64)
    # The narrower sorts faster.
    kind: Any = np.uint32 if len(texts) * SLOTS <= 1 << 32 else np.uint64
    rows = np.arange(len(texts), dtype=kind) << _BITS
    parts = []
    for hashes, counts in (_words_and_pairs(key, texts), _runs(texts)):
        hashes *= multiplier
        hashes >>= _SHIFT
        parts.append((hashes.astype(kind) | rows.repeat(counts)).ravel())
    if words is not None:
        np.add.at(words, parts[0] & SLOTS - 1, 1)
    keys = np.concatenate(parts)
    keys.sort()
    keys = keys[np.concatenate([_FIRST, keys[1:] != keys[:-1]])]
    starts = np.append(keys.searchsorted(rows), len(keys))
    return (keys & SLOTS - 1).astype(np.int32), starts[1:] - starts[:-1]


def split_words(texts: Sequence[str]) -> list[list[bytes]]:
    """Each text's, encoded. In ASCII, spaces around each mark find them far faster than `_WORD`."""
    spaced = (text if text.isascii() else " ".join(_WORD.findall(text)) for text in texts)
    data = _BETWEEN.join([text.encode(errors="surrogatepass") for text in spaced])
    for mark in map(chr, set(data.translate(None, _NOT_MARKS))):
        data = data.replace(mark.encode(), b" " if mark.isspace() else f" {mark} ".encode())
    return [*map(bytes.split, data.split(_BETWEEN))]


def _words_and_pairs(key: int, texts: Sequence[str]) -> tuple[Hashes, list[int]]:
    """The feature's key stands before each text as a word of its own."""
    found = split_words(texts)
    counts = [len(words) + 1 for words in found]
    is_key = np.zeros(sum(counts), bool)
    is_key[[0, *accumulate(counts[:-1])]] = True
    hashes = np.full((2, len(is_key)), key, np.uint64)
    words, pairs = hashes
    words[~is_key] = np.fromiter(map(zlib.crc32, chain.from_iterable(found)), np.uint64)
    np.copyto(pairs[1:], words[:-1] << _32 | words[1:], where=~is_key[1:])
    return hashes, counts


def _runs(texts: Sequence[str]) -> tuple[Hashes, list[int]]:
    """With one byte for each character, a run of them is a masked 8-byte window."""
    openings = [text[:_OPENING] for text in texts]
    counts = list(map(len, openings))
    low_bytes = f" {_GAP.join(openings)}{_GAP * 3}".encode("utf-32-le", "surrogatepass")[::4]
    windows = np.ndarray(len(low_bytes) - 7, "<u8", low_bytes, 0, (1,))
    gaps = np.arange(0, len(_GAP) * len(texts), len(_GAP)).repeat(counts)
    return windows[gaps + np.arange(len(gaps))] & _RUNS, counts
