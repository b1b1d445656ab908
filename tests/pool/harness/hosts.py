"""Hosts in network namespaces, joined by switches, with firewalls, cables to pull and slow links.

No namespace has a name or a link to the real network. Each lasts only as long as the processes in it.
"""

import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.pool import QUICK, Pool
from harness.processes import artel, wait_until

CLONE_NEWNET = 0x40000000
BOARD_PORT = 7400
DESK = "desk"  # The host on which the test itself, and so each user's command, runs.
TOOLS_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def enter(namespace: int) -> None:
    assert ctypes.CDLL(None).setns(namespace, CLONE_NEWNET) == 0


class Namespace:
    def __init__(self) -> None:
        # The holder ends with its stdin, however the test dies.
        self._holder = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdin and self._holder.stdout
        os.write(self._holder.stdin.fileno(), b"?")
        assert self._holder.stdout.read(1) == b"?"
        self.pid = self._holder.pid
        self.wrapper = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]
        self.run("ip link set lo up")

    def run(self, script: str) -> str:
        command = [*self.wrapper, "env", f"PATH={TOOLS_PATH}", "sh", "-ec", script]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def close(self) -> None:
        self._holder.communicate()


class Hosts:
    """Host number H on switch S has the interface ethS, with 10.77.S.H or fd77:S::H."""

    def __init__(self) -> None:
        if missing := [tool for tool in ("ip", "tc", "nft") if not shutil.which(tool, path=TOOLS_PATH)]:
            pytest.skip(f"{missing} not installed; run scripts/setup --tests")
        if subprocess.run(["unshare", "--net", "true"], capture_output=True, check=False).returncode != 0:
            pytest.skip("making network namespaces takes root")
        self._home = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        self._rack = Namespace()
        self._switches: set[int] = set()
        self._hosts: dict[str, Namespace] = {}
        self.add(DESK)
        with Path(f"/proc/{self._hosts[DESK].pid}/ns/net").open() as desk:
            enter(desk.fileno())

    def __contains__(self, name: str) -> bool:
        return name in self._hosts

    def add(self, name: str, switch: int = 0, *, ipv6: bool = False) -> None:
        """Makes the host if it is new, and plugs it into one more switch."""
        if name not in self._hosts:
            self._hosts[name] = Namespace()
        if switch not in self._switches:
            self._switches.add(switch)
            self._rack.run(f"ip link add switch{switch} up type bridge mcast_snooping 0")
        peer = f"peer name eth{switch} netns {self._hosts[name].pid}"
        self._rack.run(f"ip link add {self._port(name, switch)} up master switch{switch} type veth {peer}")
        address = f"{self.address(name, switch, ipv6=ipv6)}/{64 if ipv6 else 24}"
        self.run(name, f"ip link set eth{switch} up; ip address add {address} dev eth{switch} {'nodad' * ipv6}")

    def address(self, name: str, switch: int = 0, *, ipv6: bool = False) -> str:
        return f"fd77:{switch}::{self._number(name)}" if ipv6 else f"10.77.{switch}.{self._number(name)}"

    def wrapper(self, name: str) -> list[str]:
        return self._hosts[name].wrapper

    def run(self, name: str, script: str) -> str:
        return self._hosts[name].run(script)

    def accept_nothing(self, name: str) -> None:
        """A firewall that silently drops each connection that others open."""
        self._filter(name, 'iifname != "lo" tcp flags & (syn | ack) == syn drop')

    def hide_behind(self, name: str, gate: str, ssh_port: int) -> None:
        """Puts a new host on a switch of its own, behind NAT that forwards one port to its ssh server."""
        self.add(gate)
        self.add(gate, 9)
        self.add(name, 9)
        self.run(name, f"ip route add default via {self.address(gate, 9)}")
        inward = f"type nat hook prerouting priority 0; tcp dport {ssh_port} dnat to {self.address(name, 9)}:22"
        outward = "type nat hook postrouting priority 0; oifname eth0 masquerade"
        rules = f"table ip nat {{ chain in {{ {inward}; }}; chain out {{ {outward}; }}; }}"
        self.run(gate, f"echo 1 > /proc/sys/net/ipv4/ip_forward; nft '{rules}'")

    def reject(self, name: str, other: str) -> None:
        """A firewall that answers all TCP from the other host with a reset."""
        self._filter(name, f"ip saddr {self.address(other)} ip protocol tcp reject with tcp reset")

    def reset_connections(self, name: str) -> None:
        """Both ends of each connection that the host has see a reset."""
        if not self.run(name, "ss --kill --tcp --no-header state established"):
            pytest.skip("this kernel cannot destroy sockets")

    def separate(self, one: str, other: str) -> None:
        """These two hear nothing of each other on the first switch."""
        self._filter(one, f"ip saddr {self.address(other)} drop")
        self._filter(other, f"ip saddr {self.address(one)} drop")

    def unplug(self, name: str) -> None:
        """Its connections fall silent, and none closes."""
        self._rack.run(f"ip link set {self._port(name)} nomaster")

    def plug_in(self, name: str) -> None:
        self._rack.run(f"ip link set {self._port(name)} master switch0")

    def throttle(self, name: str, rate: str) -> None:
        """Both ways; `rate` is as tc takes it, such as 10mbit."""
        bucket = f"root tbf rate {rate} burst 32kb latency 100ms"
        self._rack.run(f"tc qdisc add dev {self._port(name)} {bucket}")
        self.run(name, f"tc qdisc add dev eth0 {bucket}")

    def received(self, name: str, switch: int = 0) -> int:
        """The bytes that have come in on this interface."""
        rows = map(str.split, Path(f"/proc/{self._hosts[name].pid}/net/dev").read_text().splitlines())
        return next(int(row[1]) for row in rows if row[0] == f"eth{switch}:")

    def close(self) -> None:
        enter(self._home)
        os.close(self._home)
        for namespace in (*self._hosts.values(), self._rack):
            namespace.close()

    def _number(self, name: str) -> int:
        return list(self._hosts).index(name) + 1

    def _port(self, name: str, switch: int = 0) -> str:
        return f"port{self._number(name)}x{switch}"

    def _filter(self, name: str, rule: str) -> None:
        self.run(name, f"nft 'table inet wall {{ chain in {{ type filter hook input priority 0; {rule}; }}; }}'")


