"""Task files whose commands report to the test and wait for its cue."""

import fcntl
import json
import shlex
from collections import Counter
from pathlib import Path
from typing import IO, Any, NamedTuple

from harness.processes import wait_until


def write_task(subtasks: dict[str, Any], **keys: Any) -> Path:
    path = Path("task.yaml")
    path.write_text(json.dumps({"name": "trial", "subtasks": subtasks, **keys}, ensure_ascii=False, indent=1))
    return path


def contents(folder: str | Path = "results") -> dict[str, str]:
    """Every file under a folder, hidden ones too, but for the record of deliveries."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".artel-delivered")
    return {str(path.relative_to(folder)): path.read_text() for path in files}


class Run(NamedTuple):
    subtask: str
    agent: str
    pid: int


class Stage:
    """Gives out shell fragments. The ledger that they keep owes nothing to Artel's own account of a task."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self._ledger = folder / "ledger"
        self._ledger.touch()
        self._gates: dict[str, IO[str]] = {}
        self.note = f'echo "$ARTEL_SUBTASK $ARTEL_AGENT $$" >> {self.path("ledger")}'

    def path(self, name: str) -> str:
        return shlex.quote(str(self.folder / name))

    def gate(self, name: str = "gate") -> str:
        """A fragment that notes the run, then blocks until the gate is open."""
        if name not in self._gates:
            self._gates[name] = (self.folder / name).open("w")
            fcntl.flock(self._gates[name], fcntl.LOCK_EX)
        return f"{self.note}; flock --shared {self.path(name)} true"

    def open(self, name: str = "gate") -> None:
        self._gates[name].close()

    def open_all(self) -> None:
        for name in self._gates:
            self.open(name)

    def runs(self, prefix: str = "") -> list[Run]:
        lines = (line.split() for line in self._ledger.read_text().split("\n")[:-1])
        return [Run(subtask, agent, int(pid)) for subtask, agent, pid in lines if subtask.startswith(prefix)]

    def counts(self) -> Counter[str]:
        return Counter(run.subtask for run in self.runs())

    def wait_for(self, prefix: str, runs: int = 1) -> list[Run]:
        wait_until(lambda: len(self.runs(prefix)) >= runs, f"{runs} run(s) of {prefix!r} have started")
        return self.runs(prefix)
