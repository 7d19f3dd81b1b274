from itertools import permutations

import numpy as np
import pytest

import askless
from askless.files.offline.traces import read_trace
from askless.logic.outcomes import FALSE, TRUE
from askless.offline.replay import replay
from askless.planning.inputs.trace import Trace
from askless.planning.plans import Order
from askless.strategies.strategy import Strategy


class MoveToFront(Strategy):
    """Asks first whichever check settled the last item."""

    name, patience = "move-to-front", 1

    def __init__(self, checks=0):
        super().__init__(Order(tuple(range(checks))))

    def start(self, formula, costs, seed):
        return MoveToFront(len(formula.checks))

    def observe(self, counts, costs):
        [pattern] = counts
        self.plan = Order(tuple(sorted(self.order, key=lambda check: pattern.of(check) != TRUE)))
        return False


def mean_cost(trace, strategy):
    return replay(trace, strategy=strategy, seed=0).report().spent / len(trace.table)


def best_fixed_cost(trace):
    rows, counts = np.unique(trace.table == TRUE, axis=0, return_counts=True)
    orders = np.array(list(permutations(range(rows.shape[1]))))
    return (counts @ (rows[:, orders].argmax(axis=2) + 1)).min() / counts.sum()


@pytest.mark.parametrize("checks", [5, 6])
@pytest.mark.parametrize(
    "strategy", ["written", "cheapest", "adaptive", "greedy-learning", "naive-learning"]
)
def test_every_strategy_pays_a_quarter_of_n_times_the_best_order(strategy, checks):
    trace = askless.adversary(strategy, checks=checks, items=400, seed=0)
    paid = mean_cost(trace, strategy)
    assert set((trace.table == TRUE).sum(axis=1)) == {checks // 2}
    # While it samples, naive-learning asks every check.
    assert paid == (checks if strategy == "naive-learning" else checks - checks // 2 + 1)
    assert paid >= checks / 4 * best_fixed_cost(trace)
    assert best_fixed_cost(trace) <= (checks + 1) / (checks // 2 + 1)  # a random order's cost


def test_move_to_front_pays_five_times_the_best_order_of_eight_checks():
    trace = askless.adversary(MoveToFront(), checks=8, items=80)
    assert mean_cost(trace, MoveToFront()) / best_fixed_cost(trace) == 5


def test_making_only_the_last_check_true_misses_the_bound():
    rule = askless.adversary("written", checks=8, items=1).rule
    trace = Trace(rule, np.where(np.eye(8)[::-1], TRUE, FALSE).astype(np.uint8))
    assert mean_cost(trace, MoveToFront()) / best_fixed_cost(trace) == pytest.approx(8 / 4.5)


def test_the_trace_is_written_as_a_folder_that_replays(tmp_path):
    askless.adversary("adaptive", items=200, seed=0, folder=tmp_path / "worst")
    assert mean_cost(read_trace(tmp_path / "worst"), "adaptive") == 5


@pytest.mark.parametrize("options", [{"checks": 1}, {"items": 0}, {"items": 1.5}, {"seed": -1}])
def test_bad_sizes_are_refused(options):
    with pytest.raises(askless.InputError, match=f"{next(iter(options))} must be a whole number"):
        askless.adversary("written", **options)
