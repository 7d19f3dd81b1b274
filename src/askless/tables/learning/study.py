"""Gets rows' features a block at a time, and keeps the model up to date with what is bought."""

import math
from typing import Any, NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import Integers
from askless.runtime.engine import Engine
from askless.stand_ins.encoding import Encoded
from askless.stand_ins.hashing import SLOTS
from askless.stand_ins.saved import SavedStandIn
from askless.stand_ins.table_model import Corpus
from askless.tables.buying import Buyer, Rounds
from askless.tables.learning.labelling import LabelProposer
from askless.tables.learning.proposing import Proposer, RuleProposer
from askless.tables.memory import Memory

_BLOCK_ROWS = 60_000
_BLOCK_SLOTS = 20_000_000  # about 160 MB
_TRAINING_SLOTS = 6_000_000  # which the solver copies at 16 bytes each
_CHUNK_ROWS, _CHUNK_SLOTS = 512, 400_000  # so that hashing stays in the processor's cache
_FADING = 0.92  # of the evidence on the risks, with each round that changes the model
_PRIOR_MISTAKES = 3.0
_YOUNG = 300  # labels
_UNLIKELY, _REMOTE = 0.2, 1e-4
_REFIT_GROWTH = 0.03


class Block(NamedTuple):
    rows: Integers
    encoded: Encoded | None
    """None where the rule has no features."""

    def part(self, places: Integers) -> "Block":
        return Block(self.rows[places], self.encoded and self.encoded.part(places))


class FrozenStudy(NamedTuple):
    model: SavedStandIn | None
    counts: Any
    labels: list[str]
    """What the answers in `counts` stand for."""
    evidence: tuple[float, float]


