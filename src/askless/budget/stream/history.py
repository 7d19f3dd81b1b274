"""What a ledger's shortcuts have been, for the report. No guarantee depends on this."""

from copy import deepcopy

from askless.budget.guarantee.bound import Bound
from askless.budget.guarantee.ledger import ShortcutCounts, Ticket, Totals
from askless.budget.guarantee.risk import for_report

_GROWTH = 8  # the timeline gets a point whenever the stream has grown by an eighth


class ShortcutHistory:
    """Counts shortcuts by proposer, and bounds the wrong falses and the wrong trues separately."""

    def __init__(self, confidence: float) -> None:
        self.counts = ShortcutCounts()
        self._bounds = [Bound(for_report(1 - confidence)) for _ in (False, True)]

    def toss(self, ticket: Ticket) -> None:
        self._bounds[ticket.answer].toss(ticket.rate)

    def end_audit(self, ticket: Ticket, caught: bool, checks_asked: int) -> None:
        if caught:
            self._bounds[ticket.answer].catch(ticket.rate)
        self.counts.audited_items += 1 / ticket.rate
        self.counts.audited_calls += checks_asked / ticket.rate

    def release(self, proposer: str, answer: bool) -> None:
        counts = self.counts
        counts.by_proposer[proposer] = counts.by_proposer.get(proposer, 0) + 1
        counts.by_answer[answer] += 1

    def note_progress(self, totals: Totals) -> None:
        timeline = self.counts.timeline
        if totals.answers >= (timeline[-1][0] * (1 + 1 / _GROWTH) if timeline else 100):
            timeline.append((totals.answers, totals.shortcuts))

    def snapshot(self, pending: list[Ticket]) -> ShortcutCounts:
        """The counts and the bounds, with the audits that are still running taken for catches."""
        counts, bounds = deepcopy(self.counts), deepcopy(self._bounds)
        for ticket in pending:
            bounds[ticket.answer].catch(ticket.rate)
        counts.wrong = [min(b.mistakes(), n) for b, n in zip(bounds, counts.by_answer, strict=True)]
        return counts
