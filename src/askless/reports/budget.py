"""What an error budget has saved, and how many mistakes it may have made."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from askless.reports.pictures import chart
from askless.reports.views import Block, abridged

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class BudgetReport:
    """The ledger of this rule's own stream, added to those of the jobs that it ran on workers."""

    max_error: float | None
    min_precision: float | None
    min_recall: float | None
    confidence: float
    streams: int = 1
    """Each job is a stream, as are the rule's own answers. The confidence is for each alone."""
    answers: int
    true_answers: int
    shortcuts: int
    shortcuts_by_kind: dict[str, int]
    """How many came from the stand-in, and how many from an early stop."""
    calls_saved: int
    """An estimate of the checks that the shortcuts left unasked, from those that audits asked."""
    audits: int
    catches: int
    """Audits that found the shortcut wrong. Their items got the exact answer."""
    mistakes_bound: int
    """With the stated confidence, no more wrong answers than this have gone out."""
    wrong_true_bound: int
    wrong_false_bound: int
    """The same for each kind of mistake. The confidence is for each alone."""
    audit_rate: float | None
    """The mean over recent shortcuts. None while every answer is exact."""
    skipping: list[str]
    share_asked: list[tuple[int, float]]
    """Counts of answers, each with the share since the count before that took no shortcut."""
    warning: str | None

    def blocks(self) -> Iterator[Block]:
        terms = {
            "at most {} wrong": self.max_error,
            "precision at least {}": self.min_precision,
            "recall at least {}": self.min_recall,
        }
        stated = [
            text.format(f"{100 * share:g}%") for text, share in terms.items() if share is not None
        ]
        yield f"Error budget: {', '.join(stated)}, with {100 * self.confidence:g}% confidence."
        if self.shortcuts:
            yield from self._shortcuts()
        if self.streams > 1:
            yield f"These are the totals of {self.streams} streams. The confidence is for each."
        if self.audit_rate is None:
            yield "Answering exactly, until the budget earned so far covers a shortcut."
        else:
            yield f"Skipping, with {self.audit_rate:.1%} audited: {abridged(self.skipping)}"
        if self.warning:
            yield f"Warning: {self.warning}"

    def figure(self) -> "Figure":
        canvas, axes = chart("The share of items asked in full", "Items", "")
        counts, shares = zip(*self.share_asked, strict=True)
        axes.stairs(shares, [0, *counts], fill=True, alpha=0.8)
        axes.set(xlim=(0, counts[-1]), ylim=(0, 1))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:.0%}")
        return canvas

    def _shortcuts(self) -> Iterator[str]:
        kinds = ", ".join(f"{count:,} by {kind}" for kind, count in self.shortcuts_by_kind.items())
        yield (
            f"{self.shortcuts:,} of {self.answers:,} answers were shortcuts"
            f"{f' ({kinds})' * bool(kinds)}, which saved about {self.calls_saved:,} calls."
        )
        yield (
            f"At most {self.mistakes_bound:,} answers are wrong "
            f"({self.mistakes_bound / max(self.answers, 1):.2%}): "
            f"at most {self.wrong_true_bound:,} wrongly true, and "
            f"at most {self.wrong_false_bound:,} wrongly false."
        )
        yield f"{self.audits:,} more were audited, which caught {self.catches:,} mistakes."
