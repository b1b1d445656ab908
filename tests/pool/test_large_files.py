"""Large files: passed from agent to agent as they arrive, and written for their reader on the way."""

import hashlib
import os
import signal
from pathlib import Path

import pytest
from harness import wait_until

AGENTS = ("ann", "bob", "cat", "dan")
MEBIBYTE = 2**20
SIZE = 32 * MEBIBYTE


def sent_by(site, host):
    rows = map(str.split, site.hosts.run(host, "cat /proc/net/dev").splitlines())
    return next(int(row[9]) for row in rows if row[0] == "eth0:")


def start_a_line(site, stage):
    """The board is slowed so much that the file is far from whole when all the agents have a part of it."""
    site.open("board")
    site.add_agents(*AGENTS)
    site.hosts.run("board", "tc qdisc add dev eth0 root tbf rate 8mbit burst 32kb latency 50ms")
    data = os.urandom(SIZE)
    Path("big").write_bytes(data)
    read = {"inputs": ["big"], "run": f"{stage.note}; md5sum < big > $ARTEL_SUBTASK"}
    task = site.submit({name: read | {"tags": [name], "outputs": [name]} for name in AGENTS})
    wait_until(lambda: sum(sent_by(site, name) > 2 * MEBIBYTE for name in AGENTS) >= 3, "three agents pass it on")
    assert not stage.runs()
    return task, dict.fromkeys(AGENTS, f"{hashlib.md5(data).hexdigest()}  -\n")


def speed_up_the_board(site):
    site.hosts.run("board", "tc qdisc change dev eth0 root tbf rate 400mbit burst 256kb latency 50ms")


def test_agents_pass_an_input_on_as_it_arrives(site, stage):
    task, results = start_a_line(site, stage)
    speed_up_the_board(site)
    assert site.finish(task) == results
    assert sent_by(site, "board") < 2 * SIZE


@pytest.mark.parametrize("fault", ["killed", "frozen", "separated"])
def test_a_line_goes_round_a_fault(site, stage, fault):
    task, results = start_a_line(site, stage)
    victim = max(AGENTS, key=lambda name: sent_by(site, name))
    others = [name for name in AGENTS if name != victim]
    if fault == "killed":
        site.kill(victim)
    elif fault == "frozen":
        os.kill(site.daemons[victim].pid, signal.SIGSTOP)
    else:
        for other in others:
            site.hosts.separate(victim, other)
    speed_up_the_board(site)

    wait_until(lambda: set(others) <= set(stage.counts()), "the others have the file")
    if fault == "killed":
        site.add_agents(victim)
    os.kill(site.daemons[victim].pid, signal.SIGCONT)
    assert site.finish(task) == results


def test_a_command_that_writes_to_a_large_input_harms_no_later_reader(pool):
    pool.start("ann", "bob")
    data = b"#!/bin/sh\nmd5sum < big; exit\n" + os.urandom(SIZE // 2)
    Path("seed").write_bytes(data)

    def reader(name, agent, *after):
        run = f"./big > {name}; echo scribbled | dd of=big conv=notrunc"
        return {name: {"tags": [agent], "inputs": ["big", *after], "outputs": [name], "run": run}}

    make = {"tags": ["ann"], "inputs": ["seed"], "outputs": ["big"], "run": "mv seed big; chmod +x big"}
    readers = reader("first", "bob") | reader("second", "bob", "first") | reader("third", "ann", "second")
    task = pool.submit({"make": make} | readers, results=list(readers))
    assert pool.finish(task) == dict.fromkeys(readers, f"{hashlib.md5(data).hexdigest()}  -\n")
