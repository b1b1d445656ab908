"""Checks the inputs `ref` and `db/`, prints their inodes, and then damages one of them in the way that it is told."""

import contextlib
import hashlib
import mmap
import os
import shutil
import sys
from pathlib import Path


def seen():
    paths = sorted([Path("ref"), *Path("db").rglob("*")])
    lines = [f"{path} {path.lstat().st_mode & 0o170700:o} {os.listxattr(path)}" for path in paths]
    lines += [hashlib.md5(path.read_bytes()).hexdigest() for path in paths if path.is_file()]
    return hashlib.md5("\n".join(lines).encode()).hexdigest()


def overwrite(path):
    with path.open("r+b") as file:
        file.write(b"damage")


def overwrite_and_hide(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def write_through_a_mapping(path):
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[0] ^= 1


def replace(path):
    before = path.stat()
    path.unlink()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def write_through_a_link(path):
    os.link(path, "other")
    overwrite_and_hide(Path("other"))
    os.unlink("other")


def mark_folder(_):
    with contextlib.suppress(OSError):  # Not every file system has attributes.
        os.setxattr("db/sub", "user.mark", b"1")


def swap(_):
    os.rename("db/a", "between")
    os.rename("db/sub/b", "db/a")
    os.rename("between", "db/sub/b")


ACTS = {
    "nothing": lambda _: None,
    "add": lambda _: Path("db/sub/added").write_text("x"),
    "overwrite": overwrite,
    "hide": overwrite_and_hide,
    "map": write_through_a_mapping,
    "replace": replace,
    "link": write_through_a_link,
    "truncate": lambda path: os.truncate(path, 10),
    "remove": Path.unlink,
    "chmod": lambda path: path.chmod(0o700),
    "swap": swap,
    "mark-folder": mark_folder,
    "close-folder": lambda _: Path("db/sub").chmod(0o500),
    "remove-folder": lambda _: shutil.rmtree("db/sub"),
}

if __name__ == "__main__":
    born = os.popen("stat -c %i-%w ref db/a").read().replace(" ", "_").split()
    print(seen(), *born)
    ACTS[sys.argv[1]](Path(sys.argv[2]))
