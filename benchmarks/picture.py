"""Draw docs/images/savings.png from the README's table of savings."""

import re
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parent.parent
ROW = re.compile(r"^\| (\w+) \| (.*?) \|.*\| ([\d.,]+)× \| ([\d.,]+)×.*\|$", re.M)

if __name__ == "__main__":
    rows = ROW.findall((ROOT / "README.md").read_text("utf-8"))[::-1]
    figure = Figure(figsize=(7.5, 4), dpi=130, layout="constrained")
    axes, places = figure.subplots(), np.arange(len(rows))
    series = ("askless", 2, 0.2, "#1f66b0"), ("The best rival with a guarantee", 3, -0.2, "#b8c4d0")
    for name, column, shift, colour in series:
        widths = [float(row[column].replace(",", "")) - 1 for row in rows]
        bars = axes.barh(places + shift, widths, 0.38, left=1, color=colour, label=name)
        axes.bar_label(bars, [f"{row[column]}×" for row in rows], padding=3, fontsize=8)
    axes.set_yticks(places, [f"{kind}: {items}" for kind, items, *_ in rows])
    axes.set(xscale="log", xlim=(1, 2500), xlabel="Times fewer calls than asking about everything")
    axes.xaxis.set_major_formatter("{x:,.0f}×")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(ROOT / "docs" / "images" / "savings.png")
