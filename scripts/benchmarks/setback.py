"""The time that is lost with a worker, when it is killed halfway through four chains."""

import time
from math import inf
from shlex import quote

from . import workloads
from .contenders import Artel, Contender, Rival, new_folder
from .figures import Figure, Sample
from .ledger import Ledger, Run
from .processes import kill_family, wait_until

WIDTH = 4
LENGTH = 20
STEP_SECONDS = 0.5
FILE_BYTES = 1 << 20
HALF = WIDTH * LENGTH // 2


def extra_seconds(contender: Contender) -> float:
    """From the first command's start to the results, less twice the first half of that."""
    with new_folder() as folder:
        ledger = Ledger(folder)
        steps = workloads.ring(WIDTH, LENGTH, workloads.sleep_and_copy(STEP_SECONDS, FILE_BYTES), reach=0)
        for step in steps:
            step.command = f"ARTEL_SUBTASK={step.name} bash -c {quote(ledger.noting(step.command))}"

        def ended() -> list[Run]:
            return sorted((run for run in ledger.runs() if run.end < inf), key=lambda run: run.end)

        def kill_halfway(workers: dict[str, int]) -> None:
            wait_until(lambda: len(ended()) >= HALF)
            time.sleep(0.4 * STEP_SECONDS)
            kill_family(workers[ended()[-1].agent])

        end = contender.run(steps, WIDTH, kill_halfway).end
        start = ledger.runs()[0].start
        return end - start - 2 * (ended()[HALF - 1].end - start)


def setback(rivals: list[Rival]) -> Sample:
    """The other rivals make a lost worker's whole chain again, which takes several times as long."""
    ours = extra_seconds(Artel())
    sample = {Figure("setback: Artel", "s"): ours}
    for rival in (rival for rival in rivals if rival.name == "Makeflow"):
        theirs = sample[Figure("setback: Makeflow", "s")] = extra_seconds(rival)
        sample[Figure("setback: Artel / Makeflow", at_most=1)] = ours / theirs
    return sample
