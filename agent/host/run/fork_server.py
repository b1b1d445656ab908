"""Artel's interpreter for `preload`: it imports the modules once, and forks a process for each run."""

# It runs as `python -c`, from 3.8 on. What it imports would hide a user's module of that name, so that is little.
from __future__ import annotations

import atexit
import builtins
import ctypes
import gc
import os
import stat
import sys
from io import BufferedReader
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SERVER = sys.modules["__main__"]  # Keeps these globals alive once a script has taken the name.
SOCKET = int(os.environ.pop("ARTEL_WORKER_FD"))
FOLDER = os.getcwd()
INHERITED = dict(os.environ)
LIBC = ctypes.PyDLL(None)
GENERATORS = {"random": "getstate", "numpy.random": "get_state", "torch": "initial_seed"}


class Request:
    def __init__(self, requests: BufferedReader) -> None:
        size = requests.readline()
        if not size:
            os._exit(0)
        modules, self.output, count, *rest = os.fsdecode(requests.read(int(size))).split("\0")
        self.modules = modules.split()
        self.arguments, words = rest[: int(count)], iter(rest[int(count) :])
        variables = {name: next(words) for name in words}
        self.own_variables = {name: value for name, value in variables.items() if INHERITED.get(name) != value}

    def put_own_folder_on_path(self) -> None:
        first = self.arguments[0]
        if first != "-c" and not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
            sys.path[0] = os.getcwd() if first == "-m" else os.path.dirname(os.path.realpath(first))


def flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if stream and not getattr(stream, "closed", False):
            stream.flush()


def has_threads() -> bool:
    return "threading" in sys.modules and sys.modules["threading"].active_count() > 1


