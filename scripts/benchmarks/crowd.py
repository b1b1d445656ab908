"""Many agents on one board: a task that couples them all, and what they cost once it has ended."""

import re
import time
from pathlib import Path

from .figures import Figure, Sample
from .pool import Pool, Task, new_pool
from .processes import cpu_seconds, family_of

AGENTS = 200
AGENTS_MIN = 3  # For a cell to have two neighbours.
SETTLE_SECONDS = 5
IDLE_SECONDS = 20


def ring(width: int, steps: int, seconds: float) -> Task:
    """Each cell is the sum of itself and both its neighbours a step before, so all end as a power of three."""
    cells = ["$(((x+n-2)%n+1))", "$x", "$((x%n+1))"]
    add = "s=0; for cell in cell/*/*; do read v < $cell; s=$((s+v)); done"
    return {
        "shell": "sh -e",
        "vars": {"n": width},
        "subtasks": {
            "first": {
                "foreach": {"x": "1..$n"},
                "outputs": ["cell/1/$x"],
                "estimate": f"{seconds}s",
                "run": f"sleep {seconds}; echo 3 > cell/1/$x",
            },
            "step": {
                "foreach": {"t": f"2..{steps}", "x": "1..$n"},
                "inputs": [f"cell/$((t-1))/{cell}" for cell in cells],
                "outputs": ["cell/$t/$x"],
                "estimate": f"{seconds}s",
                "run": f"sleep {seconds}; {add}; echo $s > cell/$t/$x",
            },
        },
    }


def run_ring(pool: Pool, name: str, steps: int, seconds: float, at_most: float) -> Sample:
    agents = len(pool.agents())
    running = pool.run(ring(agents, steps, seconds))
    sums = [int(cell.read_text()) for cell in (pool.folder / "results").glob("cell/*/*")]
    if sums != [3**steps] * agents:
        raise RuntimeError(f"the ring ended as {sums}")
    events = pool.events()
    workers = {event["agent"] for event in events if event["event"] == "finished"}
    return {
        Figure(f"{name}: the ring, of {steps * seconds:g} s at best", "s", at_most=at_most): running,
        Figure(f"{name}: agents that finished a subtask"): len(workers),
        Figure(f"{name}: agents declared lost", at_most=0): sum(event["event"] == "lost" for event in events),
    }


def overload(agents: int = 2 * AGENTS) -> Sample:
    with new_pool(agents) as pool:
        return run_ring(pool, "overload", steps=5, seconds=2, at_most=20)


def mebibytes(pids: list[int], measure: str) -> float:
    texts = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(size) for text in texts for size in re.findall(rf"^{measure}: +(\d+)", text, re.MULTILINE)) / 1024


def crowd(agents: int = AGENTS) -> Sample:
    start = time.perf_counter()
    with new_pool(agents) as pool:
        gathering = time.perf_counter() - start
        sample = run_ring(pool, "crowd", steps=20, seconds=0.5, at_most=15)
        pool.wait_until_idle()
        time.sleep(SETTLE_SECONDS)

        board = [pool.daemons["board"].pid]
        families = [family_of(pid) for pid in pool.agents().values()]
        everyone = pool.processes()
        start, pool_before, board_before = time.perf_counter(), cpu_seconds(everyone), cpu_seconds(board)
        time.sleep(IDLE_SECONDS)
        percent = 100 / (time.perf_counter() - start)
        pool_cpu, board_cpu = cpu_seconds(everyone) - pool_before, cpu_seconds(board) - board_before
        resident = max(mebibytes(family[:1], "Rss") for family in families)
        proportional = max(mebibytes(family, "Pss") for family in families)

    return sample | {
        Figure(f"crowd: until {agents} agents are present", "s"): gathering,
        Figure("crowd: largest idle agent, RSS", "MiB", at_most=12): resident,
        Figure("crowd: largest idle agent with its keepers, PSS", "MiB", at_most=12): proportional,
        Figure("crowd: idle pool's CPU", "% of a core", at_most=5): pool_cpu * percent,
        Figure("crowd: the board's part of that", "% of a core"): board_cpu * percent,
    }
