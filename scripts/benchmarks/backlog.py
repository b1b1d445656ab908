"""What a long queue of tasks costs the board."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from .figures import Figure, Sample
from .pool import new_pool
from .processes import cpu_seconds, wait_until

AGENTS = 8
LENGTHS = (200, 1000, 10_000)
IDLE_SECONDS = 5


def costs_with(tasks: int) -> tuple[float, float]:
    """The board's milliseconds for each task from posting to ending, and its load while they all wait."""
    with new_pool(AGENTS) as pool:
        board = [pool.daemons["board"].pid]
        gate = pool.folder / "gate"
        hold = {"foreach": {"i": f"1..{AGENTS}"}, "run": f"until [ -e {gate} ]; do sleep 1; done"}
        pool.submit({"subtasks": {"hold": hold}})
        wait_until(lambda: all(node["mode"] == "execute" for node in json.loads(pool.artel("nodes", "--json"))))

        before = cpu_seconds(board)
        with ThreadPoolExecutor(2) as threads:
            posted = list(
                threads.map(lambda _: pool.call("submit", "--pool", "user.pool", "--", "true"), range(tasks - 1))
            )
        posting = cpu_seconds(board) - before
        time.sleep(IDLE_SECONDS)
        waiting = cpu_seconds(board) - before - posting

        gate.touch()
        for task in posted[-AGENTS:]:
            pool.artel("wait", task.strip())
        pool.wait_until_idle()
        spent = cpu_seconds(board) - before - waiting
        if any(task["state"] != "done" for task in json.loads(pool.artel("list", "--json"))):
            raise RuntimeError("some tasks are not done")
    return 1000 * spent / tasks, 100 * waiting / IDLE_SECONDS


def backlog() -> Sample:
    costs = {tasks: costs_with(tasks) for tasks in LENGTHS}
    sample: Sample = {}
    for tasks, (each, waiting) in costs.items():
        sample[Figure(f"backlog: of {tasks:,} tasks, the board's CPU time", "ms/task")] = each
        sample[Figure(f"backlog: of {tasks:,} tasks, its load while they wait", "% of a core")] = waiting
    for tasks in LENGTHS[1:]:
        growth = costs[tasks][0] / costs[LENGTHS[0]][0]
        sample[Figure(f"backlog: CPU time per task, of {tasks:,} / of {LENGTHS[0]}", at_most=1.3)] = growth
    return sample