def open_files() -> set[str]:
    """But for devices, which have no position to share."""
    links = (f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd"))
    return {link for link in links if os.path.exists(link) and not stat.S_ISCHR(os.stat(link).st_mode)}


def run_files() -> set[tuple[str, int]]:
    folders = (walked for top in (".", os.environ["TMPDIR"]) for walked in os.walk(top))
    paths = (os.path.join(folder, name) for folder, inner, files in folders for name in inner + files)
    return {
        (path, 0 if os.path.isdir(path) else os.lstat(path).st_mtime_ns) for path in paths if "__pycache__" not in path
    }


def has_own_modules() -> bool:
    """Those that are no installed library."""
    libraries = (os.path.dirname(os.__file__), "/site-packages/", "/dist-packages/")
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return any(not any(part in file for part in libraries) for file in files if isinstance(file, str))


def generator_state(library: str) -> object:
    """Of its own random generator. None until the library has been imported."""
    names = getattr(sys.modules.get(library), "__dict__", {})
    if GENERATORS[library] not in names:
        return None
    state = names[GENERATORS[library]]()
    return (state[1].tobytes(), state[2]) if library == "numpy.random" else state


def has_further_generators() -> bool:
    random, numpy = sys.modules.get("random"), sys.modules.get("numpy.random")
    kinds = [type(each) for each in gc.get_objects()]
    in_python = sum(kind is random.Random for kind in kinds) if random else 0
    return in_python > 1 or (sum(issubclass(kind, numpy.BitGenerator) for kind in kinds) if numpy else 0) > 1


def import_watched(request: Request) -> tuple[set[str], dict[str, object]]:
    """Returns the variables that the modules read, with `argv` for the arguments; and the generators' first states."""
    read: set[str] = set()
    first_states: dict[str, object] = dict.fromkeys(GENERATORS)
    environ: Any = type(os.environ)
    plain_import, plain_getitem = builtins.__import__, environ.__getitem__

    def watched_import(*arguments: Any, **keywords: Any) -> ModuleType:
        module = plain_import(*arguments, **keywords)
        first_states.update({name: generator_state(name) for name, state in first_states.items() if state is None})
        return module

    def watched_getitem(self: Any, name: str) -> Any:
        read.add(name)
        return plain_getitem(self, name)

    class WatchedArguments(list):  # type: ignore[type-arg]
        def __getitem__(self, index: Any) -> Any:
            read.update([] if index == 0 else ["argv"])
            return super().__getitem__(index)

        def __len__(self) -> int:
            read.add("argv")
            return super().__len__()

    sys.argv = WatchedArguments(request.arguments[:1])
    builtins.__import__, environ.__getitem__ = watched_import, watched_getitem
    for name in request.modules:
        __import__(name)
    environ.__getitem__ = plain_getitem
    if builtins.__import__ is watched_import:
        builtins.__import__ = plain_import
    return read, first_states


def preload(request: Request) -> str:
    """Returns what the modules have done that a forked run would not see as a new interpreter does, if anything."""
    request.put_own_folder_on_path()
    descriptors, files = open_files(), run_files()
    stdout, printed = os.dup(1), os.memfd_create("stdout")
    os.dup2(printed if request.output else stdout, 1)
    try:
        read, first_states = import_watched(request)
    except ImportError:
        raise
    except BaseException:
        return "fails"  # Perhaps for want of a run's arguments or variables.
    flush()
    LIBC.fflush(None)
    has_printed = os.fstat(printed).st_size > 0
    os.dup2(stdout, 1)
    os.close(stdout)
    os.close(printed)

    is_seeded = any(generator_state(name) != state for name, state in first_states.items())
    hazards = {
        "starts a thread": has_threads(),
        "keeps a file open": open_files() != descriptors,
        "writes a file": run_files() != files,
        "prints": has_printed,
        "reads a loop variable": bool(read & request.own_variables.keys()),
        "reads the arguments": "argv" in read and has_own_modules(),
        "seeds or makes a random generator": has_own_modules() and (is_seeded or has_further_generators()),
    }
    return next((hazard for hazard, is_met in hazards.items() if is_met), "")


def answer(text: str) -> None:
    try:
        os.write(SOCKET, text.encode() + b"\n")
    except BrokenPipeError:
        os._exit(0)


def serve() -> tuple[Request, bool]:
    """Returns only in a forked process, which is made before its request comes; and says if it may exit quickly."""
    os.set_inheritable(SOCKET, False)
    with open(SOCKET, "rb") as requests:
        first = [Request(requests)]
        if hazard := preload(first[0]):
            answer(f'{{"refusal": "{hazard}"}}')
            os._exit(0)
        if first[0].arguments[0] == "-m":
            __import__("runpy")
        has_only_libraries = not has_own_modules()
        gc.freeze()  # Or each run's collections would copy all the modules' pages.
        while child := os.fork():
            first.clear()
            _, status = os.waitpid(child, 0)
            answer(f'{{"exit_code": {-os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)}}}')
        # These drew a seed as they were imported, so every run would get the same numbers.
        for name in ("numpy.random", "torch"):
            if name in sys.modules:
                sys.modules[name].seed()
        return first[0] if first else Request(requests), has_only_libraries


def enter(request: Request) -> None:
    """Makes this process look like one that was started for the run."""
    os.chdir(FOLDER)  # It may have been made anew.
    os.environ.update(request.own_variables)
    request.put_own_folder_on_path()
    for path in [path for path in sys.path_importer_cache if path.startswith(FOLDER)]:
        del sys.path_importer_cache[path]
    if request.output:
        file = os.open(request.output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        os.dup2(file, 1)
        os.close(file)
    if hasattr(sys, "orig_argv"):
        sys.orig_argv[-2:] = request.arguments


def execute(arguments: list[str]) -> None:
    sys.modules["__main__"] = main = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    first = arguments[0]
    sys.argv = [first, *arguments[2:]] if first in ("-m", "-c") else arguments
    if first == "-m":
        sys.modules["runpy"].run_module(arguments[1], run_name="__main__", alter_sys=True)
    elif first == "-c":
        exec(compile(arguments[1], "<string>", "exec", dont_inherit=True), vars(main))
    elif os.path.isfile(first) and not first.endswith((".pyc", ".pyz", ".zip")):
        path = os.path.abspath(first)
        vars(main).update(__file__=path, __cached__=None)
        with open(path, "rb") as script:
            source = script.read()
        exec(compile(source, path, "exec", dont_inherit=True), vars(main))
    else:
        os.execv(sys.executable, [sys.executable, *arguments])


def exit_quickly(modules_preloaded: int) -> None:
    """Spares the interpreter taking the libraries apart, which costs more than all the rest. It returns if there is a
    thread to wait for, or a file that may have to be flushed."""
    if has_threads():
        return
    atexit._run_exitfuncs()
    if len(os.listdir("/proc/self/fd")) > 4:  # The three streams, and the listing's own.
        return
    while len(sys.modules) > modules_preloaded:
        sys.modules.popitem()
    del sys.modules["__main__"]
    gc.collect()
    flush()
    LIBC.exit(0)


def main() -> None:
    request, may_exit_quickly = serve()
    modules_preloaded = len(sys.modules)
    try:
        enter(request)
        execute(request.arguments)
    except SystemExit as stop:
        if stop.code is not None and not (isinstance(stop.code, int) and stop.code == 0):
            raise
    except Exception as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)
    if may_exit_quickly:
        exit_quickly(modules_preloaded)
    gc.unfreeze()  # Or what the preloaded modules hold would never be finalized.


main()
