"""What a job tells its caller while it runs."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace

from askless.reports.report import Report


@dataclass
class RecordCounts:
    """How many records have ended each way.

    >>> print(RecordCounts(kept=2, failed=1))
    3 records: 2 kept, 1 failed
    """

    kept: int = 0
    rejected: int = 0
    unknown: int = 0
    failed: int = 0
    undecided: int = 0
    """Left unknown for a reason that is not the record's, such as the spending cap."""

    @property
    def decided(self) -> int:
        return self.kept + self.rejected + self.unknown

    def add(self, other: "RecordCounts") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)

    def __str__(self) -> str:
        counts = vars(self)
        parts = [f"{count:,} {name}" for name, count in counts.items() if count or name == "kept"]
        total = sum(counts.values())
        return f"{total:,} record{'' if total == 1 else 's'}: {', '.join(parts)}"


@dataclass
class Progress:
    """
    >>> print(Progress(shards=20, finished=3, counts=RecordCounts(kept=45)))
    3 of 20 shards, 45 records: 45 kept
    """

    shards: int
    finished: int = 0
    counts: RecordCounts = field(default_factory=RecordCounts)
    """Of the finished shards."""
    current: RecordCounts = field(default_factory=RecordCounts)
    """Of the shard that is being written."""
    spent: object = ""

    def finish(self, counts: RecordCounts, shards: int = 1) -> None:
        self.current = RecordCounts()
        self.counts.add(counts)
        self.finished += shards

    def __str__(self) -> str:
        (total := replace(self.counts)).add(self.current)
        shards = f"{self.finished:,} of {self.shards:,} shards, " if self.shards > 1 else ""
        return f"{shards}{total}{self.spent}"


class JobObserver:
    """Ignores everything. Override the methods that you need."""

    def notice(self, message: str) -> None:
        """The job has resumed, started over, or stopped where it can be resumed."""

    def stopped(self, report: Report) -> None:
        """An error is about to end the job, and its owner should know what it has paid."""
        if report.unit == "price" and report.spent:
            self.notice(replace(report, items=0).bill())  # A rate for some items would mislead.

    def warning(self, message: str) -> None:
        """A record has failed or was left undecided, and the job goes on."""

    def progress(self, progress: Progress) -> AbstractContextManager[object]:
        """A context that lasts while records are decided. `progress` is updated in place."""
        return nullcontext()
