"""Runs jobs that think in the client's paths on a pool, and brings their outputs back. It needs no Snakemake.

In a task each path is made once, while a job may be tried again and a file may be rewritten. So every version of a
file gets a name of its own there, and `_stage.py` moves it to its place.
"""

import itertools
import json
import os
import shlex
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import artel

from . import _stage

Stamp = dict[str, tuple[int, int, int]]
TIME_MARKER = ".snakemake_timestamp"


@dataclass(frozen=True)
class Plan:
    """One job. Its paths are the client's, and an output that is a directory ends with '/'."""

    name: str
    script: Path | None  # Python, which gets the path of a JSON file that has the `details`.
    details: Any = None
    inputs: Sequence[str] = ()
    absolute_inputs: Sequence[str] = ()  # They are used where they lie.
    outputs: Sequence[str] = ()  # They get their times in this order. Any of them may be left out.
    keys: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    future: artel.CommandFuture
    name: str
    outputs: dict[str, str]  # From the client's paths to the task's.
    status: str


@dataclass(frozen=True)
class Version:
    """A file or directory that the pool has, and how the client's copy looked when the two were the same."""

    name: str
    stamp: Stamp
    is_made: bool


class Dispatcher:
    """One thread may `start` jobs while others `finish` them. The files in `scratch` must outlast the executor."""

    def __init__(
        self,
        executor: artel.Executor,
        scratch: Path,
        bundle: Path | None = None,
        python: str | None = None,
        prelude: str | None = None,
    ) -> None:
        self._executor, self._scratch, self._bundle = executor, scratch, bundle
        self._numbers = itertools.count(1)
        self._versions: dict[str, Version] = {}
        self._lock = threading.Lock()
        own = shlex.quote(sys.executable)
        program = shlex.quote(python) if python else f'"$(command -v {own} || echo python3)"'
        # The prelude may load modules, so it runs in this shell, and it may leave the folder.
        self._command = f"{program} stage.py"
        if prelude:
            self._command = f'artel_folder=$PWD\neval {shlex.quote(prelude)}\ncd "$artel_folder"\n{self._command}'

    def start(self, plan: Plan) -> Run:
        with self._lock:
            versions = {path: self._version_of(path) for path in outermost(plan.inputs)}
            return self._post(plan, versions)

    def finish(self, run: Run) -> int:
        """Waits for the job, saves what it has made, even if it has failed, and returns its exit status."""
        files = run.future.result()
        made = {path: files[name] for path, name in run.outputs.items() if name in files}
        for path in sorted(made):  # A directory comes before what lies in it.
            if made[path].path.endswith("/"):
                _stage.remove(Path(path))
            made[path].save(path)
        for path in made:
            marker = Path(path, TIME_MARKER)
            os.utime(marker if marker.exists() else path)
        versions = {path: Version(file.path, stamp_of(path), is_made=True) for path, file in made.items()}
        with self._lock:
            self._versions.update(versions)
        return int(files[run.status].read_text())

    def _post(self, plan: Plan, versions: dict[str, Version]) -> Run:
        number = next(self._numbers)
        outputs = {
            os.path.abspath(path): f"made/{number}/{index}" + ("/" if path.endswith("/") else "")
            for index, path in enumerate(plan.outputs)
        }
        status, plan_name, plan_file = f"made/{number}/status", f"plans/{number}", self._scratch / f"{number}.json"
        shipped: dict[str, str | Path] = {"stage.py": _stage.__file__, plan_name: plan_file}
        shipped |= {version.name: path for path, version in versions.items() if not version.is_made}
        script = f"scripts/{plan.script.name}" if plan.script else None
        if script and plan.script:
            shipped[script] = plan.script
        bundle = "bundle.tar" if script and self._bundle else None
        if bundle and self._bundle:
            shipped[bundle] = self._bundle
        content = {
            "folder": os.getcwd().lstrip("/"),
            "bundle": bundle,
            "script": script,
            "details": plan.details,
            "inputs": {path.lstrip("/"): version.name for path, version in versions.items()},
            "outputs": {path.lstrip("/"): name for path, name in outputs.items()},
            "status": status,
        }
        plan_file.write_text(json.dumps(content))
        name = f"{plan.name}-{number}"
        future = self._executor.command(
            f"{self._command} {plan_name}",
            [shipped, *(version.name for version in versions.values() if version.is_made), *plan.absolute_inputs],
            [status],
            optional_outputs=outputs.values(),
            name=name,
            cache=False,  # Snakemake has decided that the job must run.
            **plan.keys,
        )
        return Run(future, name, outputs, status)

    def _version_of(self, path: str) -> Version:
        stamp = stamp_of(path)
        if path not in self._versions and os.path.isfile(path):
            self._split_directory_around(path)
        if path not in self._versions or self._versions[path].stamp != stamp:
            self._versions[path] = Version(f"shipped/{next(self._numbers)}", stamp, is_made=False)
        return self._versions[path]

    def _split_directory_around(self, path: str) -> None:
        """Artel gives a reader all of a made directory. One that is taken apart on a node can be read by the file."""
        for folder in map(str, Path(path).parents):
            whole = self._versions.get(folder)
            if whole and whole.is_made and os.path.relpath(path, folder) in whole.stamp:
                stamps = {os.path.join(folder, inner): {".": stamp} for inner, stamp in whole.stamp.items()}
                parts = self._post(Plan("split", None, outputs=list(stamps)), {folder: whole}).outputs
                for part, name in parts.items():
                    self._versions.setdefault(part, Version(name, stamps[part], is_made=True))
                return


def outermost(paths: Sequence[str]) -> list[str]:
    """Absolute, each once, and without those that come with a directory."""
    unique = dict.fromkeys(os.path.abspath(path) for path in paths)
    return [path for path in unique if not any(str(folder) in unique for folder in Path(path).parents)]


def stamp_of(path: str) -> Stamp:
    """Changes when the file does, or any file in the directory."""
    files = [path]
    if os.path.isdir(path):
        found = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
        files = [file for file in found if os.path.basename(file) != TIME_MARKER and os.path.exists(file)]
    states = {os.path.relpath(file, path): os.stat(file) for file in files}
    return {name: (state.st_ino, state.st_size, state.st_mtime_ns) for name, state in states.items()}
