"""What a pool of workers may do with a rule or a labeller, to decide a whole table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from askless.api.decider import Decider
from askless.runtime.items import on_disk
from askless.tables.delivery import first_failure
from askless.tables.distributed.blocks import Block, Blocks, Output
from askless.tables.distributed.crew import Bench, Crew
from askless.tables.distributed.deciding import decide_blocks
from askless.tables.goals.deciding import decide_all
from askless.tables.table import Status


def bench_of(rule: Decider, concurrency: int | None) -> Bench:
    runner = rule._runner
    drive = partial(runner.carry_out, concurrency=concurrency)
    return Bench(runner.engine, runner.question, concurrency or 1, drive)


@contextmanager
def working_with(rule: Decider, crew: Crew) -> Iterator[None]:
    """Meanwhile, the crew makes the calls for the rule's whole tables."""
    rule._runner.crew = crew
    try:
        yield
    finally:
        rule._runner.crew = None


def decide_dataset(
    rule: Decider,
    crew: Crew,
    blocks: Sequence[Block],
    sample_rows: int,
    output: Callable[[list[Any]], Output],
) -> list[Any]:
    """Handles on the new blocks. `output` is first told all the labels that there are."""
    engine = rule._engine
    dataset = Blocks(blocks, crew, engine.seed_for_table("blocks"), sample_rows)
    is_whole = dataset.share == 1
    goal = decide_all if is_whole else partial(decide_blocks, dataset)
    with working_with(rule, crew), on_disk(dataset.sample()) as sample:
        buyer = rule._runner.decide_table(goal, sample).buyer
        if engine.raises and buyer.table.has(Status.FAILED):
            raise first_failure(buyer, is_whole=is_whole)
    labels = [*map(buyer.question.meaning, buyer.question.known_answers)]
    return dataset.outputs(buyer, output(labels))
