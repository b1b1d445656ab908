"""Large files leave CURVE for a data connection where one can be opened, and are compressed on a slow link."""

import re
import signal

import pytest
from harness import artel, wait_until
from harness.hosts import BOARD_PORT

MEBIBYTE = 2**20
SIZE = 32 * MEBIBYTE
AGENT_PORT = 7401
CURVE_PORTS = f"{{ {BOARD_PORT}, {AGENT_PORT} }}"
NOT_CURVE = f"tcp sport != {CURVE_PORTS} tcp dport != {CURVE_PORTS}"
FIXED_PORT = ("--listen", f"0.0.0.0:{AGENT_PORT}")


def count(site, host, packets, then=""):
    """Gives a function that tells how many bytes of such packets have come to the host. Each gets `then`."""
    chain = f"type filter hook input priority 0; {packets} counter {then};"
    site.hosts.run(host, f"nft 'table inet tally {{ chain in {{ {chain} }}; }}'")
    return lambda: int(re.findall(r"bytes (\d+)", site.hosts.run(host, "nft list table inet tally"))[0])


def start_two(site, options=FIXED_PORT):
    site.open("board")
    site.add_agents("ann", "bob", options=options)


def move_one(site, source="cat /dev/urandom", size=SIZE):
    """From ann to bob."""
    make = f"head -c {size} <({source}) > big; md5sum < big > made"
    task = site.submit(
        {
            "make": {"tags": ["ann"], "outputs": ["big", "made"], "run": make},
            "read": {"tags": ["bob"], "inputs": ["big"], "outputs": ["read"], "run": "md5sum < big > read"},
        }
    )
    results = site.finish(task)
    assert results["read"] == results["made"]


@pytest.mark.parametrize("listen", ["0.0.0.0", "[::]"])
def test_a_large_file_leaves_curve_and_no_port_stays_open(site, listen):
    start_two(site, ("--listen", f"{listen}:{AGENT_PORT}"))
    beside_curve = count(site, "bob", NOT_CURVE)
    move_one(site)
    assert beside_curve() > SIZE / 2
    assert len(site.hosts.run("ann", "ss --listening --tcp --no-header").splitlines()) == 1


def test_a_data_connection_goes_over_ipv6(site):
    site.open("board")
    for name in ("ann", "bob"):
        site.hosts.add(name)
        site.hosts.add(name, 1, ipv6=True)
        site.add_agents(name, options=("--listen", f"[{site.hosts.address(name, 1, ipv6=True)}]:{AGENT_PORT}"))
    beside_curve = count(site, "bob", f"meta nfproto ipv6 {NOT_CURVE}")
    move_one(site)
    assert beside_curve() > SIZE / 2


def test_both_legs_of_a_relayed_file_leave_curve(site):
    start_two(site, ("--no-listen",))
    legs = [count(site, host, NOT_CURVE) for host in ("board", "bob")]
    move_one(site)
    assert min(leg() for leg in legs) > SIZE / 2


def test_agents_on_one_machine_use_no_network(site):
    site.open("board")
    site.hosts.add("shared")
    for name in ("ann", "bob"):
        site.start_agent(name, wrapper=site.hosts.wrapper("shared"))
    over_ip = count(site, "shared", "")
    move_one(site)
    assert over_ip() < SIZE / 2


@pytest.mark.parametrize("verdict", ["drop", "reject with tcp reset"])
def test_a_firewall_with_one_port_open_leaves_files_on_curve(site, verdict):
    start_two(site)
    blocked = count(site, "ann", NOT_CURVE, verdict)
    move_one(site)
    assert blocked() > 0
    assert SIZE < site.hosts.received("bob") < 1.1 * SIZE
    assert site.hosts.received("board") < MEBIBYTE


@pytest.mark.parametrize("harm", ["@th,4000,32 set 0x12345678", "drop"], ids=["altered", "swallowed"])
def test_a_file_whose_data_connection_is_harmed_comes_again_over_curve(site, harm):
    start_two(site)
    harmed = count(site, "bob", f"{NOT_CURVE} meta length > 1000", harm)
    move_one(site)
    assert harmed() > 0
    assert ("closed a connection for files" in site.daemons["bob"].stderr) == (harm != "drop")


def test_a_revoked_agent_loses_the_data_connections_that_either_side_opened(site, stage):
    site.open("board")
    site.add_agents("ann", options=FIXED_PORT)
    site.hosts.add("bob")
    keys, guest = site.folder / "keys", site.folder / "guest.pool"
    artel("invite", keys, "--role", "agent", "--name", "guest", "-o", guest)
    site.start_daemon("agent", "bob", ["--tag", "bob", "--speed", 1, *FIXED_PORT], site.hosts.wrapper("bob"), guest)
    site.submit(
        {
            "make": {"tags": ["ann"], "outputs": ["a"], "run": f"head -c {SIZE} /dev/urandom > a"},
            "turn": {"tags": ["bob"], "inputs": ["a"], "outputs": ["b"], "run": "echo | cat a - > b"},
            "hold": {"tags": ["ann"], "inputs": ["b"], "run": stage.gate()},
            "stay": {"tags": ["bob"], "inputs": ["b"], "run": stage.gate()},
        }
    )
    stage.wait_for("", 2)

    def data_connections():
        wanted = f"dst {site.hosts.address('bob')} sport != {AGENT_PORT} dport != {AGENT_PORT}"
        return site.hosts.run("ann", f"ss --tcp --no-header {wanted}").splitlines()

    assert len(data_connections()) == 2
    site.daemons["bob"].signal(signal.SIGSTOP)  # Or it would hang up by itself.
    artel("revoke", keys, "guest")
    wait_until(lambda: not data_connections(), "ann has closed them")


@pytest.mark.parametrize("way", ["data", "curve", "relayed"])
def test_text_is_compressed_on_a_slow_link(site, way):
    start_two(site, ("--no-listen",) if way == "relayed" else FIXED_PORT)
    if way == "curve":
        count(site, "ann", NOT_CURVE, "drop")
    site.hosts.throttle("bob", "20mbit")
    move_one(site, "seq 1e9", SIZE // 2)
    assert site.hosts.received("bob") < SIZE / 4


def test_a_data_connection_that_is_slow_has_not_stalled(site):
    """The link is so slow that a chunk takes longer than the silence after which a transfer is given up."""
    site.open("board", quick=True)
    site.add_agents("ann", "bob", options=FIXED_PORT)
    site.hosts.run(
        "ann",
        f"""tc qdisc add dev eth0 root handle 1: htb default 1
        tc class add dev eth0 parent 1: classid 1:1 htb rate 100mbit quantum 1500
        tc class add dev eth0 parent 1: classid 1:2 htb rate 1mbit quantum 1500
        ip link set eth0 gso_max_size 4000
        nft 'table inet lanes {{ chain out {{ type filter hook output priority 0;
            {NOT_CURVE} meta priority set "1:2"; }}; }}'""",
    )
    beside_curve = count(site, "bob", NOT_CURVE)
    task = site.submit(
        {
            "make": {"tags": ["ann"], "outputs": ["big"], "run": f"head -c {SIZE} /dev/urandom > big"},
            "read": {"tags": ["bob"], "inputs": ["big"], "run": "true"},
        }
    )
    wait_until(lambda: beside_curve() > MEBIBYTE / 2, "two chunks have crawled over the data connection")
    site.hosts.run("ann", "tc qdisc del dev eth0 root")
    site.artel("wait", task)
    assert beside_curve() > SIZE / 2
