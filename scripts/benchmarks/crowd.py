"""Many agents on one board: a task that couples them all, and what they cost once it has ended."""

import json
import re
import time
from pathlib import Path

from .figures import Figure, Sample
from .pool import Task, new_pool, wait_until

AGENTS = 200
AGENTS_MIN = 3  # For a cell to have two neighbours.
STEPS = 5
STEP_SECONDS = 2
SETTLE_SECONDS = 5
IDLE_SECONDS = 20


def ring(width: int) -> Task:
    """Each cell is the sum of itself and both its neighbours a step before, so all end as a power of three."""
    cells = ["$(((x+n-2)%n+1))", "$x", "$((x%n+1))"]
    return {
        "vars": {"n": width},
        "subtasks": {
            "seed": {"foreach": {"x": "1..$n"}, "outputs": ["cell/0/$x"], "run": "echo 1 > cell/0/$x"},
            "step": {
                "foreach": {"t": f"1..{STEPS}", "x": "1..$n"},
                "inputs": [f"cell/$((t-1))/{cell}" for cell in cells],
                "outputs": ["cell/$t/$x"],
                "estimate": f"{STEP_SECONDS}s",
                "run": f"sleep {STEP_SECONDS}; sum=$(cat cell/*/* | paste -sd+); echo $((sum)) > cell/$t/$x",
            },
        },
    }


def family_of(pid: int) -> list[int]:
    """A process and its children, which for an idle agent are its keepers."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    return [pid, *(int(child) for thread in threads for child in (thread / "children").read_text().split())]


def mebibytes(pids: list[int], measure: str) -> float:
    texts = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(size) for text in texts for size in re.findall(rf"^{measure}: +(\d+)", text, re.MULTILINE)) / 1024


def cpu_seconds(pids: list[int]) -> float:
    """From the scheduler's nanoseconds: clock ticks are too coarse for processes that barely run."""
    threads = (thread for pid in pids for thread in Path(f"/proc/{pid}/task").iterdir())
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def crowd(agents: int = AGENTS) -> Sample:
    start = time.perf_counter()
    with new_pool(agents) as pool:
        gathering = time.perf_counter() - start
        running = pool.run(ring(agents))
        sums = [int(cell.read_text()) for cell in (pool.folder / "results").glob("cell/*/*")]
        if sums != [3**STEPS] * agents:
            raise RuntimeError(f"the ring ended as {sums}")
        events = pool.events()
        wait_until(lambda: [node["mode"] for node in json.loads(pool.artel("nodes", "--json"))] == ["wait"] * agents)
        time.sleep(SETTLE_SECONDS)

        board = [pool.daemons["board"].pid]
        families = [family_of(daemon.pid) for name, daemon in pool.daemons.items() if name != "board"]
        everyone = board + [pid for family in families for pid in family]
        start, pool_before, board_before = time.perf_counter(), cpu_seconds(everyone), cpu_seconds(board)
        time.sleep(IDLE_SECONDS)
        percent = 100 / (time.perf_counter() - start)
        pool_cpu, board_cpu = cpu_seconds(everyone) - pool_before, cpu_seconds(board) - board_before
        resident = max(mebibytes(family[:1], "Rss") for family in families)
        proportional = max(mebibytes(family, "Pss") for family in families)

    workers = {event["agent"] for event in events if event["event"] == "finished"}
    return {
        Figure(f"crowd: until {agents} agents are present", "s"): gathering,
        Figure(f"crowd: the ring, of {STEPS * STEP_SECONDS} s at best", "s"): running,
        Figure("crowd: agents that finished a subtask"): len(workers),
        Figure("crowd: agents declared lost"): sum(event["event"] == "lost" for event in events),
        Figure("crowd: largest idle agent, RSS", "MiB", at_most=12): resident,
        Figure("crowd: largest idle agent with its keepers, PSS", "MiB", at_most=12): proportional,
        Figure("crowd: idle pool's CPU", "% of a core", at_most=5): pool_cpu * percent,
        Figure("crowd: the board's part of that", "% of a core"): board_cpu * percent,
    }
