"""Dask on loopback, with a process for each one-thread worker."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from distributed import Client

from ..processes import free_port


@contextlib.contextmanager
def started_dask(workers: int) -> Iterator[Client]:
    port = free_port()
    dask, address = Path(sys.executable).with_name("dask"), f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    daemons = [subprocess.Popen([dask, "scheduler", "--port", str(port), *local])]
    daemons += [subprocess.Popen([dask, "worker", address, "--nthreads", "1", *local]) for _ in range(workers)]
    client = Client(address, timeout=300)
    client.wait_for_workers(workers)
    yield client
    client.shutdown()
    for daemon in daemons:
        daemon.wait()
