"""Faults halfway through a ring stencil, in which each subtask needs itself and both neighbours of the step before."""

import os
import signal
import subprocess
import time
from dataclasses import dataclass
from math import inf

from .figures import Figure, Sample
from .ledger import Ledger, Run
from .pool import Pool, new_pool
from .processes import wait_until
from .workloads import ring

WIDTH = 4
STEPS = 20
STEP_SECONDS = 0.5
FILE_BYTES = 1 << 20
SATURATED_SECONDS = 60


def stencil(steps: int) -> dict[str, list[str]]:
    """Each subtask's parents."""
    return {step.name: step.inputs for step in ring(WIDTH, steps, lambda _name, _inputs: "")}


def submit_stencil(pool: Pool, steps: int = STEPS) -> Ledger:
    ledger = Ledger(pool.folder)
    command = ledger.noting(f"sleep {STEP_SECONDS}; head -c {FILE_BYTES} /dev/urandom > $ARTEL_SUBTASK")
    subtasks = {
        name: {"inputs": parents, "outputs": [name], "run": command} for name, parents in stencil(steps).items()
    }
    pool.submit({"subtasks": subtasks})
    return ledger


def reach_halfway(ledger: Ledger) -> Run:
    """Returns in the middle of this run."""
    subtask = f"s{STEPS // 2}_0"
    wait_until(lambda: ledger.runs_of(subtask))
    run = ledger.runs_of(subtask)[0]
    time.sleep(max(0, run.start + STEP_SECONDS / 2 - time.time()))
    return run


@dataclass
class Recovery:
    struck: float
    core_free: float  # On a survivor, for the first time since.
    rerun: float  # Of the subtask that the victim was running.
    redone: int  # Subtasks that had ended before the fault, and ran again.


def lose_agent(how: signal.Signals) -> Recovery:
    with new_pool(agents=WIDTH) as pool:
        ledger = submit_stencil(pool)
        victim = reach_halfway(ledger)
        struck = time.time()
        pool.daemons[victim.agent].send_signal(how)
        pool.artel("wait", "last")
        runs = ledger.runs()
        survivors = set(pool.daemons) - {"board", victim.agent}

    earlier = [run for run in runs if run.start < struck]
    later = [run for run in runs if run.start >= struck]
    free = min(max([struck, *(run.end for run in earlier if run.agent == agent)]) for agent in survivors)
    rerun = min(run.start for run in later if run.subtask == victim.subtask)
    redone = {run.subtask for run in earlier if run.end < struck} & {run.subtask for run in later}
    return Recovery(struck, free, rerun, len(redone))


def kill() -> Sample:
    recovery = lose_agent(signal.SIGKILL)
    return {
        Figure("kill: free core to running elsewhere", "s", at_most=0.25): recovery.rerun - recovery.core_free,
        Figure("kill: finished subtasks redone", at_most=1): recovery.redone,
    }


def freeze() -> Sample:
    recovery = lose_agent(signal.SIGSTOP)
    return {
        Figure("freeze: signal to running elsewhere", "s", at_most=4): recovery.rerun - recovery.struck,
        Figure("freeze: finished subtasks redone", at_most=1): recovery.redone,
    }


def board() -> Sample:
    parents = stencil(STEPS)
    with new_pool(agents=WIDTH) as pool:
        ledger = submit_stencil(pool)
        reach_halfway(ledger)
        struck = time.time()
        pool.kill("board")
        wait_until(lambda: {run.subtask for run in ledger.runs() if run.end < inf} == set(parents))
        pool.start_board()
        pool.artel("wait", "last")
        runs = ledger.runs()

    made = {run.subtask: run.end for run in sorted(runs, key=lambda run: run.end, reverse=True)}
    # The first steps are left out: the community is still forming then.
    settled = [run for run in runs if run.subtask not in stencil(STEPS // 4)]
    waits = [(run.start, 1000 * (run.start - max(made[name] for name in parents[run.subtask]))) for run in settled]
    return {
        Figure("board: longest wait to start, board up", "ms"): max(wait for start, wait in waits if start < struck),
        Figure("board: longest wait to start, board dead", "ms"): max(wait for start, wait in waits if start >= struck),
    }


def saturation() -> Sample:
    with new_pool(agents=WIDTH) as pool:
        hogs = [subprocess.Popen(["sha256sum", "/dev/zero"]) for _ in range(2 * len(os.sched_getaffinity(0)))]
        try:
            submit_stencil(pool, steps=round(SATURATED_SECONDS / STEP_SECONDS))
            pool.artel("wait", "last")
        finally:
            for hog in hogs:
                hog.kill()
                hog.wait()
        lost = sum(event["event"] == "lost" for event in pool.events())
    return {Figure("saturation: agents declared lost", at_most=0): lost}
