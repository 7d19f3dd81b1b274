"""Rounds and the bill through a half-price queue, against a live run. The queue is simulated."""

import json
import statistics
import tempfile

from common import data_folder, print_table
from judged import SEEDS, read_judged, run
from whole_tables import COLUMNS, TEXTS

import askless
from askless.runtime.calls.invoke import Result
from askless.runtime.services import Service

HALF = 0.5


class Recorded(Service):
    """Its own queue, which answers at once from the recorded answers."""

    most_requests = most_bytes = 10**9

    def __init__(self, column):
        self.queue, self.column, self.rounds, self.calls = self, column, [], 0

    def __call__(self, items):
        raise AssertionError("It is only ever queued.")

    def line(self, name, item):
        return json.dumps([name, bool(item[self.column])]).encode() + b"\n"

    def submit(self, lines, token):
        self.rounds.append(dict(map(json.loads, lines)))
        return str(len(self.rounds) - 1)

    def collect(self, submission, items):
        yield 0
        answers = self.rounds[int(submission)].items()
        return {name: Result(each, None, 0, HALF) for name, each in answers}, RuntimeError()


def queued(judged, seed, **limits):
    judge = Recorded(judged.column)
    check = askless.check(judge, name="judge", cost=HALF, batch=10**6, key=lambda item: item["row"])
    with tempfile.TemporaryDirectory() as folder:
        options = {"features": judged.features, "seed": seed, "cache": f"{folder}/paid.db"}
        rule = askless.Rule(check, **options, **limits)
        list(rule.map(judged.items))
        return len(judge.rounds), rule.report().spent


def rows(data):
    ratios = []
    for name, column in TEXTS + COLUMNS[2:]:
        judged, cells = read_judged(data, name, column), []
        for error in (0.02, 0.05):
            runs = (queued(judged, seed, max_error=error) for seed in SEEDS[:3])
            rounds, bills = zip(*runs, strict=True)
            live = (run(judged, seed, whole=True, max_error=error) for seed in SEEDS[:3])
            ratios.append(sum(bills) / sum(len(judged.items) / each.saving for each in live))
            cells += [max(rounds), f"{ratios[-1]:.2f}"]
        yield [judged.label, *cells]
    print(
        f"In geometric mean, the bill is {statistics.geometric_mean(ratios):.2f} of a live run's.\n"
    )


if __name__ == "__main__":
    header = ["Judge", "Most rounds at 0.02", "Bill ÷ live", "At 0.05", "Bill ÷ live"]
    print_table(header, list(rows(data_folder(__doc__))))
