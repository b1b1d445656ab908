"""Runs clang-tidy on the translation units that hold the given files, but not on one that has passed as it stands."""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "artel" / "tidy"
TIDY = "clang-tidy-19"
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@functools.cache
def files_in(unit: Path) -> frozenset[Path]:
    """The file and every project file that it includes, however indirectly."""
    names = INCLUDE.findall(unit.read_text())
    included = [folder / name for name in names for folder in (unit.parent, ROOT) if (folder / name).is_file()]
    return frozenset({unit}).union(*map(files_in, included))


def units_covering(files: list[Path], built: list[Path]) -> list[Path]:
    """For each file, sources first, the smallest unit that holds it, unless one that is already chosen does."""
    units: list[Path] = []
    for file in sorted(files, key=lambda file: file.suffix != ".cpp"):
        if any(file in files_in(unit) for unit in units):
            continue
        holders = [unit for unit in built if file in files_in(unit)]
        if not holders:
            sys.exit(f"no target builds {file}; include it, or add its folder to CMakeLists.txt")
        units.append(min(holders, key=lambda unit: len(files_in(unit))))
    return units


def fingerprint(unit: Path, command: str, tool_version: bytes) -> str:
    """Covers all that the verdict depends on, and is the same in every checkout."""
    digest = hashlib.sha256(tool_version + command.replace(str(ROOT), "").replace(" -Werror", "").encode())
    for file in sorted(files_in(unit) | {ROOT / ".clang-tidy"}):
        digest.update(bytes(file.relative_to(ROOT)) + b"\0" + file.read_bytes().replace(bytes(ROOT), b""))
    return digest.hexdigest()


def check(unit: Path, mark: Path) -> bool:
    # To Clang, libstdc++ 12's own stable_sort uses a deprecated function.
    flags = ["--extra-arg=-Wno-error", "--extra-arg=-Wno-deprecated-declarations"]
    command = [TIDY, "--quiet", "-p", str(BUILD), *flags, str(unit)]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode == 0:
        mark.touch()
    else:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    database = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}
    units = units_covering([Path(name).resolve() for name in sys.argv[1:]], list(commands))
    version = subprocess.check_output([TIDY, "--version"]).splitlines()[0]
    marks = {unit: PASSES / fingerprint(unit, commands[unit], version) for unit in units}
    due = {unit: mark for unit, mark in marks.items() if not mark.exists()}
    print(f"clang-tidy: {len(due)} to check, {len(marks) - len(due)} unchanged since they passed", flush=True)
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, due.keys(), due.values()))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
