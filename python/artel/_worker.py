"""Runs calls on a node, as a `worker`. It travels in a zip file with cloudpickle, and imports nothing of Artel."""

import base64
import importlib
import json
import os
import pickle
import socket
import sys
import time
import traceback
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle

# A plain value, or a pickle and its buffers. Each of those is there as bytes, or by the name of an input.
Piece: TypeAlias = "tuple[Any, None] | tuple[bytes | str, list[str]]"
# The function and its arguments, of which the last have these keywords.
Packed: TypeAlias = "tuple[list[Piece], list[str]]"

NOT_FOUND = 127  # Artel blames the node for this status, and tries another.
# A group's later calls are left undone after so long, since they have turned out worth a core each.
GROUP_SECONDS_MAX = 0.02
# So that a group's results fit in its receipt.
GROUP_BYTES_MAX = 1500

home = Path.cwd()
folder = home
values: dict[str, bytes | str] = {}  # Of the futures among the arguments: a pickle, or the input that has one.


class Inherited(BaseException):
    """An argument is the future of a call that has raised. It holds that call's result."""


def path_of(name: str) -> Path:
    """What all calls so far have read lies in the worker's own folder."""
    return folder / name if (folder / name).exists() else home / name


def paths_of(names: list[str]) -> dict[str, Path]:
    return {name: path_of(name) for name in names if path_of(name).exists()}


def value_of(name: str) -> Any:
    if isinstance(source := values[name], bytes):
        return pickle.loads(source)
    path = path_of(source)
    if path.stat().st_mode & 0o100:
        raise Inherited(path.read_bytes())
    with path.open("rb") as file:
        return pickle.load(file)


def content_of(source: bytes | str) -> bytes:
    return source if isinstance(source, bytes) else path_of(source).read_bytes()


def load(piece: Piece) -> Any:
    source, buffers = piece
    if buffers is None:
        return source
    return pickle.loads(content_of(source), buffers=[bytearray(content_of(name)) for name in buffers])


def dump_exception(error: BaseException) -> bytes:
    assert error.__traceback__
    lines = "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next))
    told = f"on {os.environ['ARTEL_AGENT']}:\n{lines}"
    try:
        pickled: bytes = cloudpickle.dumps((error, told))
        pickle.loads(pickled)
    except Exception:
        return pickle.dumps((RuntimeError(f"{type(error).__name__}: {error}"), told))
    return pickled


def call(packed: "Packed | str") -> tuple[bytes, bool]:
    """The pickled result, and whether that is an exception."""
    try:
        pieces, keywords = pickle.loads(content_of(packed)) if isinstance(packed, str) else packed
        function, *arguments = map(load, pieces)
        positional = len(arguments) - len(keywords)
        value = function(*arguments[:positional], **dict(zip(keywords, arguments[positional:], strict=True)))
        is_plain = value is None or type(value) in (int, float, bool, str, bytes)
        return (pickle if is_plain else cloudpickle).dumps(value, pickle.HIGHEST_PROTOCOL), False
    except Inherited as inherited:
        return inherited.args[0], True
    except ModuleNotFoundError as error:
        print(f"{os.environ['ARTEL_AGENT']} is passed over, for a missing module: {error}", file=sys.stderr)
        sys.exit(NOT_FOUND)
    except BaseException as error:
        return dump_exception(error), True


def write(name: str, content: bytes, has_raised: bool = False) -> None:
    """The client sees a file's mode without fetching it, so that tells an exception from a value."""
    with open(os.open(f"{folder}/{name}", os.O_WRONLY | os.O_CREAT, 0o700 if has_raised else 0o600), "wb") as file:
        file.write(content)


def call_each(calls: "list[tuple[str, Packed | str]]", group: str | None) -> None:
    """The tiny values of a group go into one output, by their places in it."""
    deadline = time.monotonic() + GROUP_SECONDS_MAX
    tiny: dict[int, bytes] = {}
    room = GROUP_BYTES_MAX if group else 0
    for place, (name, packed) in enumerate(calls):
        result, has_raised = call(packed)
        if has_raised or len(result) > room:
            write(name, result, has_raised)
        else:
            tiny[place] = result
            room -= len(result)
        if time.monotonic() > deadline:
            break
    if group:
        write(group, pickle.dumps(tiny))


def serve(import_paths: list[str], working_folder: str | None) -> None:
    global folder, values
    sys.path[0] = str(home / sys.path[0])
    sys.path += [path for path in import_paths if path not in sys.path]
    importlib.invalidate_caches()
    artel = socket.socket(fileno=int(os.environ["ARTEL_WORKER_FD"]))
    artel.set_inheritable(False)
    for line in artel.makefile("rb"):
        request = json.loads(line)
        folder = Path(request["folder"])
        os.chdir(working_folder or folder)
        payload = pickle.loads(base64.urlsafe_b64decode(request["env"]["ARTEL_CALL"]))
        calls, values, group = pickle.loads(content_of(payload)) if isinstance(payload, str) else payload
        call_each(calls, group)
        artel.sendall(b'{"exit_code": 0}\n')
