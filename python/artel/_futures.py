"""Futures whose values stay with the agents until somebody asks for them."""

import os
import pickle
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from ._bridge import Bridge, Message
from ._errors import RemoteTraceback, SubtaskError, error_in

T = TypeVar("T")


def require_done(answer: Message) -> None:
    if answer["state"] != "done":
        raise OSError(answer["reason"]) if answer["state"] == "refused" else error_in(answer)


class Pending(Future[T]):
    """The future of one subtask."""

    def __init__(self, bridge: Bridge, paths: list[str]) -> None:
        super().__init__()
        self.bridge = bridge
        self.paths = paths  # Of its outputs.

    def take_answer(self, answer: Message, later: Callable[[Callable[[], None]], None]) -> None:
        """Completes it, now or through `later`, which runs an action on the same thread."""
        raise NotImplementedError


class CallFuture(Pending[T]):
    """A tiny value comes with the news that the call has ended. Any other is fetched when it is first wanted."""

    def __init__(self, bridge: Bridge, path: str, folder: Path) -> None:
        super().__init__(bridge, [path])
        self.is_wanted = False
        self.stored_as: str | bytes = path  # The output that has its value, or for want of one that pickle itself.
        self._folder = folder
        self._is_remote = False
        self._download: Future[Message] | None = None
        self._pickled: bytes | None = None
        self._loading = threading.RLock()

    def add_done_callback(self, fn: Callable[[Future[T]], object]) -> None:
        self.is_wanted = True  # Or an event loop would wait for the download.
        super().add_done_callback(fn)

    def result(self, timeout: float | None = None) -> T:
        deadline = None if timeout is None else time.monotonic() + timeout
        self.is_wanted = True
        super().result(timeout)
        if self._is_remote:
            self.download().result(None if deadline is None else max(deadline - time.monotonic(), 0))
            with self._loading:
                if self._is_remote:
                    self._result = pickle.loads(self._read_download())
                    self._is_remote, self._pickled = False, None
        return super().result()

    @property
    def is_remote(self) -> bool:
        return self._is_remote

    def download(self) -> Future[Message]:
        with self._loading:
            if self._download is None:
                assert isinstance(self.stored_as, str)
                self._download = self.bridge.fetch(self.stored_as, self._folder / self.paths[0])
            return self._download

    def bring_here(self) -> None:
        """For when the executor's folder is about to go. If it cannot be had, `result` says why."""
        if self.download().result()["state"] == "done":
            with self._loading:
                if self._is_remote:
                    self._read_download()

    def _read_download(self) -> bytes:
        require_done(self.download().result())
        if self._pickled is None:
            place = self._folder / self.paths[0]
            self._pickled = place.read_bytes()
            place.unlink()
        return self._pickled

    def take_answer(self, answer: Message, later: Callable[[Callable[[], None]], None]) -> None:
        if answer["state"] != "done":
            return self.set_exception(as_import_error(error_in(answer)))
        (output,) = answer["outputs"]
        self.stored_as = output.get("path") or bytes.fromhex(output["hex"])
        has_raised = "executable" in output
        if "hex" in output:
            self._complete(lambda: bytes.fromhex(output["hex"]), has_raised)
        elif has_raised or self.is_wanted:
            self.download().add_done_callback(lambda _: later(lambda: self._complete(self._read_download, has_raised)))
        else:
            self._is_remote = True
            self.set_result(None)  # type: ignore[arg-type]
        return None

    def _complete(self, read: Callable[[], bytes], has_raised: bool) -> None:
        try:
            value = pickle.loads(read())
        except BaseException as error:
            self.set_exception(error)
            return
        self._pickled = None
        if has_raised:
            value[0].__cause__ = RemoteTraceback(value[1])
            self.set_exception(value[0])
        else:
            self.set_result(value)


def as_import_error(error: BaseException) -> BaseException:
    """A worker that lacks a module exits, so that other nodes are tried."""
    is_a_lack = isinstance(error, SubtaskError) and error.exit_code == 127
    if not (found := is_a_lack and re.search(r" is passed over, for a missing module: (.*)", str(error))):
        return error
    missing = ModuleNotFoundError(f"{found[1]}, on any node that tried it; install it there")
    missing.__cause__ = error
    return missing


class File:
    """An output of a command. It lies with the agents, and can be had until its executor is shut down."""

    def __init__(self, maker: "CommandFuture", output: Message) -> None:
        self.maker = maker
        self.path: str = output["path"]
        self.size: int = output["size"]
        self._content = bytes.fromhex(output["hex"]) if "hex" in output else None

    def __repr__(self) -> str:
        return f"<artel.File {self.path!r}, {self.size} bytes>"

    def save(self, place: str | os.PathLike[str]) -> Path:
        """Brings it here. It replaces a file, but no directory that has anything in it."""
        target = Path(place).absolute()
        target.parent.mkdir(parents=True, exist_ok=True)
        if self.maker.bridge.ending is not None:
            raise OSError(f"cannot fetch {self.path}, since {self.maker.bridge.ending}; ask for it before shutdown")
        with tempfile.TemporaryDirectory(prefix=".artel-", dir=target.parent) as folder:
            require_done(self.maker.bridge.fetch(self.path, Path(folder, "whole")).result())
            return Path(folder, "whole").replace(target)

    def read_bytes(self) -> bytes:
        if self._content is not None:
            return self._content
        with tempfile.TemporaryDirectory() as folder:
            return self.save(Path(folder, "content")).read_bytes()

    def read_text(self, encoding: str = "utf-8") -> str:
        return self.read_bytes().decode(encoding)


class CommandFuture(Pending[dict[str, File]]):
    """Its result has the outputs that the command has made, by their paths."""

    def __init__(self, bridge: Bridge, paths: list[str], rule: str) -> None:
        super().__init__(bridge, paths)
        self.rule = rule

    def take_answer(self, answer: Message, later: Callable[[Callable[[], None]], None]) -> None:
        if answer["state"] == "done":
            self.set_result({output["path"]: File(self, output) for output in answer["outputs"]})
        else:
            self.set_exception(error_in(answer))


def makers_among(parents: Iterable[Pending[Any]]) -> list[str]:
    return [parent.rule for parent in parents if isinstance(parent, CommandFuture)]
