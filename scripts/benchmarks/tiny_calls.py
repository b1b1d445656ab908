"""The calls that every contender makes, through its own way to submit one and to wait for several."""

import operator
import time
from collections.abc import Callable
from typing import Any, NamedTuple

WORKERS = 2
CALLS = 10_000
HOPS = 1000
ROUND_TRIPS = 200

Submit = Callable[..., Any]
Gather = Callable[[list[Any]], list[Any]]


class Timings(NamedTuple):
    rate: float
    hop: float
    round_trip: float


def rate_of(submit: Submit, gather: Gather) -> float:
    gather([submit(operator.add, number, -1) for number in range(20)])  # The workers start.
    start = time.perf_counter()
    sums = gather([submit(operator.add, number, 1) for number in range(CALLS)])
    assert sums == list(range(1, CALLS + 1))
    return CALLS / (time.perf_counter() - start)


def measure(submit: Submit, gather: Gather) -> Timings:
    rate = rate_of(submit, gather)
    start = time.perf_counter()
    total = 0
    for _ in range(HOPS):
        total = submit(operator.add, total, 2)
    assert gather([total]) == [2 * HOPS]
    middle = time.perf_counter()
    for number in range(ROUND_TRIPS):
        assert gather([submit(operator.add, number, 3)]) == [number + 3]
    return Timings(rate, (middle - start) / HOPS, (time.perf_counter() - middle) / ROUND_TRIPS)
