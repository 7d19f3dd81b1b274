"""What an error budget has saved, and how many mistakes it may have made."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from askless.reports.advice import TableAdvice
from askless.reports.pictures import chart
from askless.reports.views import Block, abridged
from askless.reports.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SOURCES = {
    "stand-in": "predicted by a small model that learned from the paid answers",
    "early stop": "given ahead of checks that rarely change the answer",
}


@dataclass(frozen=True, kw_only=True)
class BudgetReport:
    """The sum of a rule's ledgers."""

    max_error: float | None
    min_precision: float | None
    min_recall: float | None
    confidence: float
    streams: int = 1
    """Its own stream, its tables or their parts, and its jobs. The confidence is for each alone."""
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
    """The checks that shortcuts now skip."""
    share_asked: list[tuple[int, float]]
    """Counts of answers, each with the share since the count before that took no shortcut."""
    protects_rarer: bool
    """Whether the mistakes are also held to half the count of the rarer answer."""
    recalls: dict[str, float] | None = None
    """For a labeller, the least for each label that has one."""
    advice: TableAdvice | None = None
    """For the latest table: what it was `limited_by`, the judge's `noise`, and a `looser` limit."""

    @property
    def wrong_share(self) -> str:
        """The bound on mistakes, as a share of the answers."""
        return f"{self.mistakes_bound / max(self.answers, 1):.2%}"

    @property
    def _floors(self) -> list[str]:
        """What the user asked of precision and recall."""
        shares = {"precision": self.min_precision, "recall": self.min_recall}
        shares |= {f"the recall of {name}": each for name, each in (self.recalls or {}).items()}
        return [f"{name} is at least {100 * each:g}%" for name, each in shares.items() if each]

    def verdict(self, given: int) -> str:
        """The promise, to stand beside any saving. Earlier runs may have `given` more answers."""
        scope = " in this run" * (given > self.answers)
        if not self.shortcuts:
            return f"Every answer{scope} is exact."
        answers = f"{self.mistakes_bound:,} of {counted(self.answers, 'answer')}{scope}"
        wrong = f"at most {answers} ({self.wrong_share}) are wrong"
        *first, last = *[wrong] * (self.max_error is not None or not self._floors), *self._floors
        each = f" for each of the {self.streams} runs that gave them" * (self.streams > 1)
        claims = f"{', '.join(first)}, and {last}" if first else last
        return f"{claims[0].upper()}{claims[1:]}, with {100 * self.confidence:g}% confidence{each}."

    def blocks(self) -> Iterator[Block]:
        """How the budget was used."""
        if self.shortcuts:
            yield from self._shortcuts()
        if self.advice:
            yield from self.advice.blocks()
        elif self.audit_rate is None and not self.shortcuts:
            yield "For now every item is asked in full, until a shortcut is safe and saves enough."
        elif "stand-in" not in self.shortcuts_by_kind and self.skipping:
            yield f"Shortcuts now skip {abridged(self.skipping)}."

    def figure(self) -> "Figure":
        canvas, axes = chart("Items that got an exact answer, not a shortcut", "Items so far", "")
        counts, shares = zip(*self.share_asked, strict=True)
        axes.stairs(shares, [0, *counts], fill=True, alpha=0.8)
        axes.set(xlim=(0, counts[-1]), ylim=(0, 1))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:.0%}")
        return canvas

    def _shortcuts(self) -> Iterator[str]:
        for kind, count in self.shortcuts_by_kind.items():
            yield f"{counted(count, 'answer')} took a shortcut, {_SOURCES.get(kind, kind)}."
        if self.audits:
            yield (
                f"Random spot checks tested {counted(self.audits, 'more prediction')}, "
                f"and corrected {self.catches:,}."
            )
        sides = self.wrong_true_bound, self.wrong_false_bound
        if self.recalls is None and (min(sides) < self.mistakes_bound or self.max_error is None):
            yield f"At most {sides[0]:,} are wrongly true. At most {sides[1]:,} are wrongly false."
