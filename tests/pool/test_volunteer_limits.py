"""What boards and agents refuse a volunteer's credential, however it asks."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import artel, write_task
from harness.processes import ARTEL, PATIENCE
from harness.volunteers import Crowd

REFUSED = "refused: a volunteer's credential cannot do this"
USERS_REQUESTS = ["list", "read", "logs", "research", "nodes", "accounts", "drain"]
AGENTS_REQUESTS = ["seat", "journal", "reputation"]


@pytest.fixture
def crowd(pool):
    pool.start()
    return Crowd(pool)


def keys(pool, role):
    return pool.folder / "keys" / f"{role}.pool"


def board_of(pool):
    return json.loads(keys(pool, "user").read_text())["boards"][0]


def ask(pool_file, address, request, argument="0"):
    command = [ARTEL.parent / "tests" / "test_petitioner", pool_file, address, request, argument]
    return subprocess.check_output(command, text=True, timeout=PATIENCE).splitlines()[0]


def test_a_board_refuses_it_tasks_seats_journals_and_listings(pool, crowd):
    task = pool.submit({"one": {"run": "true"}}, verify=0.1)
    volunteer, board = crowd.invite("eve"), board_of(pool)
    for request in ["post", "cancel", "conclude", *USERS_REQUESTS, *AGENTS_REQUESTS]:
        assert ask(volunteer, board, request, task) == REFUSED, request
    assert [event["event"] for event in pool.events(task)] == ["posted"]

    for role, requests in (("user", USERS_REQUESTS), ("agent", AGENTS_REQUESTS)):
        for request in requests:
            assert ask(keys(pool, role), board, request, task) == "served", request
    assert pool.events(task, "joined", agent="petitioner")


def test_agents_and_verifiers_refuse_it_their_journals(pool, crowd):
    pool.start_agent("plain")
    crowd.start_verifier()
    pool.wait_for_agents("plain", "verifier")
    for node in crowd.nodes().values():
        for request in ("journal", "reputation"):
            assert ask(crowd.invite("eve"), node["address"], request) == REFUSED


def test_it_moves_only_the_files_of_work_that_it_has_in_hand(pool, crowd, stage):
    crowd.start_verifier("--spot-checks", 0)
    crowd.gather("ann")
    for name in ("earlier", "given", "unasked"):
        Path(name).write_text(f"the content of {name}")
    pool.finish(pool.submit({"first": {"inputs": "earlier", "run": "true"}}, verify=0.1))
    task = pool.submit({"second": {"inputs": "given", "run": stage.gate()}}, verify=0.1)
    stage.wait_for("second")
    ann, verifier, board = crowd.invite("ann"), crowd.nodes()["verifier"]["address"], board_of(pool)

    assert ask(ann, verifier, "fetch", "given") == "served"
    assert ask(crowd.invite("eve"), verifier, "fetch", "given") == REFUSED
    for address in (verifier, board):
        assert ask(keys(pool, "agent"), address, "fetch", "earlier") == "served"
        assert ask(ann, address, "fetch", "earlier") == REFUSED
        assert ask(ann, address, "upload", "unasked") == REFUSED
    assert ask(ann, board, "fetch", "given") == REFUSED

    # A board that relayed for it would have it pass for an agent.
    by_relay = verifier[verifier.index("/") :]
    assert ask(keys(pool, "agent"), by_relay, "fetch", "earlier") == "served"
    assert ask(ann, by_relay, "fetch", "earlier").startswith("refused")

    stage.open()
    pool.finish(task)
    assert ask(ann, verifier, "fetch", "given") == REFUSED


def test_what_it_sends_and_is_sent_is_bounded(pool, crowd):
    assert ask(crowd.invite("eve"), board_of(pool), "oversized") == REFUSED
    pool.daemons["board"].wait_to_say("too large")

    crowd.start_verifier("--answer-limit", "1K")
    crowd.start("ann", "--disk", "10K", cores=1000)
    crowd.wait_for_cores(256)
    Path("large").write_bytes(bytes(20_000))
    subtasks = {
        "writes": {"outputs": "out", "tags": "ann", "run": "head -c 2000 /dev/zero > out"},
        "reads": {"inputs": "large", "tags": "ann", "run": "true"},
    }
    task = pool.submit(subtasks, verify=0.3)
    assert "--answer-limit" in pool.wait_for_event(task, "failed", subtask="writes")["reason"]
    assert "--disk" in pool.wait_for_event(task, "failed", subtask="reads")["reason"]
    assert "barred" not in pool.daemons["verifier"].stderr


def test_it_only_dials_out_and_hosts_no_role(crowd):
    volunteer = crowd.invite("ann")
    assert "door_secret" not in json.loads(volunteer.read_text())
    agent = ["agent", "--dir", "ann", "--pool", volunteer]
    assert "only dials out" in artel(*agent, "--listen", "127.0.0.1", expect=2).stderr
    assert "hosts no role" in artel(*agent, "--role", "verifier", expect=2).stderr
    assert "volunteer's" in artel("submit", write_task({"one": {"run": "true"}}), "--pool", volunteer, expect=3).stderr


def test_revoking_it_ends_it(pool, crowd):
    crowd.start_verifier()
    crowd.gather("ann")
    artel("revoke", pool.folder / "keys", "ann")
    assert pool.daemons["ann"].wait() == 3
    crowd.wait_for_cores(0)


def test_its_commands_run_in_the_sandbox_unless_it_says_otherwise(pool, crowd):
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not shutil.which("bwrap") or subprocess.run(trial, capture_output=True, check=False).returncode != 0:
        pytest.skip("bubblewrap is missing, or this user cannot make namespaces")
    crowd.start_verifier()
    crowd.start("boxed", sandbox=True)
    crowd.start("open")
    crowd.wait_for_cores(2)
    look = f"(test -r {keys(pool, 'user')} && echo seen || echo hidden) >"
    subtasks = {name: {"tags": name, "outputs": name, "run": look + name} for name in ("boxed", "open")}
    assert pool.finish(pool.submit(subtasks, verify=0.3)) == {"boxed": "hidden\n", "open": "seen\n"}
