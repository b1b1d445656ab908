"""How time and memory grow with the number of subtasks."""

import subprocess
import sys
import time
from dataclasses import dataclass

from .figures import Figure, Sample
from .pool import BUILD, Pool, Task, new_pool
from .processes import PATIENCE_SECONDS, cpu_seconds, wait_until

SUBTASKS = 100_000
STRIPS = 100
CHECKS = 5  # The smaller takes some milliseconds, so the best of several is taken.


# A child's peak memory starts from its parent's, so it takes a small parent to measure it.
METER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(status != 0)
"""


def grid(subtasks: int) -> Task:
    """Each subtask reads a file of the step before and writes one of its own, and no two are alike."""
    cell = {"outputs": ["cell/$t/$p"], "run": 'echo "$t $p" > cell/$t/$p'}
    return {
        "shell": "sh",
        "subtasks": {
            "first": {**cell, "foreach": {"t": "1..1", "p": f"1..{STRIPS}"}, "run": f'{cell["run"]}; : > "$started"'},
            "step": {
                **cell,
                "foreach": {"t": f"2..{subtasks // STRIPS}", "p": f"1..{STRIPS}"},
                "inputs": ["cell/$((t-1))/$p"],
            },
        },
    }


@dataclass
class Costs:
    check_seconds: float
    check_bytes: int
    first_start_seconds: float
    run_seconds: float
    idle_agent_bytes: int
    agent_bytes: int
    board_bytes: int
    agents_cpu_seconds: float


def check(pool: Pool, task: Task) -> tuple[float, int]:
    command = [sys.executable, "-S", "-c", METER, str(BUILD / "artel"), "check", pool.write(task)]
    seconds, kibibytes = subprocess.check_output(command, cwd=pool.folder, text=True).split()[-2:]
    return float(seconds), int(kibibytes) * 1024


def costs_of(subtasks: int) -> Costs:
    with new_pool(agents=2) as pool:
        started = pool.folder / "started"
        task = grid(subtasks) | {"env": {"started": str(started)}}
        check_seconds, check_bytes = min(check(pool, task) for _ in range(CHECKS))
        idle = pool.peak_bytes("agent-1")

        start = time.perf_counter()
        pool.submit(task)
        wait_until(started.exists)
        first_start = time.perf_counter() - start
        pool.artel("wait", "last", timeout=PATIENCE_SECONDS * max(subtasks / SUBTASKS, 1))
        pool.artel("get", "last")
        seconds = time.perf_counter() - start
        if len(list(pool.folder.glob("results/cell/*/*"))) != STRIPS:
            raise RuntimeError("some results are missing")
        agent = max(pool.peak_bytes("agent-1"), pool.peak_bytes("agent-2"))
        cpu = cpu_seconds(list(pool.agents().values()))
        return Costs(check_seconds, check_bytes, first_start, seconds, idle, agent, pool.peak_bytes("board"), cpu)


def scale(subtasks: int = SUBTASKS) -> Sample:
    tenth, whole = costs_of(subtasks // 10), costs_of(subtasks)
    return {
        Figure(f"scale: submit to first start, of {subtasks:,}", "s", at_most=3): whole.first_start_seconds,
        Figure("scale: submit to results", "s"): whole.run_seconds,
        Figure("scale: the agents' CPU time", "s"): whole.agents_cpu_seconds,
        Figure("scale: an agent's peak memory, per subtask", "B", at_most=1024): (
            whole.agent_bytes - whole.idle_agent_bytes
        )
        / subtasks,
        Figure("scale: tenfold, time of check", at_most=12): whole.check_seconds / tenth.check_seconds,
        Figure("scale: tenfold, memory of check", at_most=12): whole.check_bytes / tenth.check_bytes,
        Figure("scale: tenfold, time to results", at_most=12): whole.run_seconds / tenth.run_seconds,
        Figure("scale: tenfold, the agents' CPU time", at_most=11): whole.agents_cpu_seconds / tenth.agents_cpu_seconds,
        Figure("scale: tenfold, memory of an agent", at_most=12): whole.agent_bytes / tenth.agent_bytes,
        Figure("scale: tenfold, memory of the board", at_most=12): whole.board_bytes / tenth.board_bytes,
    }
