"""Runs clang-tidy on the given C++ files, but not again on a source that has passed as it stands."""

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
def with_headers(file: Path) -> frozenset[Path]:
    """The file and every project header that it includes, however indirectly."""
    names = INCLUDE.findall(file.read_text())
    headers = [folder / name for name in names for folder in (file.parent, ROOT) if (folder / name).is_file()]
    return frozenset({file}).union(*map(with_headers, headers))


def sources_covering(files: list[Path], built: list[Path]) -> list[Path]:
    """The sources among the files, and one more for each header that none of those includes."""
    sources = [file for file in files if file.suffix == ".cpp"]
    if strays := [str(source) for source in sources if source not in built]:
        sys.exit(f"no target builds {', '.join(strays)}; add its folder to CMakeLists.txt")
    for header in files:
        if not any(header in with_headers(source) for source in sources):
            users = [source for source in built if header in with_headers(source)]
            sources += sorted(users, key=lambda source: len(with_headers(source)))[:1]
    return sources


def fingerprint(source: Path, command: str, tool_version: bytes) -> str:
    """Covers all that the verdict depends on, and is the same in every checkout."""
    flags = command.replace(str(ROOT), "").replace(" -Werror", "")
    digest = hashlib.sha256(tool_version + flags.encode())
    for file in sorted(with_headers(source) | {ROOT / ".clang-tidy"}):
        digest.update(bytes(file.relative_to(ROOT)) + b"\0" + file.read_bytes())
    return digest.hexdigest()


def check(source: Path, mark: Path) -> bool:
    command = [TIDY, "--quiet", "-p", str(BUILD), "--extra-arg=-Wno-error", str(source)]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode == 0:
        mark.touch()
    else:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    database = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}
    sources = sources_covering([Path(name).resolve() for name in sys.argv[1:]], list(commands))
    version = subprocess.check_output([TIDY, "--version"]).splitlines()[0]
    marks = {source: PASSES / fingerprint(source, commands[source], version) for source in sources}
    due = {source: mark for source, mark in marks.items() if not mark.exists()}
    print(f"clang-tidy: {len(due)} to check, {len(marks) - len(due)} unchanged since they passed", flush=True)
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, due.keys(), due.values()))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