class Site(Pool):
    """A pool with each daemon on a host of the same name, which is added if the test has not done so."""

    def __init__(self, folder: Path) -> None:
        self.hosts = Hosts()
        super().__init__(folder)

    def open(self, *boards: str, quick: bool = False) -> None:
        """Makes the pool, and starts its boards."""
        self.timing = QUICK if quick else ()
        artel("init", self.folder / "keys", "--board", *map(self._board_address, boards))
        for name in boards:
            self.add_board(name)

    def add_board(self, name: str, listen: str = "") -> None:
        listen = listen or self._board_address(name)
        before = self.daemons[name].stderr.count("listening") if name in self.daemons else 0
        self.start_daemon("board", name, ["--listen", listen], self.hosts.wrapper(name))
        wait_until(lambda: self.daemons[name].stderr.count("listening") > before, "the board listens")

    def add_agents(self, *names: str, options: tuple[object, ...] = ()) -> None:
        for name in names:
            self.start_agent(name, *options, wrapper=self.hosts.wrapper(self._host(name)))
        self.wait_for_agents(*names)

    def close(self) -> None:
        super().close()
        self.hosts.close()

    def _host(self, name: str) -> str:
        if name not in self.hosts:
            self.hosts.add(name)
        return name

    def _board_address(self, name: str) -> str:
        return f"{self.hosts.address(self._host(name))}:{BOARD_PORT}"
