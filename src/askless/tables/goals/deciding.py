"""The goal of deciding every row: learn, freeze the proposals, audit them, and buy the rest."""

import numpy as np

from askless.budget.guarantee.risk import TABLE_ATTEMPTS
from askless.budget.guarantee.table_limits import ANY, NO_ANSWER, Integers, Limits, Tally, forbidden
from askless.stand_ins.saved import SavedStandIn
from askless.tables.buying import Buyer, Rounds
from askless.tables.delivery import Decided, count_shortcuts
from askless.tables.goals.advice import Hindsight
from askless.tables.goals.auditing import Audited, Frozen, TableAuditor, Trial
from askless.tables.goals.parts import Part, new_part, restore_parts
from askless.tables.learning.learner import Learner, makes_do
from askless.tables.learning.planning import Plan, plan_table, plan_within, safest_first
from askless.tables.learning.study import Study, best_model
from askless.tables.memory import Diary, Memory, SavedFrozen, packed, unpacked
from askless.tables.table import Status, Table

_FEWEST_MISTAKES = 6  # a budget that allows fewer cannot pay for its audits
_SELECTION = 1.25  # Learning ends when the risks look low, and so when they are underestimated
_OPTIMISM = 0.5  # A sample can grow after bad luck, but cannot shrink after good
_RETRY = 5  # times the sample's cost or its expected catches, beyond which to learn again
_SCREENING_SHARE = 1 / 3  # of a cap that is to be made the most of
_MOST_UNDECIDED = 0.3
_NEAR_CAP = 1.3  # times the expected cost, within which bad luck may reach it
_NO_AUDITS = Audited(np.empty(0, int), {}, 0, 0)


def is_large_enough(table: Table, limits: Limits, scale: float = 1.0) -> bool:
    """Whether shortcuts could pay for their audits, whatever the answers turn out to be."""
    items, watched = scale * float(table.uncovered.sum()), np.ones(len(limits.watched))
    cases = (Tally(items, 0, share * items * watched, 0 * watched) for share in (0.5, 1))
    allowances = [limits.allowances(each, {}) for each in cases]
    most = max(each.get(ANY, max(each.values())) for each in allowances)
    return most >= _FEWEST_MISTAKES and not {0, 1} <= set(forbidden(limits))


def frozen_bias(study: Study) -> float:
    """By how much to multiply the risks, to plan the audits."""
    return _SELECTION - _OPTIMISM * study.doubt


def must_scale_down(buyer: Buyer, plan: Plan, money: float) -> bool:
    """Whether to plan for what the cap has left, of some money that it had before learning."""
    return _NEAR_CAP * plan.cost > buyer.engine.accounts.left and makes_do(buyer, plan.cost, money)


def open_diary(buyer: Buyer, memory: Memory, model: SavedStandIn | None) -> Diary:
    table, limits, labels = buyer.table, buyer.question.limits, model and model.labels
    seed = buyer.engine.seed_for_table(len(table), len(table.having(Status.OPEN)), labels)
    return memory.diary(f"{limits} {limits.confidence}", [table.hashes, table.uncovered], seed)


def decide_all(buyer: Buyer, memory: Memory) -> Rounds[Decided]:
    return _DecideAll(buyer, memory).run()


