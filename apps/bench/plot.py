#!/usr/bin/env python3
"""Draws rate against size, or latency against load, as an SVG from `compute-bench --sweep --json`.

usage: plot.py [--latency] < rows.json > plot.svg
"""

import json
import math
import sys
from html import escape

# For each algorithm: the axes' labels, and the work of a row in the unit of the rate.
PANELS = {
    "matmul": ("n", "GFLOP/s", lambda row: row["flops"] / 1e9),
    "reduce": ("elements", "G elements/s", lambda row: row["size"] / 1e9),
    "scan": ("elements", "G elements/s", lambda row: row["size"] / 1e9),
    "sort": ("keys", "M keys/s", lambda row: row["size"] / 1e6),
}
# The title of each service's panel of latency against load.
SERVICES = {
    "clients transform": "4 KiB transform",
    "clients matvec": "1024 x 1024 matrix by a vector, batching",
}
COLORS = ["#c2410c", "#1d4ed8", "#4d7c0f", "#6b7280"]
WIDTH, HEIGHT = 400, 260
LEFT, RIGHT, TOP, BOTTOM = 60, 375, 35, 215


def text(x, y, words, more=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{escape(words)}</text>'


def short(number):
    for unit, suffix in ((1e6, "M"), (1e4, "k")):
        if number >= unit:
            return f"{number / (1e6 if suffix == 'M' else 1e3):.3g}{suffix}"
    return f"{number:.0f}"


def line(index, color, label, points):
    path = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    yield f'<polyline points="{path}" fill="none" stroke="{color}" stroke-width="2"/>'
    yield text(LEFT + 6, TOP + 14 + 14 * index, label, f'fill="{color}"')


def rate_panel(name, rows):
    x_label, y_label, work = PANELS[name]
    curves = {"libcompute": {}}
    for row in rows:
        curves["libcompute"].setdefault(row["size"], work(row) / row["seconds"])
        curves.setdefault(row["baseline"], {})[row["size"]] = work(row) / row["baseline_seconds"]
    sizes = sorted(curves["libcompute"])
    highest = max(max(curve.values()) for curve in curves.values())
    unit = 10 ** math.floor(math.log10(highest / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if 5 * unit * factor >= highest)
    ticks = math.ceil(highest / step)

    def x_of(size):
        return LEFT + (RIGHT - LEFT) * math.log(size / sizes[0]) / math.log(sizes[-1] / sizes[0])

    def y_of(rate):
        return BOTTOM - (BOTTOM - TOP) * rate / (ticks * step)

    yield text(LEFT, TOP - 12, f"{name}, {y_label}", 'font-weight="bold"')
    yield text((LEFT + RIGHT) / 2, BOTTOM + 32, x_label, 'text-anchor="middle"')
    for tick in range(ticks + 1):
        y = y_of(tick * step)
        yield f'<path d="M{LEFT} {y:.0f}H{RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 6, y + 4, f"{tick * step:g}", 'text-anchor="end"')
    for size in sizes:
        yield text(x_of(size), BOTTOM + 16, short(size), 'text-anchor="middle"')
    for index, (color, (label, curve)) in enumerate(zip(COLORS, curves.items())):
        yield from line(index, color, label, [(x_of(x), y_of(y)) for x, y in sorted(curve.items())])


def logarithmic(values, start, end):
    """Returns the powers of ten that enclose the values, and the function that places a value."""
    low = math.floor(math.log10(min(values)))
    high = max(math.ceil(math.log10(max(values))), low + 1)
    ticks = [10**power for power in range(low, high + 1)]
    return ticks, lambda value: start + (end - start) * (math.log10(value) - low) / (high - low)


def latency_panel(name, rows):
    rows = sorted(rows, key=lambda row: row["clients"])
    curves = {
        label: [(row[f"{who}requests_per_second"], row[f"{who}{quantile}_us"]) for row in rows]
        for label, who, quantile in (("p99", "", "p99"), ("p50", "", "p50"), ("p50 of an echo", "echo_", "p50"))
    }
    rates, latencies = zip(*(point for curve in curves.values() for point in curve))
    x_ticks, x_of = logarithmic(rates, LEFT, RIGHT)
    y_ticks, y_of = logarithmic(latencies, BOTTOM, TOP)

    yield text(LEFT, TOP - 12, f"{SERVICES[name]}, \N{MICRO SIGN}s", 'font-weight="bold"')
    yield text((LEFT + RIGHT) / 2, BOTTOM + 32, "requests/s; the small numbers count clients", 'text-anchor="middle"')
    for tick in y_ticks:
        yield f'<path d="M{LEFT} {y_of(tick):.0f}H{RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 6, y_of(tick) + 4, short(tick) if tick >= 1 else f"{tick:g}", 'text-anchor="end"')
    for tick in x_ticks:
        yield f'<path d="M{x_of(tick):.0f} {TOP}V{BOTTOM}" stroke="#ddd"/>'
        yield text(x_of(tick), BOTTOM + 16, short(tick), 'text-anchor="middle"')
    for index, (color, (label, curve)) in enumerate(zip(COLORS, curves.items())):
        yield from line(index, color, label, [(x_of(x), y_of(y)) for x, y in curve])
    for row, (x, y) in list(zip(rows, curves["p99"]))[::2]:
        yield f'<circle cx="{x_of(x):.0f}" cy="{y_of(y):.0f}" r="3" fill="{COLORS[0]}"/>'
        yield text(x_of(x) - 5, y_of(y) - 3, f"{row['clients']:.0f}", 'text-anchor="end" font-size="9"')


def main():
    if sys.argv[1:] not in ([], ["--latency"]):
        sys.exit(__doc__)
    names, panel = (SERVICES, latency_panel) if sys.argv[1:] else (PANELS, rate_panel)
    rows = json.load(sys.stdin)
    groups = {name: [row for row in rows if row["name"].startswith(f"{name} sweep")] for name in names}
    groups = {name: own for name, own in groups.items() if len({row["name"] for row in own}) > 1}
    if not groups:
        sys.exit("plot.py: there are no rows from --sweep")
    width = min(len(groups), 2) * WIDTH
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
          f'height="{(len(groups) + 1) // 2 * HEIGHT + 20}" font-family="sans-serif" font-size="12">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(text(width / 2, 18, rows[0]["device"], 'text-anchor="middle" font-size="14"'))
    for index, (name, own) in enumerate(groups.items()):
        print(f'<g transform="translate({index % 2 * WIDTH} {index // 2 * HEIGHT + 20})">')
        print("\n".join(panel(name, own)))
        print("</g>")
    print("</svg>")


if __name__ == "__main__":
    main()
