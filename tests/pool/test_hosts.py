"""Pools that span hosts: firewalls, partitions, several interfaces, IPv6 and a slow link."""

from pathlib import Path

import pytest
from harness import artel
from harness.hosts import BOARD_PORT, DESK
from harness.ring import halfway, ring, ring_results

MEGABYTE = 2**20
SIZE = 20 * MEGABYTE


def there_and_back(site):
    """Sends a large file from ann to bob, and another back."""
    task = site.submit(
        {
            "make": {"tags": ["ann"], "outputs": ["a"], "run": f"head -c {SIZE} /dev/urandom > a"},
            "turn": {"tags": ["bob"], "inputs": ["a"], "outputs": ["b"], "run": "echo | cat a - > b"},
            "check": {"tags": ["ann"], "inputs": ["a", "b"], "outputs": ["c"], "run": "cmp -n 1M a b; wc -c < b > c"},
        }
    )
    assert site.finish(task) == {"c": f"{SIZE + 1}\n"}
    assert not site.events(task, "lost")


@pytest.mark.parametrize("options", [(), ("--no-listen",)], ids=["firewalls", "no-listen"])
def test_two_agents_that_accept_no_connections_work_through_the_board(site, stage, options):
    site.open("board")
    for name in ("ann", "bob"):
        site.hosts.add(name)
        site.hosts.accept_nothing(name)
    site.add_agents("ann", "bob", options=options)
    there_and_back(site)
    assert site.hosts.received("board") > 2 * SIZE
    assert sum(path.stat().st_size for path in (site.folder / "board").rglob("files/*")) < MEGABYTE

    task = site.submit(ring(stage))
    halfway(stage, 2)
    site.kill("bob")
    assert "connection closed" in site.wait_for_event(task, "lost", agent="bob")["reason"]
    stage.open()
    assert site.finish(task) == ring_results()


def test_another_board_relays_when_the_first_dies(site, stage):
    site.open("first", "second")
    site.add_agents("ann", "bob", options=("--no-listen",))
    task = site.submit(ring(stage))
    halfway(stage, 2)
    site.kill("first")
    stage.open()
    assert site.finish(task) == ring_results()
    there_and_back(site)


def test_one_open_agent_is_enough_to_spare_the_board(site):
    site.open("board")
    site.add_agents("ann")
    site.add_agents("bob", options=("--no-listen",))
    there_and_back(site)
    assert site.hosts.received("board") < SIZE


def test_agents_that_lose_each_other_go_on_through_the_board(site, stage):
    site.open("board")
    site.add_agents("ann", "bob")
    task = site.submit(ring(stage))
    halfway(stage, 2)
    site.hosts.separate("ann", "bob")
    stage.open()
    assert site.finish(task) == ring_results()
    there_and_back(site)


def test_a_partition_heals(site, stage):
    site.open("board", quick=True)
    site.add_agents("ann", "bob", "cat")
    task = site.submit(ring(stage))
    halfway(stage, 3)
    site.hosts.unplug("ann")
    site.wait_for_event(task, "lost", agent="ann")
    site.hosts.plug_in("ann")
    site.wait_for_event(task, "returned", agent="ann")
    stage.open()
    assert site.finish(task) == ring_results()
    there_and_back(site)


@pytest.mark.parametrize("ipv6", [False, True], ids=["ipv4", "ipv6"])
def test_peers_find_the_interface_that_answers(site, ipv6):
    site.open("board")
    for name in ("ann", "bob"):
        site.hosts.add(name)
        site.hosts.add(name, 1, ipv6=ipv6)
    site.hosts.separate("ann", "bob")
    site.add_agents("ann", "bob")
    there_and_back(site)
    assert min(site.hosts.received(name, 1) for name in ("ann", "bob")) > SIZE


def test_a_board_is_found_by_a_name_that_has_only_an_ipv6_address(site):
    for name in (DESK, "board", "ann"):
        site.hosts.add(name, 1, ipv6=True)
    Path("hosts").write_text(f"{site.hosts.address('board', 1, ipv6=True)} head\n")
    with_names = ["unshare", "--mount", "sh", "-c", 'mount --bind hosts /etc/hosts && exec "$@"', "sh"]
    artel("init", site.folder / "keys", "--board", f"[{site.hosts.address('board', 1, ipv6=True)}]:{BOARD_PORT}")
    agent_pool = site.folder / "keys" / "agent.pool"
    agent_pool.write_text(agent_pool.read_text().replace(f"[{site.hosts.address('board', 1, ipv6=True)}]", "head"))
    site.add_board("board", f"[::]:{BOARD_PORT}")
    site.start_agent("ann", wrapper=[*site.hosts.wrapper("ann"), *with_names])
    assert site.finish(site.submit({"greet": {"outputs": ["out"], "run": "echo hi > out"}})) == {"out": "hi\n"}


def test_the_plan_routes_around_a_slow_link(site, stage):
    """Each step's inputs take the slow agent twenty times as long to fetch as the step takes to run."""
    steps, cells = 12, 3
    site.open("board")
    site.add_agents("ann", "bob", "slow")
    site.hosts.throttle("slow", "10mbit")
    write = f"{stage.note}; head -c {5 * MEGABYTE // 4} /dev/urandom > ${{t:-0}}/$p"
    task = site.submit(
        {
            "seed": {"foreach": {"p": f"1..{cells}"}, "outputs": ["0/$p"], "estimate": "100ms", "run": write},
            "cell": {
                "foreach": {"t": f"1..{steps}", "p": f"1..{cells}"},
                "inputs": ["$((t-1))/*"],
                "outputs": ["$t/$p"],
                "estimate": "100ms",
                "run": f"sleep 0.1; {write}",
            },
        }
    )
    site.artel("wait", task)
    assert any("link" in event["reason"] for event in site.events(task, "offered", agent="slow"))
    assert sum(run.agent == "slow" for run in stage.runs("cell")) <= steps // 3  # An even share is `steps`.
