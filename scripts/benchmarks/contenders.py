"""Artel, the floor and the rivals, each behind one way to run a graph."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from .pool import BUILD, Task, new_pool
from .processes import PATIENCE_SECONDS, free_port, is_listening, kill_family, run_checked, wait_until
from .workloads import Step, check_results, results_of

CLIENTS = Path(__file__).parent / "rivals"

# Called while the graph runs, with each worker's process by name. Commands find that name in $ARTEL_AGENT.
Meddler = Callable[[dict[str, int]], None]


def leave_alone(_workers: dict[str, int]) -> None:
    pass


@contextmanager
def new_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def task_of(steps: list[Step]) -> Task:
    subtasks = {step.name: {"run": step.command, "inputs": step.inputs, "outputs": step.outputs} for step in steps}
    return {"shell": "sh", "subtasks": subtasks}


def floor(steps: list[Step], width: int) -> float:
    """The seconds that a bare posix_spawn loop takes, level by level, in one folder."""

    def line_of(step: Step) -> str:
        is_plain = re.fullmatch(r"[\w/ -]+( > \w+)?", step.command)
        return "\t".join(step.command.split() if is_plain else ["sh", "-c", step.command]) + "\n"

    levels = "\n".join("".join(map(line_of, level)) for _, level in groupby(steps, lambda step: step.level))
    with new_folder() as folder:
        loop = [str(BUILD / "spawn-floor"), str(width)]
        # As an agent gives it. Loading that locale takes a short command a good part of its time.
        environment = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "LANG": "C.UTF-8"}
        seconds = float(subprocess.check_output(loop, input=levels, text=True, cwd=folder, env=environment))
        check_results(steps, folder)
    return seconds


@dataclass
class Period:
    """As time.time() gives it."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Contender:
    name: str

    def run(self, steps: list[Step], workers: int, meddle: Meddler = leave_alone) -> Period:
        """From submitting to having the results, on one-core workers that have each run a command."""
        raise NotImplementedError

    def run_cold(self, steps: list[Step]) -> float:
        """The seconds to the results, from when nothing runs yet."""
        raise NotImplementedError


class Artel(Contender):
    name = "Artel"

    def run(self, steps: list[Step], workers: int, meddle: Meddler = leave_alone) -> Period:
        with new_pool(workers) as pool:
            pool.warm_up()
            seconds = pool.run(task_of(steps), meanwhile=lambda: meddle(pool.agents()))
            end = time.time()
            check_results(steps, pool.folder / "results")
        return Period(end - seconds, end)

    def run_cold(self, steps: list[Step]) -> float:
        with new_folder() as folder:
            (folder / "task.json").write_text(json.dumps(task_of(steps)))
            start = time.time()
            run_checked([BUILD / "artel", "run", "task.json"], folder)
            seconds = time.time() - start
            check_results(steps, folder / "results")
        return seconds


@dataclass
class Rival(Contender):
    """Its client, in rivals/, runs the `warm_up` of job.json and then the `steps`. In times.json it puts when those
    began, and when their results were in its folder."""

    name: str
    programs: Path

    def run(self, steps: list[Step], workers: int, meddle: Meddler = leave_alone) -> Period:
        _, start, end = self._launch(steps, workers, meddle, warm=True)
        return Period(start, end)

    def run_cold(self, steps: list[Step]) -> float:
        launched, _, end = self._launch(steps, 1, leave_alone, warm=False)
        return end - launched

    def _worker(self, name: str, port: int) -> list[str | Path]:
        if self.name == "Dask":
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            return [self.programs / "dask", "worker", f"tcp://127.0.0.1:{port}", "--nthreads", "1", *local]
        offer = ["--cores", "1", "--gpus", "0", "--feature", name]
        return [self.programs / "vine_worker", *offer, "--workspace", name, "127.0.0.1", str(port)]

    def _launch(self, steps: list[Step], count: int, meddle: Meddler, warm: bool) -> tuple[float, float, float]:
        with new_folder() as folder, (folder / "log").open("w") as log:
            port = free_port()
            job = {"port": port, "workers": count, "warm_up": describe(muster(folder, count) if warm else [])}
            (folder / "job.json").write_text(json.dumps(job | {"steps": describe(steps)}))
            started: dict[str, subprocess.Popen[bytes]] = {}

            def start(name: str, command: list[str | Path]) -> None:
                # Without a name, a TaskVine manager reports to no catalog. This is in case one ever does.
                environment = os.environ | {"ARTEL_AGENT": name, "CATALOG_HOST": "127.0.0.1"}
                started[name] = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)

            try:
                launched = time.time()
                start("client", [self.programs / "python3", CLIENTS / f"{self.name.lower()}_client.py"])
                client = started["client"]
                wait_until(lambda: client.poll() is not None or is_listening(os.getpid(), port), interval=0.002)
                for name in (f"worker-{number}" for number in range(1, count + 1)):
                    start(name, self._worker(name, port))
                meddle({name: process.pid for name, process in started.items() if process != client})
                if client.wait(PATIENCE_SECONDS) != 0:
                    raise RuntimeError(f"{self.name} failed:\n{(folder / 'log').read_text()}")
            finally:
                for process in (process for process in started.values() if process.poll() is None):
                    kill_family(process.pid)
                    process.wait()
            check_results(steps, folder)
            began, ended = json.loads((folder / "times.json").read_text())
        return launched, began, ended


