"""The ring on Dask, with a process for each one-thread worker, and the whole graph given at once."""

import time
from pathlib import Path
from typing import Any

from ..strip import State, advance, first_state, sources_of
from ..sweep import STRIPS, shortest_step
from .dask_cluster import started_dask


def ring(steps: int, seconds: float) -> tuple[float, list[State]]:
    # Keys of its own, or Dask might reuse the results of the ring before.
    run = time.time_ns()
    start = time.perf_counter()
    keys = [(f"step-{run}-0", strip) for strip in range(STRIPS)]
    graph: dict[tuple[str, int], Any] = {key: first_state(strip) for strip, key in enumerate(keys)}
    for step in range(1, steps + 1):
        before, keys = keys, [(f"step-{run}-{step}", strip) for strip in range(STRIPS)]
        for strip, key in enumerate(keys):
            graph[key] = (advance, seconds, *(before[source] for source in sources_of(strip, STRIPS)))
    states = client.get(graph, keys)
    return time.perf_counter() - start, states


with started_dask(STRIPS) as client:
    Path("result").write_text(repr(shortest_step(ring)))
