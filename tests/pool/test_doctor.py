"""What `doctor`, `nodes` and an agent's log say of a pool that is not well."""

import re
import signal
from pathlib import Path

import pytest
from harness import artel, artel_json, wait_until


def findings(pool, role="user", expect=0):
    checks = artel_json("doctor", "--pool", pool.folder / "keys" / f"{role}.pool", expect=expect)
    return {check["subject"]: f"{check['state']}: {check['detail']}" for check in checks}


@pytest.mark.parametrize("role", ["user", "agent", "board"])
def test_doctor_names_the_agent_that_cannot_be_dialled(site, role):
    site.open("head")
    site.add_agents("ann", "bob")
    site.hosts.accept_nothing("bob")
    found = findings(site, role)
    assert found[f"board {site.hosts.address('head')}:7400"].startswith("ok: release")
    assert "can dial 1 of the 2" in found["agents"]
    assert found["agent bob"].startswith(f"warning: cannot dial {site.hosts.address('bob')}:")
    assert "agent ann" not in found


def test_doctor_and_an_agent_say_why_a_board_cannot_be_reached(site):
    site.open("refusing", "dropping", "frozen")
    site.kill("refusing")
    site.hosts.accept_nothing("dropping")
    site.daemons["frozen"].signal(signal.SIGSTOP)
    site.hosts.add("ann")
    site.start_agent("ann", wrapper=site.hosts.wrapper("ann"))
    found = findings(site, expect=3)
    causes = {"refusing": "the connection is refused", "dropping": "no packet comes back", "frozen": "the port is open"}
    for board, cause in causes.items():
        address = f"{site.hosts.address(board)}:7400"
        assert found[f"board {address}"].startswith(f"problem: {cause}")
        site.daemons["ann"].wait_to_say(f"cannot reach the board at {address}: {cause}")

    site.add_board("refusing")
    site.daemons["ann"].wait_to_say(f"the board at {site.hosts.address('refusing')}:7400 answers")
    findings(site, expect=1)
    site.kill("refusing")
    wait_until(lambda: site.daemons["ann"].stderr.count(causes["refusing"]) == 2, "the second outage is logged")


def test_doctor_finds_a_revoked_credential_and_boards_that_disagree(pool):
    pool.start_boards("east", "west")
    pool.kill("west")
    pool.start_board(name="west", options=["--patience", "9"])
    assert "the same --heartbeat and --patience" in findings(pool, expect=1)["boards"]
    artel("revoke", pool.folder / "keys", "agent")
    assert "has been revoked" in findings(pool, "agent", expect=3)[f"board {pool.address_of('east')}"]


def test_doctor_checks_the_machine_with_no_pool(monkeypatch):
    assert {check["state"] for check in artel_json("doctor", "--dir", "not/yet")} <= {"ok", "warning"}
    assert not Path("not").exists()
    monkeypatch.setenv("PATH", "/nonexistent")
    checks = artel_json("doctor", "--dir", "/proc/artel", expect=1)
    assert {check["subject"] for check in checks if check["state"] == "problem"} == {"shell", "folder"}


def test_an_agent_takes_the_boards_timing_but_for_what_it_is_told(pool, stage):
    pool.init()
    pool.start_board(options=["--heartbeat", "100ms", "--patience", "20"])
    pool.start_agent("ann")
    pool.start_agent("bob", "--patience", "30")
    pool.daemons["ann"].wait_to_say("the heartbeat is now 100ms and the patience 20")
    pool.daemons["bob"].wait_to_say("the heartbeat is now 100ms and the patience 30")
    task = pool.submit({"work": {"foreach": {"i": "1..2"}, "run": stage.gate()}})
    stage.wait_for("work", 2)
    pool.daemons["bob"].signal(signal.SIGSTOP)
    assert re.match(
        r"silent for (1\.9|2|2\.[01])s", pool.wait_for_event(task, "lost", agent="bob")["reason"]
    )  # Not 2.5s or 3s.


def test_nodes_shows_release_disk_address_and_why_no_cores_are_offered(site, stage):
    site.open("head")
    site.hosts.add("ann", 1)
    site.hosts.add("ann")
    site.hosts.hide_behind("cat", "gate", 2222)
    site.add_agents("ann", options=("--disk", "1M"))
    site.add_agents("cat", options=("--no-listen",))
    site.start_agent("host", "--role", "broker", cores=0)
    make = {"tags": ["ann"], "outputs": ["big"], "run": "head -c 200000 /dev/zero > big"}
    site.submit({"make": make, "hold": {"tags": ["cat"], "after": ["make"], "run": stage.gate()}})
    stage.wait_for("hold")
    site.artel("drain", "cat")

    def settled():
        nodes = {node["name"]: node for node in site.json("nodes")}
        return len(nodes) == 3 and nodes["ann"]["disk"]["used"] >= 200_000 and nodes["cat"]["why_no_cores"] and nodes

    nodes = wait_until(settled, "all have reported")
    assert {node["release"] for node in nodes.values()} == {artel("--version").stdout.split()[1]}
    assert nodes["ann"]["disk"]["budget"] == 2**20
    assert nodes["ann"]["address_in_use"].startswith(f"{site.hosts.address('ann')}:")
    assert nodes["cat"]["address_in_use"] == site.hosts.address("gate")
    assert [node["why_no_cores"] for node in nodes.values()] == [None, "it was drained", "it has --cores 0"]
    assert "host offers no cores: it has --cores 0" in site.artel("nodes").stderr


def test_useful_load_counts_the_grace_that_a_stopped_run_had(pool, stage):
    pool.start()
    pool.start_agent("ann", "--grace", "2s")
    task = pool.submit({"work": {"run": f'test "$ARTEL_AGENT" = bob && exec sleep 1; {stage.gate()}'}})
    stage.wait_for("work")
    pool.daemons["ann"].signal(signal.SIGTERM)
    pool.wait_for_event(task, "stopped")
    pool.start_agent("bob")
    pool.artel("wait", task)
    assert pool.json("status", task)["useful_load"] < 0.7


def test_two_agents_of_one_name_count_as_two(pool, stage):
    pool.start()
    for folder in ("one", "two"):
        pool.start_daemon("agent", folder, ["--name", "twin", "--cores", 1], ())
    task = pool.submit({"work": {"foreach": {"i": "1..2"}, "run": stage.gate()}})
    stage.wait_for("work", 2)
    wait_until(lambda: pool.json("status", task)["members"] == ["twin", "twin"], "status counts both")
    assert "give each a --name" in findings(pool)["agent twin"]
    stage.open()
    ended = pool.artel("wait", task)
    assert "2 agents" in ended.stdout + ended.stderr
