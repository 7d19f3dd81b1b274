"""How fast a saved model predicts."""

import statistics
import time
import timeit

from common import data_folder
from judged import read_judged

import askless

if __name__ == "__main__":
    judged = read_judged(data_folder(__doc__), "banking77", "transfer")
    rule = askless.Rule(judged.check(), features="text", max_error=0.05, seed=0)
    list(rule.map(judged.items, whole=True))
    model, texts = rule.model(), [item["text"] for item in judged.items] * 20
    times = timeit.repeat(lambda: model.predict(texts), "gc.enable()", time.process_time, 5, 1)
    rate = round(len(texts) / statistics.median(times), -3)
    print(f"A yes-or-no model of `banking77` predicts {rate:,.0f} texts a second on one core.")
