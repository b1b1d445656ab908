"""Turns calls into requests, and their results back into values."""

import hashlib
import importlib
import io
import operator
import os
import pickle
import shlex
import sys
import threading
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle

from ._bridge import Message
from ._futures import CallFuture, CommandFuture, File, Pending

WORKER = "artel-worker.zip"
# Larger ones travel as files, once for each content. These stay in every member's memory until the task ends.
INLINE_PIECE_BYTES_MAX = 2048
INLINE_CALL_BYTES_MAX = 4096
OWN_FILE_BUFFER_BYTES_MIN = 65536

VERSION = "{}.{}".format(*sys.version_info)
# Any Python can run this far, and say that it is the wrong one.
WORKER_MAIN = """\
import os, sys
version = "%d.%d" % sys.version_info[:2]
if version != {version!r}:
    sys.stderr.write(os.environ.get("ARTEL_AGENT", "a node") + " is passed over: ")
    sys.stderr.write("it has Python %s, and the caller has {version}; " % version)
    sys.stderr.write("put python{version} on its PATH\\n")
    sys.exit(127)
import artel_worker
artel_worker.serve({import_paths!r}, {working_folder!r})
"""


def write_worker(place: Path, is_local: bool) -> None:
    """A function's pickle names the insides of the cloudpickle that made it, so that goes along."""
    import_paths = [os.path.abspath(path) for path in sys.path]
    main = WORKER_MAIN.format(
        version=VERSION, import_paths=import_paths, working_folder=os.getcwd() if is_local else None
    )
    with zipfile.ZipFile(place, "w") as archive:
        archive.writestr(zipfile.ZipInfo("__main__.py"), main)
        archive.writestr(zipfile.ZipInfo("artel_worker.py"), Path(__file__).with_name("_worker.py").read_bytes())
        for source in sorted(Path(cloudpickle.__file__).parent.glob("*.py")):
            archive.writestr(zipfile.ZipInfo(f"cloudpickle/{source.name}"), source.read_bytes())


def keys_of_calls(keys: dict[str, Any], is_local: bool) -> dict[str, Any]:
    """The caller's own interpreter comes first, since a shared file system may have it."""
    pythons = (
        ["python3"] if keys.get("conda") else [sys.executable, *([] if is_local else [f"python{VERSION}", "python3"])]
    )
    tries = "".join(
        f"type {python} >/dev/null 2>&1 && exec {python} {WORKER}; " for python in map(shlex.quote, pythons[:-1])
    )
    return {"backup": False, **keys, "worker": f"{tries}exec {shlex.quote(pythons[-1])} {WORKER}", "cache": False}


class Arguments:
    """The large pieces of calls, each in a file that is named by its content."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: set[str] = set()
        self._lock = threading.Lock()

    def name_for(self, content: bytes | memoryview) -> str:
        name = f"argument-{hashlib.sha256(content).hexdigest()[:32]}"
        with self._lock:
            if name not in self._written:
                (self._folder / name).write_bytes(content)
                self._written.add(name)
        return name


class WorkerModule:
    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, ("artel_worker",)


class Call:
    """A function and its arguments, as they were when they were submitted."""

    def __init__(
        self, arguments: Arguments, function: Callable[..., Any], args: tuple[Any, ...], kwargs: Message
    ) -> None:
        self.parents: set[Pending[Any]] = set()
        self.made: set[str] = set()  # The outputs of commands that it reads.
        self.shipped = {WORKER}
        self._arguments = arguments
        pieces = [self._piece(value) for value in (function, *args, *kwargs.values())]
        self.function = hash(pieces[0][0])
        self.packed: tuple[list[tuple[Any, ...]], list[str]] | str = (pieces, list(kwargs))
        self.size = len(pickled := pickle.dumps(self.packed))
        if self.size > INLINE_CALL_BYTES_MAX:
            self.packed, self.size = self._ship(pickled), 0

    def _ship(self, content: bytes | memoryview) -> str:
        self.shipped.add(name := self._arguments.name_for(content))
        return name

    def _piece(self, value: Any) -> tuple[Any, ...]:
        if value is None or type(value) in (int, float, bool):
            return value, None
        buffers: list[str] = []

        def is_kept_inside(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < OWN_FILE_BUFFER_BYTES_MIN:
                return True
            buffers.append(self._ship(buffer.raw()))
            return False

        file = io.BytesIO()
        CallPickler(self, file, is_kept_inside).dump(value)
        return (self._ship(file.getbuffer()) if file.tell() > INLINE_PIECE_BYTES_MAX else file.getvalue()), buffers


class CallPickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    """Has the worker put a value in the place of each future, however deep that lies."""

    def __init__(self, call: Call, file: io.BytesIO, buffer_callback: Callable[[pickle.PickleBuffer], bool]) -> None:
        super().__init__(file, protocol=pickle.HIGHEST_PROTOCOL, buffer_callback=buffer_callback)
        self._call = call

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, File | Pending):
            return super().reducer_override(value)
        self._call.parents.add(value.maker if isinstance(value, File) else value)
        if isinstance(value, CallFuture):
            return operator.methodcaller("value_of", *value.paths), (WorkerModule(),)
        self._call.made.update(paths := [value.path] if isinstance(value, File) else value.paths)
        if isinstance(value, CommandFuture):
            return operator.methodcaller("paths_of", paths), (WorkerModule(),)
        return operator.methodcaller("path_of", *paths), (WorkerModule(),)
