"""Runs on a node: lays out a job's files as the client has them, runs the job, and hands its outputs to Artel.

It is shipped as a script, so it imports only the standard library. The client's `/` is the folder `root` here, which
lets paths with `..` work.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

NODE_IS_UNFIT = 127  # Artel then tries another.


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def copy(source: Path, place: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, place, symlinks=True)
    else:
        shutil.copy2(source, place)


def unpack(bundle: str, root: Path) -> list[Path]:
    """Returns the places of the files that the bundle has by name only."""
    names = []
    with tarfile.open(bundle) as archive:
        for member in archive:
            place = root / member.name
            if member.isfile() and (content := archive.extractfile(member)):
                place.parent.mkdir(parents=True, exist_ok=True)
                with place.open("wb") as file:
                    shutil.copyfileobj(content, file)
                place.chmod(member.mode)
            else:
                names.append(place)
    return names


def lay_out(plan: dict[str, Any], root: Path) -> None:
    names = unpack(plan["bundle"], root) if plan["bundle"] else []
    for path, name in sorted(plan["inputs"].items()):
        place = root / path
        place.parent.mkdir(parents=True, exist_ok=True)
        remove(place)
        os.rename(name, place)
    for place in names:
        # A link to nothing shows in a listing, but a job that reads it fails, as it would not with an empty file.
        with contextlib.suppress(FileExistsError, NotADirectoryError):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to("/nonexistent/not-an-input-of-this-job")
    (root / plan["folder"]).mkdir(parents=True, exist_ok=True)


def settle_links(output: Path, root: Path) -> None:
    """Makes an output stand on its own, since what its links lead to will not be beside it on another machine."""
    if output.is_symlink():
        target = output.resolve()
        output.unlink()
        copy(target, output)
    for link in [path for path in output.rglob("*") if path.is_symlink()] if output.is_dir() else []:
        target = link.resolve()
        if target.is_relative_to(output.resolve()):
            link.unlink()
            link.symlink_to(os.path.relpath(target, link.parent.resolve()))
        elif target.is_relative_to(root) and target.exists() and not link.parent.resolve().is_relative_to(target):
            settle_links(link, root)


def collect(outputs: dict[str, str], root: Path) -> None:
    made = {root / path: name for path, name in outputs.items() if (root / path).exists()}
    for output in made:
        settle_links(output, root)
    for output in sorted(made, reverse=True):
        if output.is_dir() != made[output].endswith("/"):
            continue  # Snakemake has refused it.
        if any(folder in made for folder in output.parents):
            copy(output, Path(made[output]))
        else:
            output.rename(made[output])


def main(plan_file: str) -> int:
    plan = json.loads(Path(plan_file).read_text())
    root = Path("root").resolve()
    lay_out(plan, root)
    status = 0
    if plan["script"]:
        words = [sys.executable, os.path.abspath(plan["script"]), os.path.abspath(plan_file)]
        folder = root / plan["folder"]
        status = subprocess.run(words, cwd=folder, env={**os.environ, "PWD": str(folder)}).returncode
    if status == NODE_IS_UNFIT:
        return status
    collect(plan["outputs"], root)
    # Artel delivers nothing of a command that fails, and a failed job's logs are wanted most.
    Path(plan["status"]).write_text(str(status))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
