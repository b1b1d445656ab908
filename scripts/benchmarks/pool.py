"""A board and one-core agents, as processes on loopback."""

import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"
PATIENCE_SECONDS = 600

Task = dict[str, Any]


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting after {PATIENCE_SECONDS} s")
        time.sleep(0.02)


def peak_bytes(pid: int) -> int:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Pool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self._port = free_port()
        self.call("init", ".", "--board", f"127.0.0.1:{self._port}")

    def start_board(self) -> None:
        self._start("board", "board")
        wait_until(lambda: is_listening(self._port) or self.daemons["board"].poll() is not None)

    def start_agent(self, name: str, *options: str) -> None:
        """Its name is also its tag."""
        self._start("agent", name, "--name", name, "--tag", name, "--cores", "1", *options)

    def kill(self, name: str) -> None:
        daemon = self.daemons.pop(name)
        daemon.kill()
        daemon.wait()

    def artel(self, *arguments: str) -> str:
        return self.call(*arguments, "--pool", "user.pool")

    def run(self, task: Task) -> float:
        """The seconds from starting the client to having the results."""
        file = self.write(task)
        start = time.perf_counter()
        self.artel("run", file)
        return time.perf_counter() - start

    def submit(self, task: Task) -> None:
        self.artel("submit", self.write(task))

    def events(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.artel("events", "last", "--json").splitlines()]

    def peak_bytes(self, daemon: str) -> int:
        return peak_bytes(self.daemons[daemon].pid)

    def write(self, task: Task) -> str:
        (self.folder / "task.json").write_text(json.dumps(task))
        return "task.json"

    def call(self, *arguments: str) -> str:
        command = [str(BUILD / "artel"), *arguments]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        if result.returncode != 0:
            raise RuntimeError(f"artel {' '.join(arguments)} failed:\n{result.stderr}{result.stdout}")
        return result.stdout

    def _start(self, role: str, name: str, *options: str) -> None:
        command = [str(BUILD / "artel"), role, "--pool", f"{role}.pool", "--dir", name, *options]
        with (self.folder / f"{name}.log").open("a") as log:
            self.daemons[name] = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)


@contextmanager
def new_pool(agents: int, *agent_options: str) -> Iterator[Pool]:
    """Its agents are agent-1, agent-2 and so on, and all are known to the board."""
    with tempfile.TemporaryDirectory(prefix="artel-bench-", ignore_cleanup_errors=True) as folder:
        pool = Pool(Path(folder))
        try:
            pool.start_board()
            for number in range(1, agents + 1):
                pool.start_agent(f"agent-{number}", *agent_options)
            wait_until(lambda: len(json.loads(pool.artel("nodes", "--json"))) == agents)
            yield pool
        finally:
            for name in list(pool.daemons):
                pool.kill(name)
