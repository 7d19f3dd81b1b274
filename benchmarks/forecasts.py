"""How near a forecast comes to the calls of the run that follows it, on real judges."""

import statistics

import labels
from common import data_folder, print_table
from goals import SETS
from judged import SEEDS, read_judged

import askless

ERRORS = 0.02, 0.05
NEAR = 1.5


def cases(data):
    """Each set, with a function that makes its rule or labeller from some options."""
    for name, column in SETS:
        judged = read_judged(data, name, column)
        yield judged, lambda j=judged, **options: askless.Rule(j.check(), **options)
    for name, column, tolerance, _ in labels.CASES:
        judged = labels.read(data, name, column)
        ask = askless.resource(lambda item, c=column: item[c], name=column, cost=1)
        yield judged, lambda a=ask, t=tolerance, **more: askless.Labeller(a, tolerance=t, **more)


def ratio(judged, make, seed, max_error):
    decider = make(features=judged.features, max_error=max_error, seed=seed)
    forecast = decider.estimate(judged.items)
    list(decider.map(judged.items, whole=True))
    return forecast.calls / decider.report().checks[judged.column].asked


def spread(ratios):
    return f"{statistics.geometric_mean(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


if __name__ == "__main__":
    rows, ratios = [], []
    for judged, make in cases(data_folder(__doc__)):
        cells = [[ratio(judged, make, seed, error) for seed in SEEDS] for error in ERRORS]
        rows.append([judged.label, *map(spread, cells)])
        ratios += [each for cell in cells for each in cell]
    near = sum(1 / NEAR <= each <= NEAR for each in ratios)
    print(f"{near} of {len(ratios)} forecasts were within {NEAR}× of the real calls.\n")
    print_table(["Judge", *(f"`max_error={error}`" for error in ERRORS)], rows)
