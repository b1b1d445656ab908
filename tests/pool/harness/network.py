"""Loopback proxies that stand between a pool's daemons, and can stall or cut what one sends to another."""

import contextlib
import os
import socket
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path

LOOPBACK = "127.0.0.1"
Link = tuple[str, str]  # From one daemon to another, by name, whichever of them dialled.


def sockets_of(pid: int) -> set[str]:
    found = set()
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                found.add(os.readlink(descriptor))
    return found


def socket_between(local_port: int, remote_port: int) -> str | None:
    for table in Path("/proc/net").glob("tcp*"):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            if row[1].endswith(f":{local_port:04X}") and row[2].endswith(f":{remote_port:04X}"):
                return f"socket:[{row[9]}]"
    return None


def hang_up(*ends: socket.socket) -> None:
    for end in ends:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
        end.close()


class Network:
    def __init__(self, pids: Callable[[], dict[str, int]]) -> None:
        self.sent: Counter[Link] = Counter()
        self.accepted: Counter[str] = Counter()
        self._pids = pids
        self._listeners: list[socket.socket] = []
        self._stalled: set[Link] = set()
        self._cuts: dict[Link, tuple[int, Callable[[], None]]] = {}
        self._stalls: dict[Link, int] = {}
        self._changed = threading.Condition()

    def front(self, name: str, port: int) -> int:
        """Gives the port that others should dial to reach this daemon."""
        listener = socket.create_server((LOOPBACK, 0))
        self._listeners.append(listener)
        threading.Thread(target=self._accept, args=(listener, name, port), daemon=True).start()
        return int(listener.getsockname()[1])

    def stall(self, *links: Link) -> None:
        with self._changed:
            self._stalled.update(links)

    def stall_after(self, link: Link, size: int) -> None:
        """Once so many more bytes have crossed it."""
        self._stalls[link] = self.sent[link] + size

    def heal(self) -> None:
        with self._changed:
            self._stalled.clear()
            self._changed.notify_all()

    def cut_after(self, link: Link, size: int, then: Callable[[], None] = lambda: None) -> None:
        """Closes the first connection that carries this many bytes over the link."""
        self._cuts[link] = (size, then)

    def has_cut(self) -> bool:
        return not self._cuts

    def close(self) -> None:
        self.heal()
        hang_up(*self._listeners)

    def _accept(self, listener: socket.socket, name: str, port: int) -> None:
        with contextlib.suppress(OSError):
            while True:
                caller, _ = listener.accept()
                self.accepted[name] += 1
                threading.Thread(target=self._connect, args=(caller, name, port), daemon=True).start()

    def _connect(self, caller: socket.socket, name: str, port: int) -> None:
        with caller, contextlib.suppress(OSError), socket.create_connection((LOOPBACK, port)) as callee:
            their_end = socket_between(caller.getpeername()[1], caller.getsockname()[1])
            owner = next((owner for owner, pid in self._pids().items() if their_end in sockets_of(pid)), "user")
            threading.Thread(target=self._carry, args=(callee, caller, (name, owner)), daemon=True).start()
            self._carry(caller, callee, (owner, name))

    def _carry(self, source: socket.socket, sink: socket.socket, link: Link) -> None:
        carried = 0
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                chunk = source.recv(1 << 16)
                carried += len(chunk)
                if not self._let_through(link, len(chunk), carried) or not chunk:
                    break
                sink.sendall(chunk)
        hang_up(source, sink)

    def _let_through(self, link: Link, size: int, carried: int) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: link not in self._stalled)
            self.sent[link] += size
            if link in self._stalls and self.sent[link] >= self._stalls[link]:
                del self._stalls[link]
                self._stalled.add(link)
            if link in self._cuts and carried >= self._cuts[link][0]:
                self._cuts.pop(link)[1]()
                return False
            return True
