"""A board and agents started by hand, as an operator would."""

import json
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.network import LOOPBACK, Network
from harness.processes import ARTEL, Process, artel, wait_until
from harness.stage import contents, write_task

# Silence is noticed in about a second. A starved machine may then lose an agent wrongly, so tests that count runs
# keep the default.
QUICK = ("--heartbeat", "200ms", "--patience", "5")


class Pool:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.program = ARTEL
        self.timing: Sequence[str] = ()
        self.daemons: dict[str, Process] = {}
        self.network = Network(lambda: {name: daemon.pid for name, daemon in dict(self.daemons).items()})
        self._user = ("--pool", folder / "keys" / "user.pool")
        self._proxied = False
        self._started: list[Process] = []
        self._reserved: list[socket.socket] = []
        self._board_port = self._reserve_port()
        self._board_ports: dict[str, int] = {}

    def init(self, *, quick: bool = False, proxied: bool = False) -> None:
        self.timing = QUICK if quick else ()
        self._proxied = proxied
        port = self.network.front("board", self._board_port) if proxied else self._board_port
        artel("init", self.folder / "keys", "--board", f"{LOOPBACK}:{port}", program=self.program)

    def start(self, *agents: str, quick: bool = False, proxied: bool = False) -> None:
        """A board, and agents of one core. Each has its own name as a tag, so that a test can pin subtasks."""
        self.init(quick=quick, proxied=proxied)
        self.start_board()
        for name in agents:
            self.start_agent(name)
        self.wait_for_agents(*agents)

    def start_boards(self, *names: str) -> None:
        """Makes a pool with these boards, in this order, and starts them."""
        self._board_ports = {name: self._reserve_port() for name in names}
        artel("init", self.folder / "keys", "--board", *(f"{LOOPBACK}:{port}" for port in self._board_ports.values()))
        for name in names:
            self.start_board(name=name)

    def address_of(self, board: str) -> str:
        """A name that is new gets a port, for `start_board` to use."""
        if board != "board" and board not in self._board_ports:
            self._board_ports[board] = self._reserve_port()
        return f"{LOOPBACK}:{self._board_ports.get(board, self._board_port)}"

    def start_board(self, wrapper: Sequence[str] = (), *, name: str = "board", options: Sequence[str] = ()) -> None:
        port = self._board_ports.get(name, self._board_port)
        listen = ["--listen", f"{LOOPBACK}:{port}"] if self._proxied or self._board_ports else []
        self.start_daemon("board", name, [*listen, *options], wrapper)
        wait_until(lambda: self._listens(name, port), "the board listens")

    def start_agent(
        self, name: str, *options: object, cores: int = 1, speed: float = 1, wrapper: Sequence[str] = ()
    ) -> None:
        words = ["--name", name, "--tag", name, "--cores", cores, "--speed", speed, *options]
        if self._proxied:
            port = self._reserve_port()
            words += ["--listen", f"{LOOPBACK}:{port}", "--advertise", f"{LOOPBACK}:{self.network.front(name, port)}"]
        self.start_daemon("agent", name, words, wrapper)

    def wait_for_agents(self, *names: str) -> None:
        wait_until(lambda: set(names) <= {node["name"] for node in self.json("nodes")}, f"{names} are present")

    def wait_until_idle(self) -> None:
        wait_until(lambda: all(node["mode"] == "wait" for node in self.json("nodes")), "every agent is idle")

    def kill(self, *names: str) -> None:
        for name in names:
            self.daemons[name].kill()

    def artel(self, *words: object, expect: int = 0) -> "subprocess.CompletedProcess[str]":
        return artel(*words, *self._user, expect=expect, program=self.program)

    def json(self, *words: object, expect: int = 0) -> Any:
        return json.loads(artel(*words, "--json", *self._user, expect=expect, program=self.program).stdout)

    def background(self, *words: object, wrapper: Sequence[str] = ()) -> Process:
        self._started.append(Process(self.folder / f"{words[0]}-{len(self._started)}", [*words, *self._user], wrapper))
        return self._started[-1]

    def submit(self, subtasks: dict[str, Any], **keys: Any) -> str:
        return self.artel("submit", write_task(subtasks, **keys)).stdout.strip()

    def finish(self, task: str, expect: int = 0) -> dict[str, str]:
        """Waits for the ending, and gives the results."""
        self.artel("wait", task, expect=expect)
        self.artel("get", task, "-o", f"results-{task}", expect=expect)
        return contents(f"results-{task}")

    def events(self, task: str, kind: str = "", **fields: str) -> list[dict[str, Any]]:
        wanted = {"event": kind, **fields} if kind else fields
        events = map(json.loads, self.artel("events", task, "--json").stdout.splitlines())
        return [event for event in events if wanted.items() <= event.items()]

    def wait_for_event(self, task: str, kind: str, **fields: str) -> dict[str, Any]:
        return wait_until(lambda: self.events(task, kind, **fields), f"the event {kind} {fields}")[0]

    def stored(self, daemon: str, content: bytes) -> list[Path]:
        """The files in a daemon's folder that hold this content."""
        files = (path for path in (self.folder / daemon).rglob("*") if path.is_file())
        return [path for path in files if content in path.read_bytes()]

    def close(self) -> None:
        for process in self._started:
            process.kill()
        self.network.close()
        for reservation in self._reserved:
            reservation.close()

    def start_daemon(
        self, role: str, name: str, options: Sequence[object], wrapper: Sequence[str], pool_file: Path | None = None
    ) -> None:
        words = [role, "--dir", self.folder / name, "--pool", pool_file or self.folder / "keys" / f"{role}.pool"]
        self.daemons[name] = Process(self.folder / name, [*words, *self.timing, *options], wrapper, self.program)
        self._started.append(self.daemons[name])

    def _reserve_port(self) -> int:
        # Bound but not listening: a daemon can take the port, and take it again, while the kernel lends it to nobody.
        reservation = socket.socket()
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind((LOOPBACK, 0))
        self._reserved.append(reservation)
        return int(reservation.getsockname()[1])

    def _listens(self, name: str, port: int) -> bool:
        assert self.daemons[name].is_running(), self.daemons[name].stderr
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, port)) == 0
