"""Sample a job's running cost, for the picture of cost over time."""

from askless.reports.report import Report
from askless.reports.timeline import CostLine, Timeline, milestones


class CostSampler:
    def __init__(self) -> None:
        self._records, self._spent = 0, 0.0
        self._samples: CostLine = []
        self._milestones = milestones()
        self._next_milestone = next(self._milestones)

    @property
    def totals(self) -> tuple[int, float]:
        return self._records, self._spent

    def add(self, records: int, cost: float) -> None:
        self._records += records
        self._spent += cost
        if self._records >= self._next_milestone:
            self._samples.append((self._records, self._spent))
            self._next_milestone = next(m for m in self._milestones if m > self._records)

    def timeline(self, report: Report) -> Timeline:
        """The written order was not run, so its line is straight, at the report's estimate."""
        decided = max(report.items - report.undecided, 1)
        written = self._records * report.estimated_written_cost / decided
        line = [*self._samples, (self._records, self._spent)]
        return Timeline(
            [(self._records, written)], {"this run": line}, report.unit, True, report.baseline
        )
