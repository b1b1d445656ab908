"""A connection that is reset is no death, and a death is still noticed at once."""

import os
import signal
import time

import pytest
from harness import wait_until

AGENTS = ("ann", "bob")
NOTICE_SECONDS_MAX = 0.25


def start_a_run_on_each(site, stage, firewalled):
    site.open("board")
    for name in AGENTS:
        site.hosts.add(name)
        if name in firewalled:
            site.hosts.accept_nothing(name)
    site.add_agents(*AGENTS)
    task = site.submit({"hold": {"foreach": {"n": "1..2"}, "run": stage.gate()}})
    stage.wait_for("hold", 2)
    wait_for_heartbeats(site)
    return task


def wait_for_heartbeats(site):
    """Until each agent has heard more, twice over, and has therefore had time to find a way to the other."""
    for _ in range(2):
        goals = {name: site.hosts.received(name) + 1000 for name in AGENTS}
        wait_until(lambda goals=goals: all(site.hosts.received(name) > goals[name] for name in AGENTS), "they talk")


@pytest.mark.parametrize("firewalled", [(), ("bob",), AGENTS], ids=["open", "one-firewall", "relayed"])
def test_a_reset_loses_nobody_and_repeats_nothing(site, stage, firewalled):
    task = start_a_run_on_each(site, stage, firewalled)
    site.add_agents("spare")  # It would take a seat that the board thought was empty.
    for host in (*AGENTS, "board"):
        site.hosts.reset_connections(host)
        assert {node["name"] for node in site.json("nodes")} >= set(AGENTS)
        wait_for_heartbeats(site)
    stage.open()
    site.finish(task)
    assert not site.events(task, "lost")
    assert len(stage.runs()) == 2


def test_a_reset_loses_nobody_with_the_board_down(site, stage):
    task = start_a_run_on_each(site, stage, ("bob",))
    site.kill("board")
    for host in AGENTS:
        site.hosts.reset_connections(host)
        wait_for_heartbeats(site)
    site.add_board("board")
    stage.open()
    site.finish(task)
    assert not site.events(task, "lost")
    assert len(stage.runs()) == 2


def test_an_agent_that_refuses_dials_is_not_lost_while_a_board_has_it(site, stage):
    task = start_a_run_on_each(site, stage, ())
    site.hosts.reject("bob", "ann")
    site.hosts.reset_connections("ann")
    wait_for_heartbeats(site)
    stage.open()
    site.finish(task)
    assert not site.events(task, "lost")


def test_an_agent_that_exits_in_good_order_is_not_waited_for(pool):
    pool.start("ann")
    pool.daemons["ann"].signal(signal.SIGTERM)
    assert pool.daemons["ann"].wait() == 0
    assert pool.json("nodes") == []


@pytest.mark.parametrize(
    ("firewalled", "board"),
    [((), "up"), (("bob",), "up"), (AGENTS, "up"), ((), "down"), (("bob",), "down"), ((), "unplugged")],
    ids=str,
)
def test_a_kill_is_noticed_at_once(site, stage, firewalled, board):
    start_a_run_on_each(site, stage, firewalled)
    if board == "down":
        site.kill("board")
    if board == "unplugged":
        site.hosts.unplug("board")
    site.kill("bob")
    killed = time.monotonic()
    site.daemons["ann"].wait_to_say("bob is lost")
    assert time.monotonic() - killed < NOTICE_SECONDS_MAX
    assert "bob is lost: its connection closed" in site.daemons["ann"].stderr


def test_a_survivor_keeps_no_sockets_for_the_dead(pool, stage):
    def descriptors():
        return len(os.listdir(f"/proc/{pool.daemons['ann'].pid}/fd"))

    pool.start("ann")
    task = pool.submit({"hold": {"foreach": {"n": "1..40"}, "run": stage.gate()}})
    stage.wait_for("hold")
    alone = descriptors()
    for guest in range(12):
        pool.start_agent(f"guest{guest}")
        pool.wait_for_event(task, "started", agent=f"guest{guest}")
        pool.kill(f"guest{guest}")
        pool.wait_for_event(task, "lost", agent=f"guest{guest}")
    # It dials one of the lost now and then, and each such connection takes three.
    wait_until(lambda: descriptors() <= alone + 6, "their sockets are closed")
