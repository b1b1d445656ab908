"""Pools with one bad machine, or with machines that come and go. Every agent has the default options."""

import json
import random
import time
from itertools import count

from .figures import Figure, Sample
from .ledger import Ledger
from .links import Network, new_switch
from .pool import Pool, Task, new_pool
from .processes import wait_until

STRIPS = 6
STEPS = 30
SLOW = "agent-1"  # The first to come is the likeliest to found the community, where it can do most harm.
SECONDS_BETWEEN_KILLS = 10


def ring_task(ledger: Ledger, slow_seconds: int = 1) -> Task:
    """Each strip keeps a state of 4 MiB, and passes a small halo to both neighbours."""
    write = "head -c 4M /dev/urandom > s/$t/$p; echo $t > h/$t/$p"
    sleep = f'if [ "$ARTEL_AGENT" = {SLOW} ]; then sleep {slow_seconds}; else sleep 1; fi'
    neighbours = [f"h/$((t-1))/$((p%{STRIPS}+1))", f"h/$((t-1))/$(((p+{STRIPS}-2)%{STRIPS}+1))"]
    files = ["s/$t/$p", "h/$t/$p"]
    init = {"foreach": {"t": [0], "p": f"1..{STRIPS}"}, "outputs": files, "run": ledger.noting(write)}
    step = {
        "foreach": {"t": f"1..{STEPS}", "p": f"1..{STRIPS}"},
        "inputs": ["s/$((t-1))/$p", *neighbours],
        "outputs": files,
        "run": ledger.noting(f"{sleep}; {write}"),
    }
    return {"subtasks": {"init": init, "step": step}, "results": [f"h/{STEPS}/*"]}


def state_of(pool: Pool) -> str:
    return str(json.loads(pool.artel("status", "last", "--json"))["state"])


def bad_node() -> Sample:
    with new_pool(agents=4) as pool:
        ledger = Ledger(pool.folder)
        run = ledger.noting(f'[ "$ARTEL_AGENT" != {SLOW} ]; sleep 0.1')
        pool.submit({"subtasks": {"work": {"foreach": {"i": "1..200"}, "run": run}}})
        wait_until(lambda: state_of(pool) in ("done", "failed"), interval=0.2)
        return {
            Figure("bad-node: subtasks that failed", at_most=0): sum(
                event["event"] == "failed" for event in pool.events()
            ),
            Figure("bad-node: runs on it, of 200", at_most=8): sum(run.agent == SLOW for run in ledger.runs()),
        }


def churn() -> Sample:
    with new_pool(agents=4) as pool:
        pool.submit({"subtasks": {"work": {"foreach": {"i": "1..8"}, "estimate": "20s", "run": "sleep 20"}}})
        for number in count(5):
            time.sleep(SECONDS_BETWEEN_KILLS)
            if (state := state_of(pool)) in ("done", "failed"):
                break
            pool.kill(random.choice(list(pool.agents())))
            pool.start_agent(f"agent-{number}")
    return {Figure("churn: tasks that ended as done", at_least=1): state == "done"}


def time_ring(agents: int, slow_seconds: int = 1, network: Network | None = None) -> tuple[float, float]:
    """Its seconds, and the share of its steps that ran where the step before did."""
    with new_pool(agents, "--speed", "1", network=network) as pool:
        ledger = Ledger(pool.folder)
        seconds = pool.run(ring_task(ledger, slow_seconds))
        ended = sorted(ledger.runs(), key=lambda run: run.end, reverse=True)
    agent_of = {run.subtask[len("step") :]: run.agent for run in ended}
    stays = [
        agent_of[f"[{t},{p}]"] == agent_of[f"[{t - 1},{p}]"] for t in range(1, STEPS + 1) for p in range(1, STRIPS + 1)
    ]
    return seconds, sum(stays) / len(stays)


def slow_node() -> Sample:
    without, stays = time_ring(STRIPS)
    with_it, _ = time_ring(STRIPS + 1, slow_seconds=10)
    return {
        Figure("slow-node: the ring without it", "s"): without,
        Figure("slow-node: steps that stayed, without it", "%", at_least=90): 100 * stays,
        Figure("slow-node: with it / without", at_most=1.25): with_it / without,
    }


def slow_link() -> Sample:
    with new_switch(1000) as network:
        without, _ = time_ring(STRIPS, network=network)
    with new_switch(1000, {SLOW: 2}) as network:
        with_it, _ = time_ring(STRIPS, network=network)
    return {Figure("slow-link: one host at 2 Mbit/s / none", at_most=1.25): with_it / without}


def moves() -> Sample:
    with new_pool(STRIPS, "--speed", "1") as pool:
        ledger = Ledger(pool.folder)
        pool.submit(ring_task(ledger))
        wait_until(lambda: ledger.runs_of(f"step[{STEPS // 2},1]"))
        victim = ledger.runs_of(f"step[{STEPS // 2},1]")[0].agent
        pool.kill(victim)
        pool.artel("wait", "last")
        events = pool.events()
    loss = next(number for number, event in enumerate(events) if event["event"] == "lost")
    moved = [move for event in events[loss:] if event["event"] in ("handed-over", "seized") for move in event["moved"]]
    first_plan = next(event for event in events[loss:] if event["event"] == "reshuffled")
    owned = sum(move["subtasks"] for move in first_plan["moved"] if move["from"] == victim)
    return {
        Figure("moves: after a loss / what the lost owned", at_most=2): sum(move["subtasks"] for move in moved) / owned
    }
