"""Large files between agents, beside a bare CURVE stream over the same links."""

import os
import subprocess

from .figures import Figure, Sample
from .ledger import Ledger
from .links import Network, new_switch
from .pool import BUILD, Pool, new_pool
from .processes import PATIENCE_SECONDS, cpu_seconds, free_port, peak_bytes

MEBIBYTE = 1 << 20
BIG_BYTES = 1024 * MEBIBYTE
SPREAD_BYTES = 200_000_000
SPREAD_AGENTS = 16


def bare_stream(network: Network, mebibytes: int) -> float:
    """Its bytes a second."""
    place = f"{network.address('agent-2')}:{free_port()}"
    take, give = ([str(BUILD / "stream-floor"), side, place, str(mebibytes)] for side in ("take", "give"))
    with subprocess.Popen([*network.on("agent-1"), *give], stdin=subprocess.PIPE):
        return float(subprocess.check_output([*network.on("agent-2"), *take], timeout=PATIENCE_SECONDS))


def move_one(section: str, network: Network, bare_mebibytes: int, target: float) -> Sample:
    with new_pool(2, network=network) as pool:
        ledger = Ledger(pool.folder)
        make = {"outputs": ["big"], "run": ledger.noting(f"head -c {BIG_BYTES} /dev/urandom > big")}
        use = {"inputs": ["big"], "run": ledger.noting(f"test $(stat -c %s big) = {BIG_BYTES}")}
        bare = bare_stream(network, bare_mebibytes)
        pool.run({"subtasks": {"make": make | {"tags": ["agent-1"]}, "use": use | {"tags": ["agent-2"]}}})
        made, used = ledger.runs()
        ours = BIG_BYTES / (used.start - made.end)
        return {
            Figure(f"{section}: bare CURVE stream", "MiB/s"): bare / MEBIBYTE,
            Figure(f"{section}: Artel, maker's end to reader's start", "MiB/s"): ours / MEBIBYTE,
            Figure(f"{section}: Artel / bare stream", at_least=target): ours / bare,
        } | costs_of(section, pool)


def costs_of(section: str, pool: Pool) -> Sample:
    pool.wait_until_idle()
    pids = pool.processes()
    return {
        Figure(f"{section}: the pool's CPU time", "s"): cpu_seconds(pids),
        Figure(f"{section}: peak memory of any process", "MiB", at_most=64): max(map(peak_bytes, pids)) / MEBIBYTE,
    }


def transfer() -> Sample:
    return move_one("transfer", Network(), bare_mebibytes=1024, target=0.6)


def gigabit() -> Sample:
    with new_switch(megabits=1000) as network:
        return move_one("gigabit", network, bare_mebibytes=256, target=0.9)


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
