"""How alike two rows are, and which are nearest to a row, without ever holding all pairs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import Integers
from askless.tables.joins.vectors import Matrix
from askless.tables.table import Singles

_WORK = 4e8  # entries of the index that one search of all the rows may read
_LEAST_WORK = 2000  # for a row
_CELLS = 4_000_000  # scores that are held at once
_SHORTLIST = 3  # times the neighbours that are wanted, whose rough scores are then made exact
_PAIRS = 8192
_FLOPS = 2e12  # for one search among embeddings, beyond which it reads their main directions
_FEWEST_DIRECTIONS = 64


class Neighbours(NamedTuple):
    """Rows of both lists have one numbering. Each row's neighbours are nearest first."""

    rows: Integers
    others: Integers
    ranks: Integers


class Similarity:
    def __init__(self, views: Sequence[Matrix]) -> None:
        self._views = views

    def between(self, rows: Integers, others: Integers) -> Singles:
        """For each pair, by each view."""
        found = np.empty((len(rows), len(self._views)), np.float32)
        for start in range(0, len(rows), _PAIRS):
            part = slice(start, start + _PAIRS)
            for column, view in enumerate(self._views):
                a, b = view[rows[part]], view[others[part]]
                products = a * b if isinstance(view, np.ndarray) else a.multiply(b)
                found[part, column] = np.ravel(products.sum(axis=1))
        return found

    def nearest(self, rows: Integers, among: range, widths: Integers) -> Neighbours:
        """Up to `widths` for each of some rows, by the mean of the views."""
        from scipy.sparse import hstack

        searches = [_dense_scores(v, rows, among) for v in self._views if isinstance(v, np.ndarray)]
        if texts := [view for view in self._views if not isinstance(view, np.ndarray)]:
            index = hstack([view[among.start : among.stop] for view in texts], "csr").T.tocsr()
            searches.append(_sparse_scores(texts, rows, index))
        keys = [np.empty(0, int)]
        for search in searches:
            for row, width, (others, scores) in zip(rows, widths, search, strict=True):
                if (most := _SHORTLIST * width + 1) < len(scores):
                    others = others[scores.argpartition(-most)[-most:]]
                keys.append(int(row) * among.stop + among.start + others.astype(int))
        own, others = np.divmod(np.unique(np.concatenate(keys)), among.stop)
        own, others = own[own != others], others[own != others]
        order = np.lexsort((others, -self.between(own, others).mean(axis=1), own))
        own, others = own[order], others[order]
        ranks = np.arange(len(own)) - own.searchsorted(own)
        is_near = ranks < widths[rows.searchsorted(own)]
        return Neighbours(own[is_near], others[is_near], ranks[is_near])


def _sparse_scores(
    views: Sequence[Matrix], rows: Integers, index: Matrix
) -> Iterator[tuple[Integers, Singles]]:
    """In long lists a row is looked up by its rarest terms, which are most of its weight."""
    from scipy.sparse import hstack

    holders, work = np.diff(index.indptr), max(_WORK / index.shape[1], _LEAST_WORK)
    step = max(int(_CELLS / min(work, index.shape[1])), 1)
    for start in range(0, len(rows), step):
        queries = hstack([view[rows[start : start + step]] for view in views], "csr")
        owners = np.arange(queries.shape[0]).repeat(np.diff(queries.indptr))
        order = np.lexsort((costs := holders[queries.indices], owners))
        before = np.append(0, costs[order].cumsum())
        queries.data[order[before[:-1] - before[queries.indptr[owners]] > work]] = 0
        queries.eliminate_zeros()
        scores = queries @ index
        for first, last in zip(scores.indptr, scores.indptr[1:], strict=False):
            yield scores.indices[first:last], scores.data[first:last]


def _dense_scores(view: Matrix, rows: Integers, among: range) -> Iterator[tuple[Integers, Singles]]:
    most = max(int(_FLOPS / 2 / len(rows) / len(among)), _FEWEST_DIRECTIONS)
    if most < view.shape[1]:
        sample = view[:: len(view) // 5000 + 1]
        view = view @ np.linalg.eigh(sample.T @ sample)[1][:, -most:]
    others, step = np.arange(len(among)), max(_CELLS // len(among), 1)
    for start in range(0, len(rows), step):
        for scores in view[rows[start : start + step]] @ view[among.start : among.stop].T:
            yield others, scores
