"""Labelled streams on which the bandit methods have known behaviour."""

from typing import Any

import numpy as np
from scipy import sparse

from askless.learn.routing.policy import Floats, Ints

_TOPICS, _KEYWORDS, _WORDS = 9, 120, 400
_DROPPED, _STRAY = 5, 20


def synsep(rows: int, noise: float = 0.0, seed: int = 0) -> tuple[Any, Ints]:
    """Sparse documents on nine topics, after Kakade, Shalev-Shwartz and Tewari (2008).

    A topic has 20 to 40 of the first 120 words. A document drops five of them, and adds 20 of the
    other 280. Their SynNonSep is `noise=0.05`: that share of labels names another topic.
    """
    rng = np.random.default_rng(seed)
    topics = [rng.choice(_KEYWORDS, rng.integers(20, 41), replace=False) for _ in range(_TOPICS)]
    labels = rng.integers(_TOPICS, size=rows)
    bits = np.zeros((rows, _WORDS), np.bool_)
    for topic, keywords in enumerate(topics):
        documents = np.flatnonzero(labels == topic)[:, None]
        common = np.arange(_KEYWORDS, _WORDS)
        for words, count in (keywords, len(keywords) - _DROPPED), (common, _STRAY):
            shuffled = rng.permuted(np.tile(words.astype(np.int16), (len(documents), 1)), axis=1)
            bits[documents, shuffled[:, :count]] = True
    shifts = rng.integers(1, _TOPICS, rows) * (rng.random(rows) < noise)
    return sparse.csr_array(bits).astype(np.float64), (labels + shifts) % _TOPICS


def separable(rows: int, weights: Floats, margin: float, seed: int = 0) -> tuple[Floats, Ints]:
    """Unit vectors on which the best row of `weights`, at norm 1 in all, leads by `margin`."""
    rng, weights = np.random.default_rng(seed), weights / np.linalg.norm(weights)
    kept = np.empty((0, weights.shape[1]))
    while len(kept) < rows:
        drawn = rng.normal(size=(max(rows, 10_000), weights.shape[1]))
        drawn /= np.linalg.norm(drawn, axis=1, keepdims=True)
        scores = np.sort(drawn @ weights.T)
        clear = scores[:, -1] - scores[:, -2] >= margin
        if not clear.any():
            raise ValueError(f"Hardly any row has a margin of {margin}. Lower it.")
        kept = np.vstack([kept, drawn[clear]])
    return kept[:rows], (kept[:rows] @ weights.T).argmax(axis=1)
