"""Boards that go by name, and daemons that start before their network does."""

import signal
import socket
import time
from pathlib import Path

import pytest
from harness import artel, wait_until
from harness.hosts import BOARD_PORT, DESK
from harness.network import LOOPBACK

EXIT_SECONDS_MAX = 5  # A lookup that gets no answer takes 30.
MOUNT_NAMES = 'mount --bind hosts /etc/hosts && mount --bind resolv.conf /etc/resolv.conf && exec "$@"'
WITH_NAMES = ["unshare", "--mount", "sh", "-c", MOUNT_NAMES, "sh"]


def set_hosts(*lines):
    Path("hosts").write_text("".join(f"{line}\n" for line in lines))


def name_boards(site, *names):
    """Daemons run on the desk, whose name server is on its own loopback, and is down unless a test starts one."""
    Path("resolv.conf").write_text(f"nameserver {LOOPBACK}\noptions timeout:30 attempts:1\n")
    artel("init", site.folder / "keys", "--board", *(f"{name}:{BOARD_PORT}" for name in names))


def start(site, role, name, *options):
    site.start_daemon(role, name, options, WITH_NAMES)
    return site.daemons[name]


@pytest.fixture
def silent_name_server(site):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind((LOOPBACK, 53))
        yield server


def assert_exits_promptly(daemon):
    asked = time.monotonic()
    daemon.signal(signal.SIGTERM)
    assert daemon.wait() == 0
    assert time.monotonic() - asked < EXIT_SECONDS_MAX


@pytest.mark.usefixtures("silent_name_server")
def test_a_name_that_gets_no_answer_holds_up_no_other(site):
    set_hosts(f"{LOOPBACK} known.test")
    name_boards(site, "unknown.test", "known.test")
    started = time.monotonic()
    board = start(site, "board", "board", "--listen", f"{LOOPBACK}:{BOARD_PORT}")
    agent = start(site, "agent", "ann", "--name", "ann")
    agent.wait_to_say("joined the pool")
    nodes = site.background("nodes", wrapper=WITH_NAMES)
    assert nodes.wait() == 0
    assert "ann" in nodes.stdout
    assert time.monotonic() - started < 3 * EXIT_SECONDS_MAX
    assert_exits_promptly(agent)
    assert_exits_promptly(board)


@pytest.mark.usefixtures("silent_name_server")
@pytest.mark.parametrize("role", ["board", "agent"])
def test_a_daemon_that_waits_for_a_name_says_so_and_can_be_stopped(site, role):
    set_hosts()
    name_boards(site, "head.test")
    daemon = start(site, role, role)
    daemon.wait_to_say("cannot find the host 'head.test'")
    assert_exits_promptly(daemon)


def test_every_address_of_a_name_is_dialled_and_the_name_is_looked_up_again(site):
    set_hosts("127.0.0.2 head.test", "127.0.0.3 head.test")
    name_boards(site, "head.test")
    start(site, "board", "board", "--listen", f"127.0.0.3:{BOARD_PORT}")
    start(site, "agent", "ann", "--name", "ann").wait_to_say("joined the pool")

    site.kill("board")
    start(site, "board", "board", "--listen", f"127.0.0.4:{BOARD_PORT}")
    set_hosts("127.0.0.4 head.test")

    def lists_ann():
        nodes = site.background("nodes", wrapper=WITH_NAMES)
        return nodes.wait() == 0 and "ann" in nodes.stdout

    wait_until(lists_ann, "the agent has found the board again")


def test_daemons_wait_for_a_name_and_then_for_an_address(site):
    set_hosts()
    name_boards(site, "head.test")
    board = start(site, "board", "board")
    agent = start(site, "agent", "ann")
    for daemon in (board, agent):
        daemon.wait_to_say("cannot find the host 'head.test'")
    set_hosts("10.77.0.100 head.test")
    fixed = start(site, "agent", "bob", "--listen", "10.77.0.100")
    fixed.wait_to_say("not an address of this machine")
    site.hosts.run(DESK, "ip address add 10.77.0.100/24 dev eth0")
    for daemon in (agent, fixed):
        daemon.wait_to_say("joined the pool")


def test_an_agent_waits_for_the_far_end_of_a_tunnel(pool):
    pool.init(proxied=True)
    pool.start_agent("ann")
    pool.daemons["ann"].wait_to_say("a tunnel whose far end is down")
    accepted = pool.network.accepted["board"]
    wait_until(lambda: pool.network.accepted["board"] > accepted + 6, "it has tried as often as a stranger would")
    pool.start_board()
    pool.daemons["ann"].wait_to_say("joined the pool")