class _DecideAll:
    def __init__(self, buyer: Buyer, memory: Memory) -> None:
        self._buyer, self._table, self._engine = buyer, buyer.table, buyer.engine
        self._limits, self._memory = buyer.question.limits, memory
        self._model = best_model(buyer.engine, memory)
        self._hindsight = Hindsight(self._table, self._limits)

    def run(self) -> Rounds[Decided]:
        table, buyer = self._table, self._buyer
        parts, earlier = restore_parts(table, self._memory, buyer.question)
        audited = _NO_AUDITS
        if table.has(Status.OPEN) and is_large_enough(table, self._limits):
            diary = open_diary(buyer, self._memory, self._model)
            yield from self._screen()
            audited = yield from self._attempts(diary, earlier)
            table.status[audited.shortcuts] = Status.SHORTCUT
            yield from buyer.buy(table.having(Status.OPEN))
            if len(audited.shortcuts):
                diary.close(new_part(table, self._memory, buyer.question, audited))
            elif not table.has(Status.FAILED, Status.CAPPED):  # Or else it must keep its coins.
                diary.close(None)
        else:
            self._hindsight.cause = "size"
            buyer.expected = len(rest := table.having(Status.OPEN))
            yield from buyer.buy(rest)
        parts = yield from self._confirmed(parts)
        own = [audited] * bool(len(audited.shortcuts))
        advice = self._hindsight.advice(audited, buyer.asked)
        return Decided([*parts, *own], audited, advice, count_shortcuts(buyer))

    def _confirmed(self, parts: list[Part]) -> Rounds[list[Part]]:
        """Those that still fit. A row that has failed or is capped earns no allowance."""
        table = self._table
        while unfit := [
            at
            for at, part in enumerate(parts)
            if not part.fits(self._limits, table.status[part.rows] < Status.FAILED)
        ]:
            part = parts.pop(unfit[0])
            rows = part.rows[(table.status[part.rows] == Status.SHORTCUT) & (part.copies > 0)]
            table.status[rows] = Status.OPEN
            yield from self._buyer.buy(rows)
        return parts

    def _attempts(self, diary: Diary, earlier: Integers) -> Rounds[Audited]:
        """A sample that goes badly shows that the model had more to learn."""
        while saved := diary.frozen or (yield from self._freeze(diary, earlier)):
            auditor = TableAuditor(self._buyer, self._limits, self._thaw(saved, diary))
            self._hindsight.trial = trial = yield from auditor.trial()
            if diary.attempt + 1 == len(TABLE_ATTEMPTS) or not self._is_worth_retrying(trial):
                return self._released((yield from auditor.run()), trial)
            self._table.savings[:] = 0
            diary.try_again((trial.expected / saved.correction, trial.wrong))
        return _NO_AUDITS

    def _released(self, audited: Audited, trial: Trial) -> Audited:
        """If the cap is an error and was far too low, the proposals wait for it to be raised."""
        table, rows = self._table, audited.shortcuts
        is_paused = len(table.having(Status.CAPPED)) > _MOST_UNDECIDED * len(table)
        if is_paused and not self._engine.spends_to_cap:
            return _NO_AUDITS
        table.risks[rows] = np.minimum(table.risks[rows] * trial.surprise, 0.5)
        return audited

    def _is_worth_retrying(self, trial: Trial) -> bool:
        """It would need the features again."""
        if (
            not self._model
            or self._buyer.is_queued
            or self._buyer.stops.are_features_costly
            or self._table.has(Status.CAPPED)
        ):
            return False
        samples = _RETRY if trial.surprise < _RETRY else 1
        return 0 < samples * trial.spent < trial.to_come < self._engine.accounts.left

    def _screen(self) -> Rounds[None]:
        """Run the cheap checks that have a price."""
        accounts, rows = self._engine.accounts, self._table.having(Status.OPEN)
        if accounts.max_spend is None or not self._engine.spends_to_cap:
            yield from self._buyer.screen(rows, may_pay=True)
            return
        least = (1 - _SCREENING_SHARE) * accounts.left
        for chunk in np.array_split(rows, len(rows) // 32 + 1):
            if accounts.left >= least:
                yield from self._buyer.screen(chunk, may_pay=True)

    def _freeze(self, diary: Diary, earlier: Integers) -> Rounds[SavedFrozen | None]:
        table, limits, buyer = self._table, self._limits, self._buyer
        study, money = Study(buyer, self._model, diary.evidence), self._engine.accounts.left
        learner, proposer = Learner(buyer, study, diary), study.proposer
        yield from learner.run()
        self._hindsight.note_learning(learner.history, proposer.noise, learner.are_features_dear)
        table.savings[
            ((earlier != NO_ANSWER) & (earlier != table.answers)) | (table.risks >= 1)
        ] = 0
        # A row with no proposal earns its allowance only once it has an answer.
        unproposed = np.flatnonzero((table.status == Status.OPEN) & (table.savings == 0))
        is_affordable = 2 * len(unproposed) <= self._engine.accounts.affordable_items()
        if is_affordable and (not self._buyer.is_queued or 2 * len(unproposed) > len(table)):
            yield from buyer.buy(unproposed)
        if table.has(Status.CAPPED):
            return None
        if self._model and (model := proposer.save()).labels:
            self._model = model
            self._engine.replace_stand_in(model)
            self._memory.set_model(model)
        known = table.tally(table.having(Status.EXACT))
        proposals = safest_first(table.proposals(table.having(Status.OPEN)), limits, known)
        self._hindsight.frozen = proposals
        bias, left = frozen_bias(study), self._engine.accounts.left
        plan = plan_table(proposals, limits, known, diary.attempt, bias=bias)
        if must_scale_down(buyer, plan, money):
            proposals, plan = plan_within(proposals, limits, known, diary.attempt, left)
        buyer.expected = plan.cost / proposals.savings.mean() if len(proposals.rows) else 0
        if plan.withheld:
            proposals = proposals.part(~np.isin(proposals.answers, plan.withheld))
        frozen = SavedFrozen(
            packed(proposals),
            plan.ladders(limits),
            buyer.question.dump(proposals.answers),
            study.correction,
        )
        diary.freeze(frozen)
        return frozen

    def _thaw(self, saved: SavedFrozen, diary: Diary) -> Frozen:
        table, proposals = self._table, unpacked(saved.proposals)
        self._buyer.question.load(saved.labels)
        rows, answers, risks, *_ = proposals.part(table.status[proposals.rows] == Status.OPEN)
        table.answers[rows], table.risks[rows] = answers, risks
        # The seed's own coins chose what to learn from, so the proposals have seen them.
        return Frozen(proposals, saved.ladders, diary.seed + (1 << 60))
