"""The goal of a first look: learn as a run would, and say how likely each item is to be true.

It keeps a diary, so a run on the same table retraces it for nothing.
"""

import numpy as np

from askless.stats.sample import Floats
from askless.tables.buying import Buyer, Rounds
from askless.tables.goals.deciding import is_large_enough, open_diary
from askless.tables.goals.parts import restore_parts
from askless.tables.learning.learner import Learner
from askless.tables.learning.study import Study, best_model
from askless.tables.memory import Memory
from askless.tables.table import Status

_UNSURE = 0.999  # so that only an exact answer is certain


def scout(buyer: Buyer, memory: Memory) -> Rounds[Floats]:
    table = buyer.table
    restore_parts(table, memory, buyer.question)
    if not is_large_enough(table, buyer.question.limits):
        return (yield from buy_all(buyer, memory))
    diary = open_diary(buyer, memory, model := best_model(buyer.engine, memory))
    yield from buyer.screen(table.having(Status.OPEN), may_pay=True)
    yield from Learner(buyer, Study(buyer, model, diary.evidence), diary).run()
    chances = np.where(
        table.status == Status.OPEN, np.minimum(table.chances[:, 0], _UNSURE), _known(buyer)
    )
    return chances[table.row_of_item]


def buy_all(buyer: Buyer, memory: Memory) -> Rounds[Floats]:
    """NaN is for an item that has failed, or that the cap refused."""
    yield from buyer.buy(buyer.table.having(Status.OPEN))
    return _known(buyer)[buyer.table.row_of_item]


def _known(buyer: Buyer) -> Floats:
    return np.where(buyer.table.status < Status.FAILED, buyer.table.answers == 1, np.nan)
