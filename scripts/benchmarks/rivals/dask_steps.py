"""The ring on Dask, with a process for each one-thread worker, and the whole graph given at once."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from distributed import Client

from ..processes import free_port
from ..strip import State, advance, first_state, sources_of
from ..sweep import STRIPS, shortest_step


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


port = free_port()
dask, address = Path(sys.executable).with_name("dask"), f"tcp://127.0.0.1:{port}"
local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
daemons = [subprocess.Popen([dask, "scheduler", "--port", str(port), *local])]
daemons += [subprocess.Popen([dask, "worker", address, "--nthreads", "1", *local]) for _ in range(STRIPS)]
client = Client(address, timeout=300)
client.wait_for_workers(STRIPS)
Path("result").write_text(repr(shortest_step(ring)))
client.shutdown()
for daemon in daemons:
    daemon.wait()
