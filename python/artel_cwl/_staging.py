"""Works out which files a job needs, and the lines of shell that put them where it expects them."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from cwltool.errors import UnsupportedRequirement, WorkflowException
from cwltool.pathmapper import PathMapper
from cwltool.stdfsaccess import abspath

from ._mirror import Mirror
from ._paths import OUTDIR, ROOT, Paths, digest


@dataclass(frozen=True)
class Placed:
    target: str  # As cwltool knows it.
    source: Path  # On this machine, perhaps in the mirror.
    word: str  # The source, in the script.


class Staging:
    def __init__(self, job: Any, mirror: Mirror, basedir: str) -> None:
        self.paths = Paths(entry.target for _, entry in job.pathmapper.items())
        self.lines: list[str] = []
        self.shipped: dict[str, Path] = {}  # By their paths in the task.
        self.made: set[str] = set()  # The folders of earlier jobs.
        self.links: list[Placed] = []  # Those in the output directory.
        self.copies: list[Placed] = []
        self._mirror = mirror
        self._basedir = basedir
        self._folders = {OUTDIR}
        self._placed: dict[str, Path] = {}
        self._stage_inputs(job.pathmapper)
        for entry in job.generatefiles["listing"]:
            self._stage_entry(entry, entry.get("dirname") or OUTDIR, is_writable=False)

    def _stage_inputs(self, mapper: Any) -> None:
        for location, entry in list(mapper.items()):
            is_literal = location.startswith("_:")
            if is_literal and entry.type.endswith("File"):
                source = self._mirror.keep_literal(entry.target, entry.resolved)
                # In case an output passes it on.
                mapper.update(location, str(source), entry.target, entry.type.removeprefix("Create"), entry.staged)
                if entry.staged:
                    self._write(entry.resolved, entry.target, is_writable=False)
            elif entry.staged and is_literal:
                self._make_folder(entry.target)
            elif entry.staged and not any(str(above) in self._placed for above in PurePosixPath(entry.target).parents):
                self._place(Path(abspath(entry.resolved, self._basedir)), entry.target, is_writable=False)

    def _stage_entry(self, entry: Any, folder: str, is_writable: bool) -> None:
        """One of InitialWorkDirRequirement."""
        target = os.path.normpath(os.path.join(folder, entry["basename"]))
        if not PurePosixPath(target).is_relative_to(OUTDIR):
            raise UnsupportedRequirement(f"cannot stage {target}, which is outside the output directory")
        is_writable = bool(entry.get("writable", is_writable))
        if not entry["location"].startswith("_:"):
            source = self._find(entry["location"])
            self._place(source, target, is_writable)
            if is_writable:
                self.copies.append(Placed(target, source.resolve(), ""))
        elif entry["class"] == "File":
            self._write(entry["contents"], target, is_writable)
        else:
            self._make_folder(target)
            for child in entry.get("listing", []):
                self._stage_entry(child, target, is_writable)
        for secondary in entry.get("secondaryFiles", []):
            self._stage_entry(secondary, folder, is_writable)

    def _find(self, location: str) -> Path:
        if not location.startswith(("http://", "https://")):
            return Path(abspath(location, self._basedir))
        downloader = PathMapper([{"class": "File", "location": location, "basename": "file"}], "", "")
        return Path(downloader.mapper(location).resolved)

    def _write(self, text: str, target: str, is_writable: bool) -> None:
        if ROOT in text:
            self._make_folder(os.path.dirname(target))
            self.lines.append(f"printf %s {self.paths.word(text)} > {self.paths.word(target)}")
        else:
            self._place(self._mirror.keep_literal(target, text), target, is_writable)

    def _place(self, source: Path, target: str, is_writable: bool) -> None:
        source = source.resolve()
        if not source.is_file() and not source.is_dir():
            raise WorkflowException(f"the input {source} is missing, or is neither a file nor a directory")
        if target in self._placed:
            if self._placed[target] != source:
                raise WorkflowException(f"two inputs are staged under the one name {os.path.basename(target)}")
            return
        self._placed[target] = source
        if self._mirror.is_patchwork(source):
            self._make_folder(target)
            for child in sorted(source.iterdir()):
                self._place(child, f"{target}/{child.name}", is_writable)
            return
        self._make_folder(os.path.dirname(target))
        origin, place = f'"$work"/{shlex.quote(self._read(source))}', self.paths.word(target)
        if is_writable:
            self.lines += [f"cp -RL {origin} {place}", f"chmod -R u+w {place}"]
            return
        self.lines.append(f"ln -s {origin} {place}")
        if target.startswith(OUTDIR + "/"):
            self.links.append(Placed(target, source, origin))

    def _read(self, source: Path) -> str:
        """Makes it an input of the subtask, and gives its path in the task."""
        if found := self._mirror.find(source):
            folder, name = found
            self.made.add(folder.file.path)
            return os.path.normpath(folder.file.path + name)
        # Neighbours stay neighbours, for tools that follow a link and then look for an index beside it.
        name = source.name if re.fullmatch(r"\w[\w.+-]*", source.name, re.ASCII) else digest(source.name)
        path = f"inputs/{'literals' if self._mirror.is_literal(source) else digest(str(source.parent))}/{name}"
        self.shipped[path] = source
        return path

    def _make_folder(self, path: str) -> None:
        if path not in self._folders:
            self._folders.add(path)
            self.lines.append(f"mkdir -p {self.paths.word(path)}")
