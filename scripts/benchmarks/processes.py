"""Running and waiting for processes, and what /proc says of them."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

PATIENCE_SECONDS = 600


def wait_until(condition: Callable[[], object], interval: float = 0.02) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting after {PATIENCE_SECONDS} s")
        time.sleep(interval)


def run_checked(
    words: Sequence[object], folder: Path, environment: Mapping[str, str] | None = None, timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    """Its output is shown only if it fails."""
    command = list(map(str, words))
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=timeout)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{result.stderr}{result.stdout}")
    return result


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def is_listening(pid: int, port: int) -> bool:
    """In that process's network. It asks the kernel, since a connection would be taken for a worker's."""
    tables = Path(f"/proc/{pid}/net").glob("tcp*")
    rows = (line.split() for table in tables for line in table.read_text().splitlines())
    return any(row[1].endswith(f":{port:04X}") and row[3] == "0A" for row in rows)


def family_of(pid: int) -> list[int]:
    """A process and its descendants, which for an idle agent are its keepers."""
    family = [pid]
    for member in family:
        with contextlib.suppress(OSError):  # It has just ended.
            for thread in Path(f"/proc/{member}/task").iterdir():
                family += map(int, (thread / "children").read_text().split())
    return family


def kill_family(pid: int) -> None:
    for member in family_of(pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def peak_bytes(pid: int) -> int:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def cpu_seconds(pids: Iterable[int]) -> float:
    """By each process's CPU clock, which counts nanoseconds, and threads that have ended."""
    return sum(time.clock_gettime_ns(~pid << 3 | 2) for pid in pids) / 1e9
