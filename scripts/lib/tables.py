"""Markdown tables of means with their intervals, as the docs show them."""

from math import sqrt
from statistics import mean, stdev

# Student's t for a 95% interval, by degrees of freedom. Between two, the wider serves.
T_95 = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 6: 2.45, 9: 2.26, 14: 2.14, 19: 2.09, 29: 2.05}


def interval(values: list[float]) -> tuple[float, float]:
    """The mean, and half the width of its 95% interval."""
    t = T_95[max(freedom for freedom in T_95 if freedom < len(values))]
    return mean(values), t * stdev(values) / sqrt(len(values))


def table(headings: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])