def muster(folder: Path, workers: int) -> list[Step]:
    """Steps that end only once all have started, and so run one on each worker."""
    present = folder / "present"
    present.mkdir()
    wait = f"until [ $(ls {present} | wc -l) = {workers} ]; do sleep 0.05; done"
    return [Step(f"warm{i}", f"touch {present}/{i}; {wait}; echo > warm{i}") for i in range(workers)]


def describe(steps: list[Step]) -> list[dict[str, object]]:
    results = set(results_of(steps))
    return [vars(step) | {"outputs": step.outputs, "is_result": step.name in results} for step in steps]


def find_rival(name: str, *modules: str) -> Path | None:
    """The first folder on the user's PATH with its program, and a Python that has it and these modules. If there is
    none, this says so."""
    program, own = {
        "TaskVine": ("vine_worker", "ndcctools"),
        "Makeflow": ("makeflow", "ndcctools"),
        "Dask": ("dask", "distributed"),
        "Ray": ("ray", "ray"),
        "mpi4py": ("mpiexec", "mpi4py"),
    }[name]
    probe = "import sys, importlib.util; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
    for folder in os.environ["USERS_PATH"].split(os.pathsep):
        if found := shutil.which(program, path=folder):
            python = Path(found).resolve().with_name("python3")
            if python.exists() and subprocess.run([python, "-c", probe, own, *modules], check=False).returncode == 0:
                return python.parent
    needs = " and ".join([own, *modules])
    print(f"{name} is left out: no {program} on PATH is beside a python3 with {needs}", file=sys.stderr)
    return None


def installed_rivals() -> list[Rival]:
    return [Rival(name, folder) for name in ("TaskVine", "Makeflow", "Dask") if (folder := find_rival(name))]


@dataclass
class PythonRival:
    """One that runs Python functions. Its clients, in rivals/, start and end its workers themselves."""

    name: str
    programs: Path

    def run(self, section: str, folder: Path, *arguments: str, ranks: int) -> float:
        """The seconds from launching that section's client to its end. Only MPI is told the `ranks`."""
        is_mpi = self.name == "mpi4py"
        launcher = [str(self.programs / "mpiexec"), "-n", str(ranks)] if is_mpi else []
        client = f"{__package__}.rivals.{'mpi' if is_mpi else self.name.lower()}_{section}"
        command = [*launcher, str(self.programs / "python3"), "-m", client, *arguments]
        # As Artel gives it to a command with one core.
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        with (folder / "log").open("w") as log:
            start = time.perf_counter()
            # The pipe wakes this as the client ends. With a timeout alone, Python would poll for that.
            result = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                input=b"",
                stdout=subprocess.PIPE,
                stderr=log,
                timeout=PATIENCE_SECONDS,
            )
            seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise RuntimeError(f"{self.name} failed:\n{result.stdout.decode()}{(folder / 'log').read_text()}")
        return seconds


def python_rival(name: str, *modules: str) -> PythonRival | None:
    folder = find_rival(name, *modules)
    return PythonRival(name, folder) if folder else None
