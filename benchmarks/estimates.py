"""How far the report's estimate and range are from the true saving, which only a trace can give."""

from common import BEST_KNOWN, data_folder, print_table

from askless.files.offline.traces import read_trace
from askless.offline.replay import replay


def rows(data):
    for name in BEST_KNOWN:
        trace = read_trace(data / "traces" / name)
        report, written = replay(trace).report(), replay(trace, strategy="written").report()
        true = written.spent / report.spent
        span = f"{report.least_saving:.2f}× to {report.most_saving:.2f}×"
        yield [f"`{name}`", f"{report.estimated_saving:.2f}×", span, f"{true:.2f}×"]


if __name__ == "__main__":
    print_table(["Trace", "Estimated saving", "Range", "True saving"], rows(data_folder(__doc__)))
