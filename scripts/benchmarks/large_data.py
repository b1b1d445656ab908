"""A large input with many readers, and a run over a large folder with nothing to do."""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from .figures import Figure, Sample
from .pool import BUILD, Pool, Task, new_pool
from .processes import cpu_seconds, run_checked
from .transfer import SETTLING_SECONDS

MEBIBYTE = 1 << 20
GIBIBYTE = 1 << 30
AGENTS = 2
FEW = 30
MANY = 300
FOLDER_BYTES = 20_000_000_000
FOLDER_FILES = 50_000
FILES_PER_SUBFOLDER = 250
TIMINGS = 9


def read_a_slice(reference: object) -> str:
    """Of 16 MiB, at a place that goes by `i`."""
    return f"dd if={reference} bs=1M skip=$((i % 64 * 16)) count=16 status=none | md5sum > out$i"


def readers(count: int, reference: object) -> Task:
    rule = {"foreach": {"i": f"1..{count}"}, "inputs": [str(reference)], "outputs": ["out$i"], "cache": False}
    return {"subtasks": {"read": rule | {"run": read_a_slice(reference)}}}


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def medians_of(turns: list[tuple[float, float]]) -> tuple[float, float]:
    return median(first for first, _ in turns), median(second for _, second in turns)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def written_bytes(pids: list[int]) -> int:
    """To files. The kernel counts a page as it is dirtied, and also for a process's ended children."""
    counts = (dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines()) for pid in pids)
    return sum(int(count["write_bytes"]) for count in counts)


def cost_of_shipping(count: int, reference: Path, program: Path = BUILD / "artel") -> tuple[float, float]:
    """The GiB that are written, and the CPU time of the client, board, agents and keepers."""
    time.sleep(SETTLING_SECONDS)
    with new_pool(AGENTS, program=program) as pool:
        (pool.folder / "ref").symlink_to(reference)
        pool.warm_up()
        pool.wait_until_idle()
        before = cpu_seconds(pool.processes()) + children_cpu_seconds()
        pool.run(readers(count, "ref"))
        spent = cpu_seconds(pool.processes()) + children_cpu_seconds() - before
        return written_bytes(pool.processes()) / GIBIBYTE, spent


def run_directly(pool: Pool, reference: Path) -> None:
    def run(number: int) -> None:
        words = ["bash", "-eo", "pipefail", "-c", read_a_slice(reference)]
        subprocess.run(words, cwd=pool.folder, env={"PATH": os.environ["PATH"], "i": str(number)}, check=True)

    with ThreadPoolExecutor(AGENTS) as threads:
        list(threads.map(run, range(1, FEW + 1)))


def reference(baseline: Path | None) -> Sample:
    with tempfile.TemporaryDirectory() as folder:
        sample: Sample = {}
        spent = {}
        for count in (FEW, MANY):
            path = Path(folder, f"ref-{count}")  # A new file, so that its digest is not remembered.
            subprocess.run(f"head -c {GIBIBYTE} /dev/urandom > ref-{count}; sync", shell=True, cwd=folder, check=True)
            written, spent[count] = cost_of_shipping(count, path)
            sample[Figure(f"reference: {count} readers, written", "GiB", at_most=6 if count == FEW else 9)] = written
            sample[Figure(f"reference: {count} readers, CPU time", "s")] = spent[count]
        if baseline:
            written, before = cost_of_shipping(FEW, path, baseline)
            sample[Figure("reference: the baseline, written", "GiB")] = written
            sample[Figure("reference: the baseline, CPU time", "s")] = before
            sample[Figure("reference: CPU time / the baseline's", at_most=0.167)] = spent[FEW] / before
        with new_pool(AGENTS) as pool:
            pool.warm_up()
            turns = [(pool.run(readers(FEW, path)), timed(lambda: run_directly(pool, path))) for _ in range(TIMINGS)]
        ours, direct = medians_of(turns)
        return sample | {
            Figure(f"reference: CPU time, {MANY} readers / {FEW}", at_most=1.5): spent[MANY] / spent[FEW],
            Figure("reference: as an absolute input", "s"): ours,
            Figure("reference: the commands directly", "s"): direct,
            Figure("reference: absolute / directly", at_most=1.1): ours / direct,
        }


def fill(folder: Path, size: int) -> None:
    """Each file differs. Most of each is a hole, which costs Artel as much as data, and lets git add it in minutes."""
    for number in range(FOLDER_FILES):
        path = folder / f"{number // FILES_PER_SUBFOLDER:03}" / f"{number:05}.dat"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(os.urandom(4096))
            file.truncate(size // FOLDER_FILES)


def unchanged(size: int = FOLDER_BYTES) -> Sample:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = os.environ | {"HOME": name, "XDG_CACHE_HOME": f"{name}/cache"}

        def call(*words: object) -> float:
            return timed(lambda: run_checked(words, folder, environment))

        fill(folder / "data", size)
        (folder / "task.yaml").write_text("subtasks: {count: {inputs: data/, outputs: n, run: find data | wc -l > n}}")
        (folder / ".gitignore").write_text("cache\nresults\n")
        call("git", "init")
        call("git", "-c", "core.compression=1", "add", "data")
        call("git", "-c", "gc.auto=0", "-c", "user.name=x", "-c", "user.email=x@localhost", "commit", "-qm", "data")
        first = call(BUILD / "artel", "run", "task.yaml")
        turns = [(call(BUILD / "artel", "run", "task.yaml"), call("git", "status")) for _ in range(TIMINGS)]
        ours, git = medians_of(turns)
        return {
            Figure("unchanged: the first run", "s"): first,
            Figure("unchanged: a run with nothing to do", "ms"): 1000 * ours,
            Figure("unchanged: git status", "ms"): 1000 * git,
            Figure("unchanged: Artel / git", at_most=3): ours / git,
        }
