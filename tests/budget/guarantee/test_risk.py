"""However a run is divided, the shares of the risk sum to at most the whole."""

from itertools import product

import pytest

from askless.budget.guarantee.risk import for_start, for_stream, for_term

RISK = 0.05


@pytest.mark.parametrize(("workers", "terms"), list(product([1, 2, 50], [1, 2, 3])))
def test_starts_of_a_job_with_workers_that_crash(workers, terms):
    """A job's first start has the whole risk, since it cannot know that others will follow."""

    def ledger(risk):
        return terms * for_term(risk, terms)

    def pool(risk):
        return sum(ledger(for_start(risk, start, workers)) for start in range(workers + 40))

    for first, later in product([ledger, pool], repeat=2):
        used = first(RISK) + sum(later(for_start(RISK, start)) for start in range(1, 300))
        assert 0.8 * RISK < used <= RISK


def test_any_number_of_restarts_fit():
    assert sum(for_start(RISK, start, 3) for start in range(100_000)) == pytest.approx(RISK, 1e-5)
    assert sum(for_start(RISK, start, 3) for start in range(100_000)) <= RISK
    assert 7 * for_stream(RISK, 7) == pytest.approx(RISK)
