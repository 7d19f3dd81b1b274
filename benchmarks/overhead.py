"""What askless itself costs, on six trivial checks."""

import random
import statistics
from time import process_time

from common import print_table

import askless

ITEMS = 1_000_000
REPEATS = 7
PASS_RATES = [0.95, 0.9, 0.8, 0.7, 0.5, 0.3]  # written in the worst order


def trivial(column, rate):
    return eval(f"lambda item: item[{column}] < {rate}")  # constants, as a person would type them


FUNCTIONS = [trivial(column, rate) for column, rate in enumerate(PASS_RATES)]
BEST = FUNCTIONS[::-1]


def fresh_rule():
    checks = (askless.check(function, name=f"c{i}") for i, function in enumerate(FUNCTIONS))
    return askless.Rule(askless.all_of(checks))


def rule_call(items):
    rule = fresh_rule()
    return [rule(item) for item in items]


def rule_map(items):
    return list(fresh_rule().map(items))


def python_all(items):
    checks = BEST
    return [all(f(item) for f in checks) for item in items]


def python_chain(items):
    a, b, c, d, e, f = BEST
    return [a(x) and b(x) and c(x) and d(x) and e(x) and f(x) for x in items]


def compare(ours, theirs, items):
    """Median nanoseconds an item for each, and the median ratio, from alternating runs."""
    times = {ours: [], theirs: []}
    for _ in range(REPEATS):
        answers = []
        for contender, taken in times.items():
            start = process_time()
            answers.append(contender(items))
            taken.append((process_time() - start) / len(items) * 1e9)
        assert answers[0] == answers[1]
    ratio = statistics.median(a / b for a, b in zip(*times.values(), strict=True))
    return [*(f"{statistics.median(taken):.0f} ns" for taken in times.values()), f"{ratio:.2f}×"]


def main():
    generator = random.Random(0)
    items = [tuple(generator.random() for _ in FUNCTIONS) for _ in range(10_000)]
    items *= ITEMS // len(items)
    print_table(
        ["askless, from a cold start", "Against, in the best order", "Ours", "Theirs", "Ratio"],
        [
            ["`rule(x)`", "`all(f(x) for f in checks)`", *compare(rule_call, python_all, items)],
            ["`rule.map`", "an `and` chain", *compare(rule_map, python_chain, items)],
        ],
    )


if __name__ == "__main__":
    main()
