"""The package's way in."""

import functools
import itertools
import json
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent import futures
from pathlib import PurePosixPath
from types import TracebackType
from typing import Any, Literal, ParamSpec, TypeVar

from ._bridge import Message
from ._calls import WORKER, Arguments, Call, keys_of_calls, write_worker
from ._futures import CallFuture, CommandFuture, File, Pending, makers_among
from ._open_task import OpenTask
from ._window import Job

P = ParamSpec("P")
T = TypeVar("T")
Path = str | os.PathLike[str]
Input = Path | File | CommandFuture | Mapping[str, Path]


class Executor(futures.Executor):
    """Runs functions and commands as the subtasks of one open task.

    `pool` is a user's pool file, by default that of $ARTEL_POOL. With none, it starts a pool on this machine: so many
    `agents`, each with so many `cores`. `keys` are those of a subtask in a task file, and hold for every call.
    With `logs`, what they print comes to our stderr. With `group`, very many quick calls share subtasks.
    """

    def __init__(
        self,
        pool: Path | None = None,
        agents: int = 1,
        cores: int | None = None,
        *,
        name: str = "python",
        priority: int = 0,
        logs: bool = True,
        group: bool = True,
        **keys: Any,
    ) -> None:
        if isinstance(pool, int) or "max_workers" in keys:
            raise TypeError("the pool decides how many calls run at once; for one on this machine, give cores=N")
        if agents < 1 or (cores is not None and cores < 1):
            raise ValueError("agents and cores must be at least 1")
        pool = pool or os.environ.get("ARTEL_POOL") or None
        options = [f"--name={name}", f"--priority={priority}", f"--folder={os.getcwd()}"]
        options += ["--logs"] if logs else []
        if pool is not None:
            if agents != 1 or cores is not None:
                raise ValueError("agents and cores are for a pool on this machine; drop them, or pool and $ARTEL_POOL")
            options.append(f"--pool={os.path.abspath(pool)}")
        else:
            options += [f"--agents={agents}", *([f"--cores={cores}"] if cores else [])]
            options += [f"--secret={secret}" for secret in listed(keys.get("secrets") or [])]
        self._is_local = pool is None
        self._task = OpenTask(options, plain(keys_of_calls(keys, self._is_local)), group)
        self._arguments = Arguments(self._task.folder)
        self._numbers = itertools.count(1)
        self._makers: dict[str, CommandFuture] = {}
        self._rules = {"call"}
        self._lock = threading.Lock()
        self._has_worker = False
        weakref.finalize(self, self._task.shut_down_soon).atexit = False

    @property
    def task(self) -> str:
        """The id by which `artel status` and the other commands know it."""
        return self._task.bridge.task

    @property
    def _max_workers(self) -> int:
        """Dask and joblib go by it."""
        return max(self._task.bridge.cores, 1)

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> futures.Future[T]:
        """A future of this executor, anywhere among the arguments, is waited for and stands for its result."""
        self._task.require_open()
        with self._lock:
            if not self._has_worker:
                write_worker(self._task.folder / WORKER, self._is_local)
                self._has_worker = True
        future: CallFuture[T] = CallFuture(self._task.bridge, f"call-{next(self._numbers)}.pickle", self._task.folder)
        try:
            call = Call(self._arguments, fn, args, kwargs)
        except Exception as error:
            future.set_exception(error)
            return future
        self._task.add(Job(future, call), call.parents)
        return future

    def map(
        self, fn: Callable[..., T], *iterables: Iterable[Any], timeout: float | None = None, chunksize: int = 1
    ) -> Iterator[T]:
        """One subtask takes `chunksize` calls."""
        if chunksize < 1:
            raise ValueError("chunksize must be >= 1.")
        eager = Eager(self)
        if chunksize == 1:
            return eager.map(fn, *iterables, timeout=timeout)
        calls = zip(*iterables, strict=False)
        chunks = iter(lambda: list(itertools.islice(calls, chunksize)), [])
        results = eager.map(
            functools.partial(lambda f, chunk: [f(*args) for args in chunk], fn), chunks, timeout=timeout
        )
        return (result for chunk in results for result in chunk)

    def command(
        self,
        run: str,
        inputs: Iterable[Input] = (),
        outputs: Iterable[Path] = (),
        *,
        optional_outputs: Iterable[Path] = (),
        name: str = "command",
        **keys: Any,
    ) -> CommandFuture:
        """Runs a shell command as a task file's subtask would, with that subtask's other `keys`.

        Paths are literal, and a directory's ends with '/'. An input is an earlier command's output, by its path, File
        or future; a file here, which is shipped; an absolute path; or a mapping from paths to the files to ship there.
        """
        if isinstance(run, list | tuple):
            raise TypeError("a command is one string for the shell; shlex.join makes one of a list")
        declared = [{"path": normal(path)} for path in listed(outputs)]
        declared += [{"path": normal(path), "optional": True} for path in listed(optional_outputs)]  # type: ignore[dict-item]
        parents: set[Pending[Any]] = set()
        with self._lock:
            wanted = {read["path"]: read for each in listed(inputs) for read in self._reads_for(each, parents)}
            future = CommandFuture(self._task.bridge, [output["path"] for output in declared], self._new_rule(name))
            request = {
                "rule": future.rule,
                "makers": makers_among(parents),
                "keys": plain({**keys, "run": run}),
                "inputs": list(wanted.values()),
                "outputs": declared,
            }
            for path in future.paths:
                self._makers[path.rstrip("/")] = future
        self._task.add(Job(future, request), parents)
        return future

    def _new_rule(self, name: str) -> str:
        stem = re.sub(r"[^\w.-]+", "_", name)[:200]
        rule = stem if stem not in self._rules else f"{stem}-{next(self._numbers)}"
        self._rules.add(rule)
        return rule

    def _reads_for(self, given: Input, parents: set[Pending[Any]]) -> list[Message]:
        if isinstance(given, File | CommandFuture):
            parents.add(given.maker if isinstance(given, File) else given)
            return [{"path": path} for path in ([given.path] if isinstance(given, File) else given.paths)]
        if isinstance(given, Mapping):
            return [shipped(normal(path), source) for path, source in given.items()]
        path = normal(given)
        if path.startswith("/"):
            return [{"path": path}]
        # A directory that is made is taken whole.
        for made in map(str, (PurePosixPath(path), *PurePosixPath(path).parents)):
            if maker := self._makers.get(made):
                parents.add(maker)
                return [{"path": made if made in maker.paths else made + "/"}]
        return [shipped(path, path)]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._task.shut_down(wait, cancel_futures)

    def abort(self) -> None:
        """Cancels the task, which stops what is running too. Those futures raise BrokenPool."""
        self._task.abort()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> Literal[False]:
        try:
            self.abort() if isinstance(error, KeyboardInterrupt) else self.shutdown()
        except KeyboardInterrupt:
            self.abort()
            raise
        return False


class Eager(futures.Executor):
    """Submits calls whose values are sure to be asked for."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> futures.Future[T]:
        future = self._executor.submit(fn, *args, **kwargs)
        assert isinstance(future, CallFuture)
        future.is_wanted = True
        return future


def listed(values: Any) -> list[Any]:
    """People give one path where a list is meant."""
    return [values] if isinstance(values, str | os.PathLike | File | Pending | Mapping) else list(values)


def plain(keys: Message) -> Any:
    return json.loads(json.dumps(keys, default=os.fspath))


def normal(path: Path) -> str:
    text = os.fspath(path)
    text.encode()  # A name that is not UTF-8 is refused here, and not by the bridge.
    return str(PurePosixPath(text)) + ("/" if text.endswith("/") else "")


def shipped(path: str, source: Path) -> Message:
    os.stat(source)
    return {
        "path": path.rstrip("/") + ("/" if os.path.isdir(source) else ""),
        "source": normal(os.path.abspath(source)),
    }
