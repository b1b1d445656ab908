"""Inviting, revoking, and who may do what."""

import json
import re
import signal
import sqlite3
from pathlib import Path

import pytest
from harness import artel, is_alive, wait_until, write_task

GREETING = {"greet": {"outputs": ["out"], "run": "echo hi > out"}}
NOWHERE = {"wait": {"tags": ["nobody"], "run": "true"}}


def invite(pool, role, name):
    artel("invite", pool.folder / "keys", "--role", role, "--name", name, "-o", f"{name}.pool")
    return ("--pool", f"{name}.pool")


def test_an_invited_user_works_at_once_and_until_revoked(pool):
    pool.start("ann")
    ada = invite(pool, "user", "ada")
    artel("run", write_task(GREETING), *ada)
    artel("revoke", pool.folder / "keys", "ada")
    assert "'ada' has been revoked" in artel("list", *ada, expect=3).stderr

    pool.kill("board", "ann")
    pool.start_board()
    assert "'ada' has been revoked" in artel("list", *ada, expect=3).stderr
    pool.artel("list")


def test_revoking_a_user_ends_their_tasks_and_no_others(pool, stage):
    pool.start("ann")
    hers = artel("submit", write_task({"hold": {"run": stage.gate()}}), *invite(pool, "user", "ada")).stdout.strip()
    other = pool.submit(NOWHERE)
    (run,) = stage.wait_for("hold")
    assert hers in artel("revoke", pool.folder / "keys", "ada").stdout
    wait_until(lambda: not is_alive(run.pid), "her command has stopped")
    assert {task["id"]: task["state"] for task in pool.json("list")} == {hers: "cancelled", other: "waiting"}


def test_a_revoked_agent_stops_and_cannot_return(pool, background):
    pool.start()
    words = ("agent", "--dir", "guest", "--name", "guest", "--speed", 1, *invite(pool, "agent", "guest"))
    guest = background(*words)
    pool.wait_for_agents("guest")
    artel("revoke", pool.folder / "keys", "guest")
    assert guest.wait() == 3
    assert "'guest' has been revoked" in guest.stderr
    assert "'guest' has been revoked" in artel(*words, expect=3).stderr
    assert pool.json("nodes") == []


def test_agents_keep_revocations_and_tell_a_board_that_lacks_them(pool):
    pool.start("ann")
    ada = invite(pool, "user", "ada")
    artel("revoke", pool.folder / "keys", "ada")
    wait_until(lambda: list((pool.folder / "ann").glob("revoked-????????????????")), "the agent has saved it")
    pool.kill("board", "ann")
    next((pool.folder / "board").glob("revoked-*")).unlink()
    pool.start_board()
    artel("list", *ada)
    pool.start_agent("ann")
    wait_until(lambda: list((pool.folder / "board").glob("revoked-*")), "the board has learned it")
    artel("list", *ada, expect=3)


def test_revoking_with_no_board_up_says_that_it_has_not_worked(pool):
    pool.init()
    assert "still works" in artel("revoke", pool.folder / "keys", "user", expect=3).stderr
    assert "no credential named 'nobody'" in artel("revoke", pool.folder / "keys", "nobody", expect=2).stderr


def test_only_its_user_or_the_pools_key_cancels_a_task(pool):
    pool.start()
    ada = invite(pool, "user", "ada")
    first, second = (artel("submit", write_task(NOWHERE), *ada).stdout.strip() for _ in range(2))
    pool.kill("board")
    pool.start_board()
    assert "belongs to 'ada'" in pool.artel("cancel", first, expect=1).stderr
    assert pool.json("status", first)["state"] == "waiting"
    assert "cancelled" in artel("cancel", first, *ada).stdout
    assert "cancelled" in artel("cancel", second, "--pool", pool.folder / "keys" / "pool.key").stdout


def test_an_agent_does_not_run_a_task_whose_seal_is_broken(pool, stage):
    pool.start()
    pool.submit({"note": {"run": stage.note}})
    pool.daemons["board"].signal(signal.SIGTERM)
    pool.daemons["board"].wait()
    database = sqlite3.connect(pool.folder / "board" / "board.db")
    (posting,) = database.execute("SELECT posting FROM tasks").fetchone()
    end = posting.rindex(b"\xa4user\xa4user") - 1  # The seal's last byte.
    database.execute("UPDATE tasks SET posting = ?", [posting[:end] + bytes([posting[end] ^ 1]) + posting[end + 1 :]])
    database.commit()
    database.close()
    pool.start_board()
    pool.start_agent("ann")
    pool.daemons["ann"].wait_to_say("not the one that 'user' signed")
    assert not stage.runs()


@pytest.mark.parametrize(
    ("role", "name", "file", "cause"),
    [
        ("admin", "ada", "new", "expected user, agent, volunteer or board"),
        ("user", "user", "new", "is taken"),
        ("user", "pool.key", "new", "is taken"),
        ("user", "a b", "new", "cannot name"),
        ("user", "ada", "keys/user.pool", "exists"),
    ],
)
def test_a_bad_invitation_changes_nothing(role, name, file, cause):
    artel("init", "keys", "--board", "127.0.0.1:7400")
    before = {path: path.read_bytes() for path in Path("keys").iterdir()}
    assert cause in artel("invite", "keys", "--role", role, "--name", name, "-o", file, expect=2).stderr
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_a_pool_needs_an_address_that_can_be_dialled():
    for board in ("127.0.0.1:0", "0.0.0.0:7400"):
        assert "nobody can dial" in artel("init", "keys", "--board", board, expect=2).stderr


def test_secrets_stay_in_private_files(pool, monkeypatch):
    monkeypatch.setenv("ARTEL_POOL", str(pool.folder / "keys" / "agent.pool"))
    pool.start("ann")
    invite(pool, "user", "ada")
    files = [*(pool.folder / "keys").iterdir(), Path("ada.pool")]
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    secrets = re.findall(r'"(?:secret_key|door_secret|seed)": "(\w+)"', "".join(map(Path.read_text, files)))
    assert len(set(secrets)) == 6

    environment = pool.finish(pool.submit({"look": {"outputs": ["env"], "run": "env > env"}}))["env"]
    assert "ARTEL_POOL" not in environment
    seen = [environment, json.dumps(pool.json("nodes"))]
    for daemon in pool.daemons.values():
        seen += [daemon.stdout, daemon.stderr, Path(f"/proc/{daemon.pid}/cmdline").read_text()]
    assert not [secret for secret in secrets if secret in "".join(seen)]
