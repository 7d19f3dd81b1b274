"""Workers that live in this process, share nothing with the caller, and die when told to."""

from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count

import cloudpickle

from askless.api.distributed import decide_dataset
from askless.api.inner import Inner
from askless.workers.crew import PoolCrew, do_task
from askless.workers.pool import perform

BLOCKS = {}
"""Stands for a cluster's store, so that a handle on a block is small."""


class Death(Exception):
    pass


@dataclass
class Block:
    key: int
    start: int
    stop: int

    def __len__(self):
        return self.stop - self.start

    def take(self, places):
        return [BLOCKS[self.key][self.start + at] for at in places]


def sent(value):
    return cloudpickle.loads(cloudpickle.dumps(value))


class Worker:
    """It dies after doing a task's work, which is when the most is at stake."""

    def __init__(self, rule, dies, journal):
        self.rule, self.dies, self.journal = rule, dies, journal

    def send(self, task, loan):
        own, future = sent(replace(task, left=None)), Future()
        with self.rule.keeping_books(self.journal, None, every_call=True):
            receipt = perform(
                self.rule, lambda: do_task(self.rule, None, own, own.state), loan.amount
            )
        if self.dies():
            future.set_exception(Death())
        else:
            result, task.left = sent(receipt.result)
            future.set_result(receipt._replace(result=result))
        return future

    def stop(self):
        pass


def answers_on(_block, answers):
    return answers


def decided(rule, items, *, sample, block=700, workers=2, dies=lambda task: False, journal=None):
    """Each item's answer. `dies` is told how many tasks came before."""
    inner, tasks, BLOCKS[id(items)] = Inner(rule), count(), items
    functions = inner.program.formula.expression, inner.program.features

    def start(share):
        return Worker(share.rule(*functions), lambda: dies(next(tasks)), journal)

    starts = range(0, len(items), block)
    blocks = [Block(id(items), at, min(at + block, len(items))) for at in starts]
    with closing(PoolCrew(inner, workers, start, (Death,), None)) as crew:
        outputs = decide_dataset(rule, crew, blocks, sample, lambda labels: answers_on)
    return [answer for output in outputs for answer in output]
