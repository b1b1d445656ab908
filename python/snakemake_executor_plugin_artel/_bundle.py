"""Finds files that jobs need and do not declare, and packs those that all jobs get. It needs no Snakemake."""

import bisect
import contextlib
import functools
import os
import re
import subprocess
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

# Bounds on files that a job may or may not need. Higher ones spare some users an option, and slow every job's start.
GUESS_BYTES = 1 << 20
ALL_GUESSES_BYTES = 32 << 20

CODE_SUFFIXES = {".py", ".r", ".rmd", ".qmd", ".jl", ".rs", ".sh", ".pl", ".xsh", ".hy", ".smk"}


def write_bundle(bundle: Path, files: Mapping[str, str], names: Iterable[str]) -> None:
    """`files` maps absolute places to the files that go there. `names` will show in listings, and have no content."""
    with tarfile.open(bundle, "w", dereference=True) as archive:
        for place, source in sorted(files.items()):
            archive.add(source, place.lstrip("/"))
        for name in sorted(names):
            member = tarfile.TarInfo(name.lstrip("/"))
            member.type = tarfile.SYMTYPE
            archive.addfile(member)


def affordable(guesses: Iterable[str]) -> list[str]:
    """Those that are small files, the smallest first, as far as the bounds allow."""
    files = {os.path.abspath(path) for path in guesses if os.path.isfile(path) and os.access(path, os.R_OK)}
    taken, room = [], ALL_GUESSES_BYTES
    for size, path in sorted((os.path.getsize(path), path) for path in files):
        if size > min(room, GUESS_BYTES):
            break
        taken.append(path)
        room -= size
    return taken


def files_under(path: str) -> Iterator[str]:
    """A file stands for itself. What is hidden inside a folder is left out."""
    if os.path.isfile(path):
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        files = (os.path.join(folder, name) for name in names if not name.startswith("."))
        yield from filter(os.path.isfile, files)


def code_under(folder: str) -> Iterator[str]:
    return (path for path in files_under(folder) if Path(path).suffix.lower() in CODE_SUFFIXES)


def companions_of(path: str) -> list[str]:
    """The files whose names add a suffix to this one's, such as the indexes that tools look for and rules leave out."""
    folder, name = os.path.split(path)
    try:
        names = listing_of(os.path.abspath(folder), os.stat(folder or ".").st_mtime_ns)
    except OSError:
        return []
    found = names[bisect.bisect_left(names, name + ".") : bisect.bisect_left(names, name + "/")]  # '/' follows '.'.
    return [file for each in found if os.path.isfile(file := os.path.join(folder, each))]


@functools.lru_cache(maxsize=64)
def listing_of(folder: str, changed_ns: int) -> list[str]:
    """Thousands of jobs may each read one file of a folder."""
    return sorted(os.listdir(folder))


def tracked_under(folder: str) -> list[str]:
    with contextlib.suppress(OSError):
        listing = subprocess.run(["git", "ls-files", "-z", "--recurse-submodules"], cwd=folder, capture_output=True)
        return [os.path.join(folder, os.fsdecode(name)) for name in listing.stdout.split(b"\0") if name]
    return []


def paths_in_code(code: str) -> set[str]:
    """Whatever might be a relative path: each quoted text, and each word in one."""
    texts = [match[2] for match in re.finditer(r"""("{3}|'{3}|"|')(.*?)\1""", strip_comments(code), re.DOTALL)]
    words = {word for text in texts for word in (text, *re.findall(r"[\w./+-]+", text))}
    return {word for word in words if not os.path.isabs(word)}


def strip_comments(code: str) -> str:
    return re.sub(r"""("{3}|'{3})[\s\S]*?\1|"[^"\n]*"|'[^'\n]*'|(#.*)""", lambda m: "" if m[2] else m[0], code)


def paths_in_config(value: Any) -> set[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return {path for item in value for path in paths_in_config(item)}
    return {value} if isinstance(value, str) and not os.path.isabs(value) else set()
