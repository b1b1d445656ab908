"""What a future raises when Artel, and not the function, has failed."""

from concurrent.futures import BrokenExecutor
from typing import Any


class BrokenPool(BrokenExecutor):
    """The pool cannot be reached, or the task has ended before its time."""


class SubtaskError(Exception):
    """A command has failed, or the process of a call has died. It may be one that this future depends on."""

    def __init__(self, subtask: str, agent: str, reason: str, exit_code: int | None, stderr: str) -> None:
        super().__init__(subtask, agent, reason, exit_code, stderr)
        self.subtask, self.agent, self.reason, self.exit_code, self.stderr = subtask, agent, reason, exit_code, stderr

    def __str__(self) -> str:
        return f"{self.subtask} failed on {self.agent}: {self.reason}\n{self.stderr}".rstrip()


class RemoteTraceback(Exception):
    """The cause of an exception that a function has raised on another machine."""


def error_in(answer: dict[str, Any]) -> BaseException:
    """For an answer of the bridge whose state is not `done`."""
    if answer["state"] == "broken":
        return BrokenPool(answer["reason"])
    if answer["state"] == "refused":
        return ValueError(answer["reason"])
    return SubtaskError(*(answer[key] for key in ("subtask", "agent", "reason", "exit_code", "stderr")))
