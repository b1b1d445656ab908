"""One large file, from one agent to another."""

from pathlib import Path

from .figures import Figure, Sample
from .ledger import Ledger
from .pool import new_pool

MEBIBYTES = 1024


def status_of(process: Path) -> dict[str, str]:
    try:
        return dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    except OSError:  # It has ended.
        return {}


def peak_mebibytes(status: dict[str, str]) -> float:
    return int(status["VmHWM"].split()[0]) / 1024


def transfer() -> Sample:
    with new_pool(agents=2) as pool:
        ledger = Ledger(pool.folder)
        size = MEBIBYTES << 20
        make = {"tags": ["agent-1"], "outputs": ["big"], "run": ledger.noting(f"head -c {size} /dev/urandom > big")}
        use = {"tags": ["agent-2"], "inputs": ["big"], "run": ledger.noting(f"test $(stat -c %s big) = {size}")}
        pool.run({"subtasks": {"make": make, "use": use}})
        made, used = ledger.runs()
        processes = {int(folder.name): status_of(folder) for folder in Path("/proc").glob("[0-9]*")}
        daemons = {name: daemon.pid for name, daemon in pool.daemons.items()}

    keepers = [status for status in processes.values() if int(status.get("PPid", 0)) in daemons.values()]
    peaks = {
        "sender": peak_mebibytes(processes[daemons["agent-1"]]),
        "receiver": peak_mebibytes(processes[daemons["agent-2"]]),
        "board": peak_mebibytes(processes[daemons["board"]]),
        "larger keeper": max(map(peak_mebibytes, keepers)),
    }
    return {Figure("transfer: maker's end to reader's start", "MiB/s"): MEBIBYTES / (used.start - made.end)} | {
        Figure(f"transfer: peak memory of the {who}", "MiB", at_most=64): peak for who, peak in peaks.items()
    }
