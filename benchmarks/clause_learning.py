"""ClauseLearner on simulated streams: does it find the clause, and what does it pay after that?

Each run draws 20 checks, with probabilities from 0.05 to 0.4, and a target of 3 of them.
"""

import argparse
from collections import deque
from dataclasses import dataclass
from itertools import permutations
from operator import itemgetter

import numpy as np
from common import print_table

import askless
from askless.learn import ClauseLearner

CHECKS, TARGET, ITEMS = 20, 3, 6_000


@dataclass(frozen=True)
class Setting:
    name: str
    method: str = "robust"
    noise: float = 0.05
    dearest: float = 10
    correlated: bool = False
    rarity: float = 1
    delay: int = 0


SETTINGS = [
    Setting("5% noise"),
    Setting("No noise", noise=0),
    Setting("10% noise", noise=0.1),
    Setting("20% noise, over the default ceiling", noise=0.2),
    Setting("5% noise, correlated", correlated=True),
    Setting("5% noise, answers 200 items late", delay=200),
    Setting("5% noise, costs 1 to 10,000", dearest=10_000),
    Setting("5% noise, checks 10× rarer", rarity=10),
    Setting("ONLINE, no noise", method="online", noise=0),
    Setting("ONLINE, 1% noise", method="online", noise=0.01),
]


def draw_items(rng, probabilities, correlated):
    chance = rng.random((ITEMS, CHECKS))
    if correlated:  # Half of the time a check follows one draw that all share.
        chance = np.where(rng.random(chance.shape) < 0.5, rng.random((ITEMS, 1)), chance)
    return chance < probabilities


def best_order_costs(items, costs, target):
    """What each item costs under the target's best order in hindsight."""

    def paid(order):
        reached = np.cumprod(np.c_[np.ones(ITEMS), ~items[:, order[:-1]]], axis=1)
        return reached @ costs[order]

    return min((paid(list(order)) for order in permutations(target)), key=np.sum)


def run(setting, seed):
    """The item from which the clause stayed right (or NaN), two cost ratios, and the mistakes."""
    rng = np.random.default_rng(seed)
    probabilities = rng.uniform(0.05, 0.4, CHECKS) / setting.rarity
    costs = setting.dearest ** rng.random(CHECKS)
    target = rng.choice(CHECKS, TARGET, replace=False)
    items = draw_items(rng, probabilities, setting.correlated)
    truth = items[:, target].any(axis=1)
    answers = truth ^ (rng.random(ITEMS) < setting.noise)

    checks = [askless.check(itemgetter(i), name=str(i), cost=c) for i, c in enumerate(costs)]
    known = {"probabilities": probabilities, "rate": 1 - np.prod(1 - probabilities[target])}
    options = known if setting.method == "online" else {}
    learner = ClauseLearner(checks, method=setting.method, seed=seed, **options)
    waiting, paid, mistakes, since = deque(), [], 0, 0
    for at, item in enumerate(items.tolist()):
        prediction = learner.predict(item)
        paid.append(prediction.cost)
        mistakes += bool(prediction) != truth[at]
        waiting.append((prediction, answers[at]))
        if len(waiting) > setting.delay:
            learner.learn(*waiting.popleft())
        if at % 100 == 99 and {int(c.name) for c in learner.rule().checks} != set(target):
            since = at + 101
    best = best_order_costs(items, costs, target)
    if since >= ITEMS:
        return np.nan, np.nan, sum(paid) / best.sum(), mistakes
    return since, sum(paid[since:]) / best[since:].sum(), sum(paid) / best.sum(), mistakes


def summarise(setting, runs):
    since, after, overall, mistakes = np.array([run(setting, seed) for seed in range(runs)]).T
    found = ~np.isnan(since)
    recovery = ["–"] * 3
    if found.any():
        recovery = [
            f"{np.median(since[found]):,.0f}",
            f"{after[found].mean():.3f}×",
            f"{after[found].max():.2f}×",
        ]
    whole_run = f"{np.median(overall):.2f}×", f"{mistakes.mean():,.0f}"
    return setting.name, f"{found.sum()}/{runs}", *recovery, *whole_run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=10, help="the first setting gets ten times this"
    )
    runs = parser.parse_args().runs
    print_table(
        [
            "Stream",
            "Recovered",
            "Median items to recover",
            "Mean cost after, to the optimum",
            "Worst",
            "Median cost of the whole run",
            "Mean mistakes against the target",
        ],
        (summarise(each, 10 * runs if each is SETTINGS[0] else runs) for each in SETTINGS),
    )


if __name__ == "__main__":
    main()
