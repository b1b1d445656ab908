"""A board and one-core agents, as real processes."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .links import Network
from .processes import PATIENCE_SECONDS, family_of, free_port, is_listening, peak_bytes, run_checked, wait_until

BUILD = Path(os.environ["ARTEL_BUILD"])

Task = dict[str, Any]


class Pool:
    """Each daemon is on a host of its own name, and the user is on the board's."""

    def __init__(self, folder: Path, network: Network, program: Path) -> None:
        self.folder = folder
        self._program = program
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self._network = network
        self._port = free_port()
        self.call("init", ".", "--board", f"{network.address('board')}:{self._port}")

    def start_board(self) -> None:
        self._start("board", "board")
        board = self.daemons["board"]
        wait_until(lambda: board.poll() is not None or is_listening(board.pid, self._port))

    def start_agent(self, name: str, *options: str) -> None:
        """Its name is also its tag."""
        self._start("agent", name, "--name", name, "--tag", name, "--cores", "1", *options)

    def kill(self, name: str) -> None:
        daemon = self.daemons.pop(name)
        daemon.kill()
        daemon.wait()

    def artel(self, *arguments: str, timeout: float = PATIENCE_SECONDS) -> str:
        return self.call(*arguments, "--pool", "user.pool", timeout=timeout)

    def agents(self) -> dict[str, int]:
        return {name: daemon.pid for name, daemon in self.daemons.items() if name != "board"}

    def processes(self) -> list[int]:
        return [pid for daemon in self.daemons.values() for pid in family_of(daemon.pid)]

    def run(self, task: Task, meanwhile: Callable[[], None] = lambda: None) -> float:
        """The seconds from starting the client to having the results."""
        file = self.write(task)

        def timed() -> float:
            start = time.perf_counter()
            self.artel("run", file)
            return time.perf_counter() - start

        with ThreadPoolExecutor() as threads:
            seconds = threads.submit(timed)
            meanwhile()
            return seconds.result()

    def warm_up(self) -> None:
        self.run({"subtasks": {agent: {"run": "true", "tags": [agent]} for agent in self.agents()}})

    def wait_until_idle(self) -> None:
        idle = ["wait"] * len(self.agents())
        wait_until(lambda: [node["mode"] for node in json.loads(self.artel("nodes", "--json"))] == idle, interval=0.2)

    def submit(self, task: Task) -> None:
        self.artel("submit", self.write(task))

    def events(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.artel("events", "last", "--json").splitlines()]

    def peak_bytes(self, daemon: str) -> int:
        return peak_bytes(self.daemons[daemon].pid)

    def write(self, task: Task) -> str:
        (self.folder / "task.json").write_text(json.dumps(task))
        return "task.json"

    def call(self, *arguments: str, timeout: float = PATIENCE_SECONDS) -> str:
        command = [*self._network.on("board"), str(self._program), *arguments]
        return run_checked(command, self.folder, timeout=timeout).stdout

    def _start(self, role: str, name: str, *options: str) -> None:
        command = [
            *self._network.on(name),
            str(self._program),
            role,
            "--pool",
            f"{role}.pool",
            "--dir",
            name,
            *options,
        ]
        with (self.folder / f"{name}.log").open("a") as log:
            self.daemons[name] = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)


@contextmanager
def new_pool(
    agents: int, *agent_options: str, network: Network | None = None, program: Path = BUILD / "artel"
) -> Iterator[Pool]:
    """Its agents are agent-1, agent-2 and so on, and all are known to the board."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        pool = Pool(Path(folder), network or Network(), program)
        try:
            pool.start_board()
            for number in range(1, agents + 1):
                pool.start_agent(f"agent-{number}", *agent_options)
            wait_until(lambda: len(json.loads(pool.artel("nodes", "--json"))) == agents)
            yield pool
        finally:
            # Killed one by one, a crowd would spend minutes on making up for each death.
            for daemon in pool.daemons.values():
                daemon.kill()
            for name in list(pool.daemons):
                pool.kill(name)
