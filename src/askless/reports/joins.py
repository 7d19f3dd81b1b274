"""What a join has covered, and what may lie outside it."""

from collections.abc import Iterator
from dataclasses import dataclass

from askless.reports.views import Block, times
from askless.reports.wording import counted


@dataclass(frozen=True)
class JoinReport:
    pairs: int
    candidates: int
    rows_without: int
    """Rows that were like no other, and so in no candidate."""
    near_sampled: int
    near_matches: int
    """Among a sample of the pairs that only just failed to be candidates."""
    sampled: int
    sample_matches: int
    """Among a uniform sample of all the pairs that are not candidates, less any that failed."""
    most_outside: int
    """With the rule's confidence, no more matches than this are not candidates."""

    def blocks(self, calls: int | None) -> Iterator[Block]:
        """`calls` is None for a join that is unfinished, and so has saved nothing yet."""
        if self.candidates == self.pairs:
            yield f"All {counted(self.pairs, 'pair')} were candidates."
            return
        yield (
            f"{self.candidates:,} of {counted(self.pairs, 'pair')} were candidates, "
            "and the answers and any limits cover those alone."
        )
        if calls and calls < self.pairs:
            yield f"Against asking about every pair, the saving is {times(self.pairs / calls)}."
        if self.rows_without:
            yield f"{counted(self.rows_without, 'row')} had no candidate, being like no other row."
        yield (
            f"Of the others, {self.near_matches} of {self.near_sampled} near misses matched, and "
            f"{self.sample_matches} of {self.sampled} random pairs. So small a sample leaves "
            f"room for up to {self.most_outside:,} matches there. To cover every pair, give "
            "all_pairs=True or --all-pairs."
        )
