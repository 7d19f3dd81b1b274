"""A join, as tables of pairs: scout the candidates, widen them, sample the rest, and decide."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from askless.api.joins.fetching import fetch_all
from askless.api.joins.forecast import join_options, with_options
from askless.api.joins.lists import Lists, On
from askless.budget.guarantee.table_limits import Integers
from askless.errors import InputError
from askless.reports.forecast import Forecast
from askless.reports.joins import JoinReport
from askless.runtime.checks import Resource
from askless.runtime.items import MAX_ITEMS
from askless.stats.sample import Floats
from askless.tables.buying import Buyer, Rounds
from askless.tables.goals.estimating import estimate
from askless.tables.goals.scouting import buy_all, scout
from askless.tables.joins.candidates import Candidates, Pairs
from askless.tables.memory import Array, Memory

if TYPE_CHECKING:
    from askless.api.rule import Rule

_SAMPLED = 40  # near misses, and as many random pairs


class _Settled(NamedTuple):
    """What makes a rerun the same."""

    keys: Array
    widths: Array
    seed: int


class Join:
    """`right` is None for a list's duplicates."""

    def __init__(
        self, rule: "Rule[Any]", left: Any, right: Any, on: On, concurrency: int | None
    ) -> None:
        if rule._budget.max_error is not None:
            raise InputError(
                "max_error means nothing for a join, since nearly every pair is false. "
                "Give min_recall and min_precision instead."
            )
        self._rule, self._concurrency = rule, concurrency
        rule._joined, self._spent_before = None, rule._engine.accounts.spent
        self._lists = lists = Lists(left, right)
        self._rows = lists.rows
        self._candidates = lists.candidates(on, partial(fetch_all, rule, lists.rows, concurrency))

    def run(self, *, all_pairs: bool) -> Any:
        if (candidates := self._candidates) is None:
            return self._lists.shaped(np.empty(0, int))
        if all_pairs and candidates.all_pairs > MAX_ITEMS:
            raise InputError(
                f"There are {candidates.all_pairs:,} pairs, and the limit for all pairs is "
                f"{MAX_ITEMS:,}. Split a list, or cover only the candidates."
            )
        others = np.empty(0, int), np.empty(0, int)
        with self._rule._working_copy(**self._options(candidates)) as table:
            table._engine.spends_to_cap = self._rule.on_cap == "unknown"
            seed = self._settle(table, candidates)
            if all_pairs:  # They cost little beside the audits, whose size they then settle.
                self._bought(table, candidates.keys)
            else:
                others = candidates.sample_others(_SAMPLED, seed)
            keys = candidates.all_keys() if all_pairs else candidates.keys
            found = self._bought(table, np.concatenate(others))
            pairs = Pairs(self._rows, keys, candidates=candidates.keys if all_pairs else None)
            answers = table.map(
                pairs, whole=True, concurrency=table._runner.concurrency(self._concurrency)
            )
            keys = keys[np.fromiter(map(bool, answers), bool, len(keys))]
            undecided = table.report().undecided - self._rule.report().undecided
        near, far = np.split(found, [len(others[0])])
        self._rule._joined = self._report(candidates, len(pairs), near, far)
        result = self._lists.shaped(np.union1d(keys, np.concatenate(others)[found == 1]))
        if undecided and self._rule.on_cap == "raise":
            raise self._rule._engine.cap_error(len(pairs) - undecided, result)
        return result

    def estimate(self, *, all_pairs: bool) -> Forecast:
        """For the first candidates. Rows with many matches would add more."""
        if (candidates := self._candidates) is None or not len(keys := candidates.keys):
            raise InputError("There are no pairs to ask about. Give it some rows that are alike.")
        embedding = self._rule._engine.accounts.spent - self._spent_before
        goal = partial(estimate, self._rule._has_limits)
        with self._rule._working_copy(**self._options(candidates)) as table:
            forecast, buyer = table._pursue(
                goal, Pairs(self._rows, keys, self._lists.shown), self._concurrency
            )
        others = candidates.all_pairs - len(keys)
        sampled = min(2 * _SAMPLED, others)
        options = join_options(forecast, buyer, self._rule._budget, others, sampled)
        return with_options(forecast, options, -2 if all_pairs else -1, embedding)

    def _options(self, candidates: Candidates) -> dict[str, Any]:
        """Those of the rule that decides the pairs. With no limits, it allows no mistake."""
        similarities = Resource(candidates.describe, name="similarities", batch=512, cost=0)
        features = [similarities, *(self._rule._options["features"] or ())]
        limits = {} if self._rule._has_limits else {"max_error": 0, "min_recall": 0}
        return {"features": features, "on_cap": "unknown", **limits}

    def _settle(self, table: "Rule[Any]", candidates: Candidates) -> int:
        """Widen the candidates until their edge is quiet. Returns a seed for the other pairs."""
        if not len(candidates.keys):
            return 0
        memory, name = self._pursue(table, _place_in_memory, candidates.keys)
        if settled := memory.read(name, _Settled):
            candidates.keys, candidates.widths = settled.keys.read(), settled.widths.read()
            return int(settled.seed)
        while True:
            chances = self._pursue(table, scout, candidates.keys)
            widths = candidates.wider(chances)
            if (widths == candidates.widths).all() or widths.sum() > MAX_ITEMS:
                break
            candidates.widen(widths)
        seed = table._engine.seed_for_table("others")
        if not np.isnan(chances).any():
            memory.write(
                name, _Settled(Array.of(candidates.keys), Array.of(candidates.widths), seed)
            )
        return seed

    def _bought(self, table: "Rule[Any]", keys: Integers) -> Floats:
        return self._pursue(table, buy_all, keys) if len(keys) else np.empty(0)

    def _pursue(self, table: "Rule[Any]", goal: Callable[..., Rounds[Any]], keys: Integers) -> Any:
        return table._pursue(goal, Pairs(self._rows, keys), self._concurrency)[0]

    def _report(
        self, candidates: Candidates, covered: int, near: Floats, far: Floats
    ) -> JoinReport:
        """A pair that has failed counts as a match, for the bound."""
        from scipy.stats import hypergeom

        rest, hits = candidates.all_pairs - covered, int((far != 0).sum())
        risk = 1 - self._rule._budget.confidence
        most = bisect_left(
            range(rest + 1), True, key=lambda n: hypergeom.cdf(hits, rest, n, len(far)) <= risk
        )
        counts = [int(each.sum()) for found in (near, far) for each in (found >= 0, found == 1)]
        return JoinReport(
            candidates.all_pairs, covered, candidates.rows_without, *[*counts, most - 1]
        )


def _place_in_memory(buyer: Buyer, memory: Memory) -> Rounds[tuple[Memory, str]]:
    yield from ()
    limits = buyer.question.limits
    return memory, f"join {memory.name_for(str(limits), [buyer.table.hashes])}"
