"""How near the simulator's makespan is to that of a real run, on imported traces."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from .figures import Figure, Sample
from .pool import BUILD, new_pool

PUBLIC = BUILD.parents[1] / "shared" / "workflows" / "wfformat"
TRACES = [
    PUBLIC / "montage-chameleon-2mass-005d-001.v1.5.json",
    PUBLIC / "bwa-chameleon-small-001.v1.3.json",
    PUBLIC / "taxprofiler-dirt02-001.v1.4.json",
]
AGENTS = 4
LEAST_SECONDS = 12  # Each trace's time is scaled so that no schedule could be shorter.
DATA_SCALE = 0.01


def compare(trace: Path) -> Sample:
    # A sleep takes as long on a fast machine as on a slow one.
    with new_pool(AGENTS, "--speed", "1") as pool:
        shape = json.loads(pool.call("check", str(trace), "--json"))
        time_scale = LEAST_SECONDS / max(shape["work"] / AGENTS, shape["critical_path"])
        scales = ["--time-scale", str(time_scale), "--data-scale", str(DATA_SCALE)]
        pool.call("import", str(trace), "-o", "replay.yaml", *scales)
        real = json.loads(pool.artel("run", "replay.yaml", "--json"))["elapsed"]

        task = {"trace": str(trace), "time_scale": time_scale, "data_scale": DATA_SCALE}
        scenario = pool.write({"nodes": {"agent": {"count": AGENTS}}, "tasks": {"replay": task}})
        simulated = json.loads(pool.call("sim", scenario, "--json"))["schedulers"][0]["makespan"]
    name = f"simulator, {trace.stem.partition('-')[0]}"
    return {
        Figure(f"{name}: real", "s"): real,
        Figure(f"{name}: simulated", "s"): simulated,
        Figure(f"{name}: error", "%", at_most=15): 100 * abs(simulated - real) / real,
    }


def simulator(traces: Sequence[Path] = TRACES) -> Sample:
    sample: Sample = {}
    for trace in traces:
        if trace.is_file():
            sample |= compare(trace.resolve())
        else:
            print(f"skipping {trace}, which is absent; name traces with --trace", file=sys.stderr)
    return sample
