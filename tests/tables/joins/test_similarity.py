"""The search for neighbours, against brute force."""

import numpy as np
import pytest

from askless.tables.joins import similarity
from askless.tables.joins.vectors import views_of
from tests.api.test_joins import shop

TEXTS = [each["name"] for seed in (0, 1) for each in shop(range(150), seed)]
VECTORS = [*np.random.default_rng(0).normal(size=(300, 8))]


@pytest.mark.parametrize("values", [TEXTS, VECTORS], ids=["texts", "vectors"])
def test_the_nearest_are_those_of_brute_force(values):
    views = views_of(values, "name")
    products = sum(view[:150] @ view[150:].T for view in views)
    scores = products if isinstance(products, np.ndarray) else products.toarray()
    rows, others, ranks = similarity.Similarity(views).nearest(
        np.arange(150), range(150, 300), np.full(150, 3)
    )
    assert scores[rows, others - 150] == pytest.approx(-np.sort(-scores)[rows, ranks], abs=1e-5)
    assert len(rows) == 450


def test_a_search_by_the_rarest_terms_still_finds_the_matches(monkeypatch):
    monkeypatch.setattr(similarity, "_WORK", 1)
    monkeypatch.setattr(similarity, "_LEAST_WORK", 30)
    search = similarity.Similarity(views_of(TEXTS, "name")).nearest
    rows, others, _ = search(np.arange(150), range(150, 300), np.full(150, 2))
    assert (others == rows + 150).sum() >= 145
