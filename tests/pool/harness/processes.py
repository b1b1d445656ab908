"""Starting the binary, waiting for conditions, and finding out what is still alive."""

import contextlib
import json
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "examples"
ARTEL = Path(os.environ.get("ARTEL", ROOT / "build" / "artel")).resolve()
SANITIZERS = os.environ.get("ARTEL_SANITIZE", "")
# Seconds. Only a failing test waits this long.
PATIENCE = 300.0 if SANITIZERS else 60.0

Found = TypeVar("Found")


def wait_until(condition: Callable[[], Found | None], what: str) -> Found:
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return found


def artel(*words: object, expect: int = 0, program: Path = ARTEL) -> "subprocess.CompletedProcess[str]":
    """Runs a command to its end, and checks its exit code. Output that is not UTF-8 fails the test."""
    command = [str(program), *map(str, words)]
    ended = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=PATIENCE, check=False)
    assert ended.returncode == expect, f"{command} exited with {ended.returncode}:\n{ended.stdout}{ended.stderr}"
    return ended


def artel_json(*words: object, expect: int = 0) -> Any:
    return json.loads(artel(*words, "--json", expect=expect).stdout)


def answers(question: str, *subtask: str) -> dict[str, str]:
    """What `explain` says to one question about the local pool's last task, by subtask."""
    findings = artel_json("explain", "last", *subtask)["findings"]
    return {finding["subtask"]: finding["answer"] for finding in findings if finding["question"] == question}


def is_alive(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1] not in b"ZX"
    except OSError:
        return False


def parent_of(pid: int) -> int:
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


def processes_marked(mark: str) -> dict[int, list[str]]:
    """The live processes whose environment or command line holds `mark`, with their command lines."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            command = (folder / "cmdline").read_bytes()
            if os.fsencode(mark) in command + (folder / "environ").read_bytes():
                found[int(folder.name)] = os.fsdecode(command).split("\0")
    return found


class Process:
    """A command in the background, with its output in files."""

    def __init__(self, log: Path, words: Sequence[object], wrapper: Sequence[str] = (), program: Path = ARTEL) -> None:
        self._stdout = log.with_suffix(".out")
        self._stderr = log.with_suffix(".log")
        with self._stdout.open("ab") as stdout, self._stderr.open("ab") as stderr:
            command = [*wrapper, str(program), *map(str, words)]
            self._child = subprocess.Popen(command, stdout=stdout, stderr=stderr, start_new_session=True)
        self.pid = self._child.pid

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.read_text(errors="replace")

    def is_running(self) -> bool:
        return self._child.poll() is None

    def wait_to_say(self, text: str) -> None:
        wait_until(lambda: text in self.stderr or not self.is_running(), f"it says {text!r}")
        assert text in self.stderr

    def signal(self, number: int) -> None:
        self._child.send_signal(number)

    def wait(self) -> int:
        return self._child.wait(PATIENCE)

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
