"""Brings chosen files out of jobs' folders, which Artel passes only whole."""

import shlex
import shutil
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from cwltool.errors import WorkflowException

from ._subtask import post

if TYPE_CHECKING:
    from ._mirror import Folder

# Up to so many bytes that nobody wants are cheaper than a subtask that leaves them out.
SPARE_BYTES = 64 * 1024
FETCHES_AT_ONCE = 16


def fetch(wanted: "dict[Folder, set[str]]") -> None:
    threads = ThreadPoolExecutor(FETCHES_AT_ONCE)
    try:
        list(threads.map(fetch_from, wanted, wanted.values()))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # After Ctrl-C, only the end of the task frees them.


def fetch_from(folder: "Folder", names: set[str]) -> None:
    spare = sum(size for name, size in folder.manifest.sizes.items() if name not in names)
    with tempfile.TemporaryDirectory(dir=folder.place.parents[1]) as scratch:
        here = Path(scratch, "files")
        if spare <= SPARE_BYTES:
            folder.file.save(here)
            sources = {name: here / name for name in folder.absent}
        else:
            sources = pick(folder, sorted(names), here)
        # What is reached through a link is copied before the link's target moves.
        for name, source in sorted(sources.items(), key=lambda each: each[1].resolve() == each[1]):
            if not source.resolve().is_relative_to(here):
                raise WorkflowException(f"the output {name} is a link that leaves its job's folder")
            if source.resolve() == source:
                source.replace(folder.place / name)
            else:
                shutil.copy(source, folder.place / name)
    folder.absent -= sources.keys()


def pick(folder: "Folder", names: list[str], here: Path) -> dict[str, Path]:
    """Has an agent copy them into a directory of their own."""
    picked = f"picked/{uuid.uuid4().hex}/"
    lines = [f"cp -L {shlex.quote(folder.file.path + name)} {picked}{number}" for number, name in enumerate(names)]
    script = "\n".join([f"mkdir -p {picked}", *lines])
    future = post(folder.executor, script, [folder.file], [picked], here.parent, name="pick-outputs")
    future.result()[picked].save(here)
    return {name: here / str(number) for number, name in enumerate(names)}
