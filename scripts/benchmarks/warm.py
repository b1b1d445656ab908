"""What a step costs with a warm process."""

import struct
import sys
from typing import Any

from . import workloads
from .contenders import floor
from .figures import Figure, Sample
from .pool import Pool, Task, new_pool

HOPS = 4000
FLOOR_HOPS = 300
COLD_STEPS = 30
PRELOADED_STEPS = 600

WORKER = """
import json, os, socket
artel = socket.socket(fileno=int(os.environ["ARTEL_WORKER_FD"]))
for line in artel.makefile("rb"):
    request = json.loads(line)
    os.chdir(request["folder"])
    hop = 2 * int(request["env"]["t"]) + int(request["env"]["side"])
    with open(f"hop{hop - 1}", "rb") as before, open(f"hop{hop}", "wb") as after:
        after.write(before.read())
    artel.sendall(b'{"exit_code": 0}\\n')
"""

SCRIPT = """
import sys, numpy
step = int(sys.argv[1])
(numpy.fromfile(f"u{step - 1}") + 1).tofile(f"u{step}")
"""


def seconds_for(pool: Pool, task: Task, result: str, expected: bytes) -> float:
    seconds = pool.run(task)
    if (pool.folder / "results" / result).read_bytes() != expected:
        raise RuntimeError(f"{result} is wrong")
    return seconds


def worker_hop() -> float:
    """The two rules are pinned to an agent each, so that every hop crosses from one to the other."""

    def side(number: int) -> dict[str, Any]:
        return {
            "foreach": {"t": f"1..{HOPS // 2}"},
            "inputs": ["worker.py", f"hop$((2*t+{number}-1))"],
            "outputs": [f"hop$((2*t+{number}))"],
            "env": {"side": number},
            "tags": [f"agent-{number + 1}"],
            "worker": f"{sys.executable} worker.py",
        }

    with new_pool(2) as pool:
        pool.warm_up()
        (pool.folder / "worker.py").write_text(WORKER)
        (pool.folder / "hop1").write_bytes(bytes(1024))
        return seconds_for(pool, {"subtasks": {"even": side(0), "odd": side(1)}}, f"hop{HOPS + 1}", bytes(1024)) / HOPS


def script_step(steps: int, preload: list[str]) -> float:
    step = {
        "foreach": {"t": f"1..{steps}"},
        "inputs": ["step.py", "u$((t-1))"],
        "outputs": ["u$t"],
        "preload": preload,
        "run": f"{sys.executable} step.py $t",
    }
    with new_pool(1) as pool:
        pool.warm_up()
        (pool.folder / "step.py").write_text(SCRIPT)
        (pool.folder / "u0").write_bytes(struct.pack("d", 0))
        return seconds_for(pool, {"subtasks": {"step": step}}, f"u{steps}", struct.pack("d", steps)) / steps


def warm() -> Sample:
    bare, hop = floor(workloads.chain(FLOOR_HOPS), 2) / FLOOR_HOPS, worker_hop()
    cold, preloaded = script_step(COLD_STEPS, []), script_step(PRELOADED_STEPS, ["numpy"])
    return {
        Figure("warm: floor", "ms/hop"): 1000 * bare,
        Figure("warm: worker", "ms/hop"): 1000 * hop,
        Figure("warm: worker / floor", at_most=0.2): hop / bare,
        Figure("warm: new interpreter", "ms/step"): 1000 * cold,
        Figure("warm: preload", "ms/step"): 1000 * preloaded,
        Figure("warm: new interpreter / preload", at_least=20): cold / preloaded,
    }
