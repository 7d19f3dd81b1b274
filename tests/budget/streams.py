"""A cheap check, and a dear one that seldom changes the answer, on streams of several kinds."""

import numpy as np

import askless

DEAR = 100


def cheap_and_dear(**dear_options):
    cheap = askless.check(lambda item: item[0], name="cheap", cost=1)
    dear = askless.check(lambda item: item[1], name="dear", cost=DEAR, **dear_options)
    return cheap & dear


def stream(kind, seed, size, rejected=0.02):
    """Whether the dear check passes each item."""
    random = np.random.default_rng(seed)
    if kind == "shuffled":
        return random.random(size) > rejected
    if kind == "sorted":
        return np.arange(size) < size * (1 - 4 * rejected)
    if kind == "bursty":
        return np.repeat(random.random(size // 100) > 2 * rejected, 100)
    assert kind == "ambush"
    return np.arange(size) < size * 3 // 4


def items_of(dear, seed=0, passing=0.6):
    cheap = np.random.default_rng([seed, 1]).random(len(dear)) < passing
    return list(zip(cheap.tolist(), dear.tolist(), strict=True))


def exceeds(wrong, max_error):
    """Whether some prefix has more than its share of mistakes."""
    return bool(np.any(np.cumsum(wrong) > max_error * np.arange(1, len(wrong) + 1)))
