"""A user's rule and data. The samples were made from these, so do not change them."""

import os
import random
from pathlib import Path

import askless


@askless.resource(cost=1, version=2)
def total(order):
    return order["price"] * order["count"]


@askless.check(cost=1, needs=[total])
def large(order, total):
    return total > 100


@askless.check(cost=2, exact=True)
def abroad(order):
    return order["abroad"]


@askless.check(cost=3, when=abroad, otherwise=False)
def banned(order):
    return order["count"] == 9


@askless.check(cost=50, version="second prompt")
def honest(order):
    return order["price"] != 13


@askless.check(cost=1)
def even(order):
    """Notes each call in a file, and fails on the order that OUTAGE_AT names."""
    if os.environ.get("OUTAGE_AT") == str(order["id"]):
        raise ConnectionError("the service is down")
    with Path("calls.txt").open("a") as calls:
        print(order["id"], file=calls)
    return order["id"] % 2 == 0


ship = honest & ~banned & (large | abroad)
audited = even & honest
BUDGET = {"max_error": 0.1, "min_precision": 0.8, "min_recall": 0.8, "confidence": 0.9}


def should_ship(order):
    """`ship` in plain Python."""
    allowed = order["price"] != 13 and not (order["abroad"] and order["count"] == 9)
    return allowed and (order["price"] * order["count"] > 100 or order["abroad"])


def orders(count, seed=0):
    draw = random.Random(seed).random  # the one method whose results Python keeps the same
    return [
        {"id": n, "price": int(100 * draw()), "count": int(10 * draw()), "abroad": draw() < 0.3}
        for n in range(count)
    ]
