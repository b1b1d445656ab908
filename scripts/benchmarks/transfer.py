"""Large files between agents, beside a bare CURVE stream over the same links."""

import os
import subprocess
import time
from pathlib import Path
from shlex import quote

from .contenders import Rival, new_folder
from .figures import Figure, Sample
from .ledger import Ledger
from .links import Network, new_switch
from .pool import BUILD, Pool, new_pool
from .processes import PATIENCE_SECONDS, cpu_seconds, free_port, peak_bytes
from .workloads import Step

MEBIBYTE = 1 << 20
BIG_BYTES = 1024 * MEBIBYTE
SPREAD_BYTES = 200_000_000
SPREAD_AGENTS = 16
# A virtual machine may give free memory back to its host within about this time, and then be slow to use it again.
# With no pause, each contender would gain from the files that the one before had just removed.
SETTLING_SECONDS = 12
MAKE = f"head -c {BIG_BYTES} /dev/urandom > big"
USE = f"test $(stat -L -c %s big) = {BIG_BYTES}"


def bare_stream(network: Network, mebibytes: int) -> float:
    """Its bytes a second."""
    place = f"{network.address('agent-2')}:{free_port()}"
    take, give = ([str(BUILD / "stream-floor"), side, place, str(mebibytes)] for side in ("take", "give"))
    with subprocess.Popen([*network.on("agent-1"), *give], stdin=subprocess.PIPE):
        return float(subprocess.check_output([*network.on("agent-2"), *take], timeout=PATIENCE_SECONDS))


def move_one(pool: Pool) -> float:
    """The bytes a second, from the maker's end to the reader's start."""
    time.sleep(SETTLING_SECONDS)
    ledger = Ledger(pool.folder)
    make = {"outputs": ["big"], "run": ledger.noting(MAKE), "tags": ["agent-1"]}
    use = {"inputs": ["big"], "run": ledger.noting(USE), "tags": ["agent-2"]}
    pool.run({"subtasks": {"make": make, "use": use}})
    return rate_in(ledger)


def move_one_with(taskvine: Rival) -> float:
    time.sleep(SETTLING_SECONDS)
    with new_folder() as folder:
        ledger = Ledger(folder)
        make, use = (f"ARTEL_SUBTASK=move bash -ec {quote(ledger.noting(command))}" for command in (MAKE, USE))
        taskvine.run(
            [Step("big", make, worker="worker-1"), Step("use", use, ["big"], writes=False, worker="worker-2")], 2
        )
        return rate_in(ledger)


def rate_in(ledger: Ledger) -> float:
    made, used = ledger.runs()
    assert made.agent != used.agent
    return BIG_BYTES / (used.start - made.end)


def loopback_bytes() -> int:
    rows = map(str.split, Path("/proc/net/dev").read_text().splitlines())
    return next(int(row[1]) for row in rows if row[0] == "lo:")


def beside_bare_stream(section: str, ours: float, bare: float, target: float) -> Sample:
    return {
        Figure(f"{section}: bare CURVE stream", "MiB/s"): bare / MEBIBYTE,
        Figure(f"{section}: Artel, maker's end to reader's start", "MiB/s"): ours / MEBIBYTE,
        Figure(f"{section}: Artel / bare stream", at_least=target): ours / bare,
    }


def costs_of(section: str, pool: Pool) -> Sample:
    pool.wait_until_idle()
    pids = pool.processes()
    return {
        Figure(f"{section}: the pool's CPU time", "s"): cpu_seconds(pids),
        Figure(f"{section}: peak memory of any process", "MiB", at_most=64): max(map(peak_bytes, pids)) / MEBIBYTE,
    }


def transfer(rivals: list[Rival]) -> Sample:
    # A Unix socket is used only where both ends have one address, and loopback dials this one from 127.0.0.1.
    with new_pool(2, "--listen", "127.0.0.2") as pool:
        bare = bare_stream(Network(), mebibytes=1024)
        before = loopback_bytes()
        ours = move_one(pool)
        assert loopback_bytes() - before >= BIG_BYTES, "the file did not cross loopback"
        sample = beside_bare_stream("transfer", ours, bare, target=0.6) | costs_of("transfer", pool)
    with new_pool(2) as pool:
        sample[Figure("transfer: Artel, over a Unix socket", "MiB/s")] = move_one(pool) / MEBIBYTE
    for taskvine in (rival for rival in rivals if rival.name == "TaskVine"):
        theirs = move_one_with(taskvine)
        sample[Figure("transfer: TaskVine, unencrypted", "MiB/s")] = theirs / MEBIBYTE
        sample[Figure("transfer: Artel / TaskVine", at_least=1)] = ours / theirs
    return sample


def gigabit() -> Sample:
    with new_switch(megabits=1000) as network, new_pool(2, network=network) as pool:
        bare = bare_stream(network, mebibytes=256)
        return beside_bare_stream("gigabit", move_one(pool), bare, target=0.9) | costs_of("gigabit", pool)


def spread() -> Sample:
    with new_switch(megabits=100) as network, new_pool(SPREAD_AGENTS, network=network) as pool:
        (pool.folder / "big").write_bytes(os.urandom(SPREAD_BYTES))
        read = {"inputs": ["big"], "run": f"test $(stat -c %s big) = {SPREAD_BYTES}"}
        one_copy = SPREAD_BYTES / bare_stream(network, mebibytes=24)
        ours = pool.run({"subtasks": {agent: read | {"tags": [agent]} for agent in pool.agents()}})
        return {
            Figure("spread: one copy, at a bare stream's rate", "s"): one_copy,
            Figure(f"spread: Artel, to {SPREAD_AGENTS} agents", "s"): ours,
            Figure("spread: Artel / one copy", at_most=3): ours / one_copy,
        } | costs_of("spread", pool)
