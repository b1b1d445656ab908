"""Hosts on one switch, each with a link of limited speed. All are namespaces with no way out."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


class Network:
    """This one is loopback, on which every host is the same."""

    def address(self, host: str) -> str:
        return "127.0.0.1"

    def on(self, host: str) -> list[str]:
        """What to put before a command, to run it there."""
        return []


class Switch(Network):
    def __init__(self, megabits: int, exceptions: dict[str, int], holders: ExitStack) -> None:
        self._megabits = megabits
        self._exceptions = exceptions
        self._holders = holders
        self._pids: dict[str, int] = {}
        self._make("switch")
        self._run("switch", "ip link add switch up type bridge")

    def address(self, host: str) -> str:
        self._plug_in(host)
        return f"10.77.0.{list(self._pids).index(host)}"

    def on(self, host: str) -> list[str]:
        self._plug_in(host)
        return ["nsenter", f"--net=/proc/{self._pids[host]}/ns/net"]

    def _plug_in(self, host: str) -> None:
        if host in self._pids:
            return
        megabits = self._exceptions.get(host, self._megabits)
        # The bucket holds 2 ms, or one segment as large as the kernel makes them.
        shape = f"root tbf rate {megabits}mbit burst {max(megabits // 4, 96)}kb latency 50ms"
        port = f"port{len(self._pids)}"
        self._make(host)
        self._run("switch", f"ip link add {port} up master switch type veth peer name eth0 netns {self._pids[host]}")
        self._run("switch", f"tc qdisc add dev {port} {shape}")
        self._run(host, f"ip link set lo up; ip link set eth0 up; ip address add {self.address(host)}/24 dev eth0")
        self._run(host, f"tc qdisc add dev eth0 {shape}")

    def _make(self, host: str) -> None:
        command = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        holder = self._holders.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout and holder.stdout.readline()
        self._pids[host] = holder.pid

    def _run(self, host: str, script: str) -> None:
        subprocess.run([*self.on(host), "sh", "-ec", script], check=True)


@contextmanager
def new_switch(megabits: int, exceptions: dict[str, int] | None = None) -> Iterator[Network]:
    """A host is made when it is first named. Its link carries so many megabits a second each way."""
    with ExitStack() as holders:
        yield Switch(megabits, exceptions or {}, holders)
