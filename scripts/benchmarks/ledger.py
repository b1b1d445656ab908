"""Commands that note where and when they ran, so that no figure rests on what Artel believes."""

from dataclasses import dataclass
from math import inf
from pathlib import Path
from shlex import quote


@dataclass
class Run:
    subtask: str
    agent: str
    start: float  # As time.time() gives it.
    end: float = inf


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "ledger"
        self._file.touch()

    def noting(self, command: str) -> str:
        rest = f'"$ARTEL_SUBTASK $ARTEL_AGENT $EPOCHREALTIME" >> {quote(str(self._file))}'
        return f"echo start {rest}; {command}; echo end {rest}"

    def runs(self) -> list[Run]:
        """In the order that they started."""
        runs = []
        latest = {}
        for line in self._file.read_text().split("\n")[:-1]:
            kind, subtask, agent, time = line.split()
            if kind == "start":
                latest[subtask, agent] = Run(subtask, agent, float(time))
                runs.append(latest[subtask, agent])
            else:
                latest[subtask, agent].end = float(time)
        return runs

    def runs_of(self, subtask: str) -> list[Run]:
        return [run for run in self.runs() if run.subtask == subtask]
