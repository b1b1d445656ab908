# mypy: allow-subclassing-any
"""Shows cwltool the jobs' folders, while their contents stay with the agents.

Each file has an empty stand-in here, so that globs, listings and secondary files need no code of ours. A symbolic link
stands for something that lies elsewhere: an input that was staged, or a file that a later job has updated in place.
"""

import io
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import artel
from cwltool.stdfsaccess import StdFsAccess

from ._fetching import fetch
from ._manifest import Manifest
from ._paths import Paths, digest


@dataclass(eq=False)
class Folder:
    """The output directory of a job that has ended."""

    place: Path
    file: artel.File
    manifest: Manifest
    paths: Paths
    executor: artel.Executor
    absent: set[str]  # The files that are still stand-ins.


class Mirror:
    def __init__(self, root: Path) -> None:
        self._jobs = root.resolve() / "jobs"
        self._literals = root.resolve() / "literals"
        self._literals.mkdir()
        self._folders: dict[str, Folder] = {}

    def add(self, key: str, file: artel.File, manifest: Manifest, paths: Paths, executor: artel.Executor) -> Path:
        place = self._jobs / key
        for name in manifest.folders:
            (place / name).mkdir(parents=True, exist_ok=True)
        for name in manifest.sizes:
            (place / name).touch()
        self._folders[key] = Folder(place, file, manifest, paths, executor, set(manifest.sizes))
        return place

    def keep_literal(self, target: str, text: str) -> Path:
        """Its name counts, since cwltool delivers a file once however many names it has."""
        place = self._literals / digest(f"{Path(target).name}/{text}")
        if not place.exists():
            place.write_bytes(text.encode())
        return place

    def is_literal(self, path: Path) -> bool:
        return path.parent == self._literals

    def find(self, path: Path) -> tuple[Folder, str] | None:
        """The job that has made it, and its name there."""
        path = path.resolve()
        if self._jobs not in path.parents:
            return None
        key, *rest = path.relative_to(self._jobs).parts
        return self._folders[key], "/".join(rest)

    def is_patchwork(self, path: Path) -> bool:
        """Whether it is a directory whose parts lie in several places."""
        return path.is_dir() and self.find(path) is not None and any(each.is_symlink() for each in path.rglob("*"))

    def redirect(self, old: Path, new: Path) -> None:
        """Whoever reads `old` from now on gets `new`. The user's own files are left alone."""
        if found := self.find(old):
            folder, _ = found
            folder.absent -= {str(each.relative_to(folder.place)) for each in [old, *old.rglob("*")]}
            shutil.rmtree(old) if old.is_dir() else old.unlink()
            old.symlink_to(new)

    def fill(self, paths: Iterable[Path]) -> None:
        """Gives these files, and all in these directories, their contents."""
        wanted: dict[Folder, set[str]] = {}
        for path in paths:
            for folder, name in self._stand_ins(path):
                wanted.setdefault(folder, set()).add(name)
        fetch(wanted)

    def _stand_ins(self, path: Path) -> Iterator[tuple[Folder, str]]:
        found = self.find(path)
        if found and path.is_dir():
            for child in path.iterdir():
                yield from self._stand_ins(child)
        elif found and found[1] in found[0].absent:
            yield found

    def deliver(self, paths: list[Path]) -> None:
        """Makes them whole, so that they can be moved away."""
        self.fill(paths)
        for path in paths:
            links = [each for each in path.rglob("*") if each.is_symlink()] if self.find(path) else []
            for link in links:
                source = link.resolve()
                link.unlink()
                shutil.copytree(source, link) if source.is_dir() else shutil.copy(source, link)


class MirrorAccess(StdFsAccess):
    def __init__(self, mirror: Mirror, basedir: str) -> None:
        super().__init__(basedir)
        self._mirror = mirror

    def size(self, fn: str) -> int:
        found = self._mirror.find(Path(self._abs(fn)))
        if found and found[1] in found[0].absent:
            return found[0].manifest.sizes[found[1]]
        return int(super().size(fn))

    def open(self, fn: str, mode: str) -> IO[Any]:
        """cwltool reads a job's file only for loadContents, or if it is cwl.output.json."""
        path = Path(self._abs(fn))
        found = self._mirror.find(path)
        if not found:
            return open(path, mode)
        self._mirror.fill([path])
        content = found[0].paths.restore(path.read_bytes(), found[0].manifest.roots)
        if "b" in mode:
            return io.BytesIO(content)
        return io.StringIO(content.decode())
