"""Dask, given the whole graph at once. It passes values, so each step writes its inputs out and reads its output."""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client


def execute(step: dict[str, Any], *inputs: bytes) -> bytes:
    if not step["outputs"]:
        subprocess.run(step["command"], shell=True, check=True)
        return b""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in zip(step["inputs"], inputs, strict=True):
            Path(folder, name).write_bytes(content)
        subprocess.run(step["command"], shell=True, check=True, cwd=folder)
        return Path(folder, step["name"]).read_bytes()


def run(client: Any, steps: list[dict[str, Any]]) -> None:
    # Dask learns how long things take from the first part of their keys.
    keys = {step["name"]: (f"level-{step['level']}", step["name"]) for step in steps}
    graph = {keys[step["name"]]: (partial(execute, step), *map(keys.get, step["inputs"])) for step in steps}
    last = [step for step in steps if step["is_result"] or not step["outputs"]]
    for step, content in zip(last, client.get(graph, [keys[step["name"]] for step in last]), strict=True):
        if step["is_result"]:
            Path(step["name"]).write_bytes(content)


job = json.loads(Path("job.json").read_text())
local = ["--host", "127.0.0.1", "--port", str(job["port"]), "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
scheduler = subprocess.Popen([Path(sys.executable).with_name("dask"), "scheduler", *local])
try:
    client = Client(f"tcp://127.0.0.1:{job['port']}", timeout=300)
    client.wait_for_workers(job["workers"])
    warm_up = zip(job["warm_up"], client.nthreads(), strict=False)
    client.gather([client.submit(execute, step, workers=[worker]) for step, worker in warm_up])
    start = time.time()
    run(client, job["steps"])
    Path("times.json").write_text(json.dumps([start, time.time()]))
    client.close()
finally:
    scheduler.kill()
