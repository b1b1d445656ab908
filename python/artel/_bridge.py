"""Talks to `artel bridge`, which speaks the pool's protocol for us. docs/internals/bridge.md has the lines."""

import contextlib
import itertools
import json
import logging
import subprocess
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from ._errors import BrokenPool
from ._program import find_program

Message = dict[str, Any]
Listener = Callable[[Message], object]

log = logging.getLogger("artel")


class Bridge:
    """Each request gets one answer. Listeners are called on a thread of the bridge's, and must not block."""

    def __init__(self, options: list[str], folder: Path, on_cores: Callable[[], object]) -> None:
        self.task = ""
        self.cores = 0
        self._on_cores = on_cores
        self._listeners: dict[int, Listener] = {}
        self._ids = itertools.count()
        self._writing = threading.Lock()
        self._ending: str | None = None
        self._opened: Future[None] = Future()
        # In a session of its own, since Ctrl-C in a notebook is meant for one cell.
        self._process = subprocess.Popen(
            [find_program(), "bridge", f"--own-folder={folder}", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self._reader = threading.Thread(target=self._read, name="artel-bridge", daemon=True)
        self._reader.start()

    def wait_until_open(self) -> None:
        self._opened.result()

    @property
    def ending(self) -> str | None:
        """Why it takes no more requests."""
        return self._ending

    def ask(self, requests: Iterable[tuple[Message, Listener]]) -> None:
        lines = []
        for request, listener in requests:
            request["id"] = number = next(self._ids)
            self._listeners[number] = listener
            lines.append(json.dumps(request))
        if lines:
            self._write("\n".join(lines))
        if self._ending is not None:
            self._break_off()

    def fetch(self, path: str, place: Path) -> Future[Message]:
        answer: Future[Message] = Future()
        self.ask([({"fetch": path, "to": str(place)}, answer.set_result)])
        return answer

    def close(self) -> None:
        """Returns once the task has ended."""
        self._write('{"close": true}')
        self._reader.join()

    def abort(self) -> None:
        """Cancels the task, and returns once its commands are told to stop."""
        self._ending = self._ending or "the executor was aborted"
        self._process.terminate()
        self._reader.join()

    def _write(self, lines: str) -> None:
        # If the bridge has gone, the reader says so to every listener.
        with self._writing, contextlib.suppress(BrokenPipeError, ValueError):
            self._stdin.write(lines.encode() + b"\n")
            self._stdin.flush()

    def _read(self) -> None:
        ending = "`artel bridge` has died"
        for line in self._stdout:
            if not line.endswith(b"\n"):
                break
            answer = json.loads(line)
            if "id" in answer:
                self._listeners.pop(answer["id"], lambda _: None)(answer)
            elif "task" in answer:
                self._take_news(answer)
            else:
                ending = answer.get("error") or f"the task has ended: {answer['ended']}; {answer['reason']}".rstrip(
                    "; "
                )
        self._process.wait()
        self._stdout.close()
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._stdin.close()
        self._ending = self._ending or ending
        if not self._opened.done():
            self._opened.set_exception(BrokenPool(self._ending))
        self._break_off()

    def _take_news(self, news: Message) -> None:
        self.task, self.cores = news["task"], news["cores"]
        if news["waits"]:
            log.warning("task %s is waiting: %s", self.task, news["waits"])
        self._on_cores() if self._opened.done() else self._opened.set_result(None)

    def _break_off(self) -> None:
        with contextlib.suppress(KeyError):
            while True:
                self._listeners.popitem()[1]({"state": "broken", "reason": self._ending})
