"""What a loop over a directory waits for in a large task, and what members that have gone leave behind."""

import os
import time
from itertools import pairwise

from .figures import Figure, Sample
from .pool import Pool, Task, new_pool
from .processes import wait_until

WAITING = 200_000
LEVELS = 4
FEW_DEPARTURES = 10
DEPARTURES = 1000


def nested_loops(pool: Pool, waits_on: str) -> Task:
    """Each level loops over the directory that the one before has made. A gate keeps the task from ending."""
    note = 'date +%s.%N >> "$times"'
    subtasks: Task = {
        "gate": {"run": "sleep 600"},
        "level0": {"outputs": ["d0/"], "run": f"sleep 3; mkdir -p d0; : > d0/x; {note}"},
        "waiting": {"foreach": {"i": f"1..{WAITING}"}, "after": ["gate", waits_on], "run": "true"},
    }
    directory = "d0/"
    for level in range(1, LEVELS + 1):
        pattern = f"{directory}$x{level}"
        directory = f"d{level}/" + "".join(f"$x{outer}/" for outer in range(1, level + 1))
        subtasks[f"level{level}"] = {
            "foreach": pattern,
            "inputs": [pattern],
            "outputs": [directory],
            "run": f"{note}; sleep 1; mkdir -p {directory}; : > {directory}x; {note}",
        }
    return {"env": {"times": str(pool.folder / "times")}, "subtasks": subtasks}


def longest_gap(waits_on: str) -> float:
    with new_pool(agents=2) as pool:
        times = pool.folder / "times"
        times.touch()
        pool.submit(nested_loops(pool, waits_on))
        wait_until(lambda: len(times.read_text().split()) >= 2 * LEVELS, interval=0.2)
        return max(float(start) - float(end) for end, start in list(pairwise(times.read_text().split()))[::2])


def growth() -> Sample:
    what = f"growth: longest wait for a level, {WAITING:,} subtasks"
    return {
        Figure(f"{what} beside the loops", "s", at_most=0.5): longest_gap("level0"),
        Figure(f"{what} behind them", "s", at_most=0.5): longest_gap(f"level{LEVELS}"),
    }


def departures(many: int = DEPARTURES) -> Sample:
    with new_pool(agents=1) as pool:
        starts = pool.folder / "starts"
        starts.mkdir()
        step = {"foreach": {"i": "1..200"}, "run": ': > "$starts/$ARTEL_AGENT"; sleep 600', "backup": False}
        pool.submit({"env": {"starts": str(starts)}, "subtasks": {"step": step}})
        wait_until((starts / "agent-1").exists)

        def come_and_go(name: str) -> float:
            start = time.perf_counter()
            pool.start_agent(name)
            wait_until((starts / name).exists, interval=0.002)
            seconds = time.perf_counter() - start
            pool.kill(name)
            return seconds

        def costs(first: int, last: int) -> tuple[float, int, int]:
            recent = sorted([come_and_go(f"guest-{guest}") for guest in range(first, last)][-FEW_DEPARTURES:])
            descriptors = len(os.listdir(f"/proc/{pool.daemons['agent-1'].pid}/fd"))
            return recent[len(recent) // 2], descriptors, pool.peak_bytes("agent-1")

        few, all_gone = costs(0, FEW_DEPARTURES), costs(FEW_DEPARTURES, many)
    names = ("a newcomer's first start", "a survivor's descriptors", "a survivor's memory")
    return {
        Figure(f"departures: {name}, after {many:,} over {FEW_DEPARTURES}", at_most=2): late / early
        for name, early, late in zip(names, few, all_gone, strict=True)
    }