class Study:
    def __init__(
        self, buyer: Buyer, model: SavedStandIn | None, evidence: tuple[float, float] = (0, 0)
    ) -> None:
        """`evidence` is the mistakes that were expected and found in an earlier sample."""
        kind = LabelProposer if buyer.engine.program.gives_labels else RuleProposer
        self.proposer: Proposer = kind(buyer, model)
        self.labels = 0
        """How many rows it has learned from."""
        self._buyer = buyer
        self._training: list[Block] = []
        self._unfitted = self._recalled = 0
        self._expected, self._wrong = evidence
        self.corpus: Corpus | None = None
        self._chunk, self._is_frozen = 256, False

    @classmethod
    def thawed(cls, buyer: Buyer, frozen: FrozenStudy) -> "Study":
        """One that proposes for another table's rows, and learns no more."""
        buyer.question.load(frozen.labels)
        study = cls(buyer, frozen.model, frozen.evidence)
        study.proposer.counts, study._is_frozen = frozen.counts, True
        return study

    def frozen(self) -> FrozenStudy:
        model = self.proposer.save() if self._buyer.engine.program.reader else None
        labels = self._buyer.question.dump(self._buyer.question.known_answers)
        return FrozenStudy(model, self.proposer.counts, labels, (self._expected, self._wrong))

    @property
    def all_labels(self) -> float:
        """With those of the model that it started from."""
        return self.labels + self.proposer.earlier_labels

    def describe(self, rows: Integers, most: int = _BLOCK_ROWS) -> Rounds[tuple[Block, int]]:
        """A block of the first of some rows, less any that lack features, and how many it took."""
        if self._buyer.engine.program.reader is None:
            return Block(rows[:most], None), min(most, len(rows))
        rows, parts, taken, slots = rows[: min(most, _BLOCK_ROWS)], list[Block](), 0, 0
        words = None if self.corpus or self._is_frozen else np.zeros(SLOTS, int)
        while taken < len(rows) and slots < _BLOCK_SLOTS:
            size = self._chunk * self._buyer.width
            chunk = rows[taken : (taken := min(taken + size, len(rows)))]
            sound, encoded = yield from self._buyer.encode(chunk, self.proposer.encoder, words)
            if encoded is None:
                continue
            parts.append(Block(sound, encoded))
            slots += encoded.matrix.nnz
            fitting = _CHUNK_SLOTS * len(sound) // encoded.matrix.nnz
            program = self._buyer.engine.program
            batches = (unit.batch or 0 for unit in program.units if not unit.service.queue)
            self._chunk = max(min(fitting, _CHUNK_ROWS), *batches, 16)
        block = joined(parts) if parts else Block(rows[:0], None)
        if block.encoded and words is not None:
            self.corpus = Corpus.of(block.encoded, words)
        return block, taken

    def recall(self, block: Block) -> None:
        """Learn from rows that were bought before. They come in rounds, to test it as it goes."""
        self._recalled = len(block.rows)
        if 2 * len(block.rows) >= self.proposer.earlier_labels > 0:
            self.proposer.forget_earlier()
            self.learn(block, is_tested=False)
            return
        places = np.arange(len(block.rows))
        for part in np.split(places, (len(places) * np.array([0.5, 0.7, 0.85])).astype(int)):
            self.learn(block.part(part))

    def learn(self, bought: Block, *, is_tested: bool = True) -> None:
        if not len(bought.rows):
            return
        self.labels += len(bought.rows)
        with self._buyer.timed():
            if is_tested:
                self.proposer.test(*bought)
            if bought.encoded is None:
                return
            self._training.append(bought)
            self._unfitted += len(bought.rows)
            if self._unfitted >= _REFIT_GROWTH * self.labels:
                self._fit()

    def propose(self, block: Block) -> None:
        with self._buyer.timed():
            self.proposer.propose(*block)
        table = self._buyer.table
        rows = table.open_among(block.rows)
        risks = table.risks[rows]
        table.risks[rows] = np.minimum(risks * self.correction, np.maximum(risks, 0.5))
        if (are_remote := self._buyer.items.are_remote(table.first_items[rows])) is not None:
            # No number of labels could show so small a risk, and summed over so many it would tell.
            rows = rows[are_remote & (table.chances[rows, 0] < _UNLIKELY)]
            table.risks[rows] *= _REMOTE
            table.chances[rows] *= _REMOTE

    def propose_all(self, rows: Integers) -> Rounds[None]:
        while len(rows):
            block, taken = yield from self.describe(rows)
            self.propose(block)
            rows = rows[taken:]

    def check_risks(self, expected: float, wrong: int) -> None:
        """Compare the mistakes among some random rows with what their risks foretold."""
        if self.all_labels:
            self._expected = _FADING * self._expected + expected / self.correction
            self._wrong = _FADING * self._wrong + wrong

    @property
    def correction(self) -> float:
        return (self._wrong + _PRIOR_MISTAKES) / (self._expected + _PRIOR_MISTAKES)

    @property
    def doubt(self) -> float:
        """From 1 down to 0, as its risks are checked. A model that came trained has little."""
        fresh = (self.labels - self._recalled + _YOUNG) / (self.all_labels + _YOUNG)
        return math.sqrt(fresh * _PRIOR_MISTAKES / (self._wrong + _PRIOR_MISTAKES))

    def _fit(self) -> None:
        """On as many of the latest rows as there is room for."""
        rows, encoded = training = joined(self._training)
        assert encoded is not None
        is_recent = encoded.matrix.indptr[1:] > encoded.matrix.nnz - _TRAINING_SLOTS
        is_last = np.zeros(len(rows), bool)  # A row comes again for each check that it is asked.
        is_last[len(rows) - 1 - np.unique(rows[::-1], return_index=True)[1]] = True
        if not (is_recent & is_last).all():
            rows, encoded = training = training.part(np.flatnonzero(is_recent & is_last))
        assert encoded and self.corpus
        self._training, self._unfitted = [training], 0
        self.proposer.fit(rows, encoded, self.corpus)


def joined(blocks: list[Block]) -> Block:
    encoded = Encoded.stacked([block.encoded for block in blocks if block.encoded])
    return Block(np.concatenate([block.rows for block in blocks]), encoded)


def best_model(engine: Engine, memory: Memory) -> SavedStandIn | None:
    """The rule's own, or the store's if that has learned more. None without features."""
    own = engine.stand_in()
    if own and (stored := memory.model()) and stored.labels > own.labels:
        engine.replace_stand_in(stored)
        return stored
    return own
