"""What a job says of the folder that it has left. _script.py writes it."""

import os
import stat
from dataclasses import dataclass, field

from cwltool.errors import WorkflowException

# A name may hold a line end, but no path holds two slashes in a row.
RECORD = b"\n//"


@dataclass
class Manifest:
    exit_code: int = 0
    roots: list[bytes] = field(default_factory=list)  # The names that its folder had.
    untouched: list[int] = field(default_factory=list)  # Staged links, by number, that were taken out again.
    folders: list[str] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)


def parse_manifest(content: bytes) -> Manifest:
    manifest = Manifest()
    for record in (b"\n" + content.removesuffix(b"\n")).split(RECORD)[1:]:
        kind, _, value = record.partition(b" ")
        if kind == b"exit":
            manifest.exit_code = int(value)
        elif kind == b"root":
            manifest.roots.append(value)
        elif kind == b"untouched":
            manifest.untouched.append(int(value))
        else:
            mode, size, name = value.split(b" ", 2)
            path = os.path.normpath(os.fsdecode(name))
            if path.split("/")[0] in ("", ".."):
                raise WorkflowException(f"the job lists {path}, which is outside its folder")
            if stat.S_ISDIR(int(mode, 16)):
                manifest.folders.append(path)
            else:
                manifest.sizes[path] = int(size)
    return manifest
