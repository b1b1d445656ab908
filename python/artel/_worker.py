"""Runs calls on a node, as a `worker`. It travels in a zip file with cloudpickle, and imports nothing of Artel."""

import base64
import importlib
import json
import os
import pickle
import socket
import sys
import traceback
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle

# A plain value, or a pickle and its buffers. Each of those is there as bytes, or by the name of an input.
Piece: TypeAlias = "tuple[Any] | tuple[bytes | str, list[str]]"

NOT_FOUND = 127  # Artel blames the node for this status, and tries another.

home = Path.cwd()
folder = home


class Inherited(BaseException):
    """An argument is the future of a call that has raised. It holds that call's result."""


def path_of(name: str) -> Path:
    """What all calls so far have read lies in the worker's own folder."""
    return folder / name if (folder / name).exists() else home / name


def paths_of(names: list[str]) -> dict[str, Path]:
    return {name: path_of(name) for name in names if path_of(name).exists()}


def value_of(name: str) -> Any:
    path = path_of(name)
    if path.stat().st_mode & 0o100:
        raise Inherited(path.read_bytes())
    with path.open("rb") as file:
        return pickle.load(file)


def content_of(source: bytes | str) -> bytes:
    return source if isinstance(source, bytes) else path_of(source).read_bytes()


def load(piece: Piece) -> Any:
    if len(piece) == 1:
        return piece[0]
    return pickle.loads(content_of(piece[0]), buffers=[bytearray(content_of(name)) for name in piece[1]])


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


def call(encoded: str) -> tuple[bytes, bool]:
    """The pickled result, and whether that is an exception."""
    try:
        source = path_of(encoded[1:]).read_bytes() if encoded.startswith("@") else base64.urlsafe_b64decode(encoded)
        pieces, keywords = pickle.loads(source)
        function, *arguments = map(load, pieces)
        positional = len(arguments) - len(keywords)
        value = function(*arguments[:positional], **dict(zip(keywords, arguments[positional:], strict=True)))
        is_plain = value is None or type(value) in (int, float, bool, str, bytes)
        return (pickle if is_plain else cloudpickle).dumps(value, pickle.HIGHEST_PROTOCOL), False
    except Inherited as inherited:
        return inherited.args[0], True
    except ModuleNotFoundError:
        traceback.print_exc()
        sys.exit(NOT_FOUND)
    except BaseException as error:
        return dump_exception(error), True


def serve(import_paths: list[str], working_folder: str | None) -> None:
    global folder
    sys.path[0] = str(home / sys.path[0])
    sys.path += [path for path in import_paths if path not in sys.path]
    importlib.invalidate_caches()
    artel = socket.socket(fileno=int(os.environ["ARTEL_WORKER_FD"]))
    artel.set_inheritable(False)
    for line in artel.makefile("rb"):
        request = json.loads(line)
        folder = Path(request["folder"])
        os.chdir(working_folder or folder)
        result, has_raised = call(request["env"]["ARTEL_CALL"])
        # The client sees a file's mode without fetching it, so that tells an exception from a value.
        name = f"{request['folder']}/call-{request['env']['ARTEL_CALL_NUMBER']}.pickle"
        with open(os.open(name, os.O_WRONLY | os.O_CREAT, 0o700 if has_raised else 0o600), "wb") as file:
            file.write(result)
        artel.sendall(b'{"exit_code": 0}\n')
