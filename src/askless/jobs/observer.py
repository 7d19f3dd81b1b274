"""What a job tells its caller while it runs."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass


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

    def __str__(self) -> str:
        counts = vars(self)
        parts = [f"{count:,} {name}" for name, count in counts.items() if count or name == "kept"]
        total = sum(counts.values())
        return f"{total:,} record{'' if total == 1 else 's'}: {', '.join(parts)}"


class JobObserver:
    """Ignores everything. Override the methods that you need."""

    def notice(self, message: str) -> None:
        """The job has resumed, started over, or stopped where it can be resumed."""

    def warning(self, message: str) -> None:
        """A record has failed or was left undecided, and the job goes on."""

    def progress(self, counts: RecordCounts) -> AbstractContextManager[object]:
        """A context that lasts while records are decided. `counts` is updated in place."""
        return nullcontext()
