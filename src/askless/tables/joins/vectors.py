"""Turns the values that a join compares into unit vectors, whose products are similarities."""

import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np

from askless.errors import InputError
from askless.runtime.fields import is_null
from askless.stand_ins.hashing import UNSPACED

Matrix = Any
"""Sparse for text, and dense for embeddings."""

_SLOTS = 1 << 20
_MOST_READ, _MOST_SPELLED = 4000, 300  # characters
_CHUNK = 4096
_WORD = re.compile(rf"[^\W_{UNSPACED}]+|(?=([{UNSPACED}]{{2}}))")
_MARKS = re.compile(r"[\u0300-\u036f]")
_GAPS = re.compile(r"[\W_]+")
_CODE = re.compile(r"(?<!\S)\S*\d\S*")


def views_of(values: Sequence[Any], name: str) -> list[Matrix]:
    """Text is seen by its spelling, its words, and its codes, such as a model's number."""
    if any(_is_vector(each) for each in values):
        return [_embeddings(values, name)]
    texts = [*map(_plain, values)]
    if not any(texts):
        raise InputError(f"{name} is empty for every row, so there is nothing to compare.")
    spellings = [f" {_GAPS.sub(' ', text[:_MOST_SPELLED])} " for text in texts]
    codes = [
        " ".join(_GAPS.sub("", code) for code in _CODE.findall(e[:_MOST_SPELLED])) for e in texts
    ]
    codes = [f" {each} " for each in codes]
    return [_weighted(_runs(spellings, 3)), _weighted(_words(texts)), _weighted(_runs(codes, 4))]


def _is_vector(value: Any) -> bool:
    is_sequence = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return is_sequence and len(value) > 0 and all(isinstance(each, Real) for each in value[:8])


def _embeddings(values: Sequence[Any], name: str) -> Matrix:
    sizes = {len(each) for each in values if _is_vector(each)}
    if len(sizes) > 1:
        raise InputError(f"{name} has vectors of lengths {sorted(sizes)}. Use one embedding.")
    if any(isinstance(each, str) and each for each in values):
        raise InputError(f"{name} has vectors for some rows and text for others. Use one kind.")
    matrix = np.zeros((len(values), *sizes), np.float32)
    for row, value in zip(matrix, values, strict=True):
        if _is_vector(value):
            row[:] = np.nan_to_num(value)
            row /= np.linalg.norm(row) or 1
    return matrix


def _plain(value: Any) -> str:
    """Without case or accents."""
    if is_null(value):
        return ""
    text = unicodedata.normalize("NFKD", str(value)[:_MOST_READ].casefold())
    return unicodedata.normalize("NFC", _MARKS.sub("", text)).strip()


def _runs(texts: Sequence[str], length: int) -> Iterator[Matrix]:
    for start in range(0, len(texts), _CHUNK):
        chunk = texts[start : start + _CHUNK]
        joined = ("".join(chunk) + " " * length).encode("utf-32-le", "replace")
        letters = np.frombuffer(joined, np.uint32)
        rows = np.arange(len(chunk) + 1).repeat([*map(len, chunk), length])
        hashes = np.zeros(size := len(letters) - length, np.uint32)
        for offset in range(length):
            hashes = (hashes ^ letters[offset : offset + size]) * np.uint32(0x9E3779B1)
        is_inside = rows[:size] == rows[length - 1 : -1]
        yield _counts(rows[:size][is_inside], hashes[is_inside] >> 12, len(chunk))


def _words(texts: Sequence[str]) -> Iterator[Matrix]:
    for start in range(0, len(texts), _CHUNK):
        chunk = [
            [zlib.crc32((each[0] or each[1]).encode()) % _SLOTS for each in _WORD.finditer(text)]
            for text in texts[start : start + _CHUNK]
        ]
        rows = np.arange(len(chunk)).repeat([*map(len, chunk)])
        yield _counts(rows, np.array([slot for each in chunk for slot in each], int), len(chunk))


def _counts(rows: Any, slots: Any, size: int) -> Matrix:
    from scipy.sparse import csr_array

    places = rows.astype(np.int32), slots.astype(np.int32)
    return csr_array((np.ones(len(rows), np.float32), places), (size, _SLOTS))


def _weighted(chunks: Iterator[Matrix]) -> Matrix:
    from scipy.sparse import vstack
    from sklearn.feature_extraction.text import TfidfTransformer

    counts = vstack([*chunks], "csr")
    return TfidfTransformer(sublinear_tf=True).fit(counts).transform(counts, copy=False)
