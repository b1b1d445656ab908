"""`boards add` and `boards remove`, on a pool that runs."""

import json
import shutil
import signal
from pathlib import Path

from harness import artel, artel_json, wait_until


def boards_in(file):
    return json.loads(Path(file).read_text())["boards"]


def test_a_pool_moves_to_another_board_under_a_running_task(pool, stage):
    pool.start("ann", "bob")
    keys, old, new = pool.folder / "keys", pool.address_of("board"), pool.address_of("west")
    artel("invite", keys, "--role", "user", "--name", "ada", "-o", keys / "ada.pool")
    shutil.copytree(keys, "stale")
    ended = pool.submit({"early": {"outputs": ["out"], "run": "echo early > out"}})
    pool.artel("wait", ended)
    work = {"foreach": {"i": "1..2"}, "outputs": ["out/$i"], "run": f"{stage.gate()}; echo $i | tee out/$i"}
    task = pool.submit({"work": work})
    stage.wait_for("work", 2)
    waiting = pool.background("wait", task)

    assert f"--listen {new}" in artel("boards", "add", keys, new).stdout
    assert {tuple(boards_in(file)) for file in keys.iterdir()} == {(old, new)}
    assert "the only board that answers" in artel("boards", "remove", keys, old, expect=1).stderr
    pool.start_board(name="west")
    assert "you can stop it" in artel("boards", "remove", keys, old).stdout
    assert {tuple(boards_in(file)) for file in keys.iterdir()} == {(new,)}
    for name in ("ann", "bob", "west"):
        pool.daemons[name].wait_to_say(f"the pool's boards are now {new}\n")

    # A colleague's old file leads to the new board, through the old one and then from memory.
    later = artel("submit", "--pool", "stale/ada.pool", "--writes", "out", "--", "touch", "out").stdout.strip()
    pool.kill("board")
    assert len(artel_json("list", "--pool", "stale/ada.pool")) == 3
    stage.open()
    assert waiting.wait() == 0
    assert pool.finish(task) == {"out/1": "1\n", "out/2": "2\n"}
    assert stage.counts() == {"work[1]": 1, "work[2]": 1}
    assert pool.artel("logs", task, "work[2]").stdout == "2\n"
    assert (pool.finish(ended), pool.finish(later)) == ({"out": "early\n"}, {"out": ""})

    pool.kill("ann", "bob")
    pool.start_daemon("agent", "ann", ["--name", "again"], (), Path("stale/agent.pool"))
    pool.wait_for_agents("again")


def test_daemons_that_were_down_learn_from_whoever_knows(pool):
    pool.init()
    keys, new = pool.folder / "keys", pool.address_of("west")
    shutil.copytree(keys, "stale")
    assert "no board answers" in artel("boards", "add", keys, new).stderr
    pool.start_daemon("board", "board", [], (), Path("stale/board.pool"))
    pool.start_daemon("agent", "ann", ["--name", "ann"], (), Path("stale/agent.pool"))
    pool.start_board(name="west")
    pool.daemons["ann"].wait_to_say(new)
    pool.daemons["board"].signal(signal.SIGTERM)
    assert pool.daemons["board"].wait() == 0
    wait_until(lambda: [node["name"] for node in pool.json("nodes")] == ["ann"], "the new board has the agent")


def test_a_board_that_only_changes_its_address_is_not_to_be_stopped(pool):
    pool.start("ann")
    keys, old = pool.folder / "keys", pool.address_of("board")
    artel("boards", "add", keys, old.replace("127.0.0.1", "localhost"))
    removal = artel("boards", "remove", keys, old)
    assert "keep it running" in removal.stderr
    assert "stop" not in removal.stdout
    assert pool.finish(pool.submit({"one": {"outputs": ["out"], "run": "touch out"}})) == {"out": ""}


def test_a_wait_ends_once_every_board_shuts_its_user_out(pool):
    pool.start("ann")
    artel("invite", pool.folder / "keys", "--role", "user", "--name", "ada", "-o", "ada.pool")
    Path("task.yaml").write_text("subtasks: {never: {tags: [nobody], run: 'true'}}")
    waiting = pool.background("wait", artel("submit", "task.yaml", "--pool", "ada.pool").stdout.strip())
    waiting.wait_to_say("no agent fits")
    artel("revoke", pool.folder / "keys", "user")
    assert waiting.wait() == 3
    assert "has been revoked" in waiting.stderr


def test_a_file_that_knows_a_board_by_another_address_keeps_that():
    artel("init", "lab", "--board", "127.0.0.1:1", "127.0.0.1:2")
    tunnelled = Path("lab/user.pool")
    tunnelled.write_text(tunnelled.read_text().replace("127.0.0.1:", "127.0.0.2:"))
    artel("init", "other", "--board", "127.0.0.1:9")
    shutil.copy("other/user.pool", "lab/other.pool")
    for _ in range(2):
        artel("boards", "add", "lab", "127.0.0.1:3")
        artel("boards", "remove", "lab", "127.0.0.1:1")
    assert boards_in(tunnelled) == ["127.0.0.2:2", "127.0.0.1:3"]
    assert boards_in("lab/other.pool") == ["127.0.0.1:9"]


def test_mistakes_and_forged_changes_are_refused():
    artel("init", "lab", "--board", "127.0.0.1:1")
    assert "only board" in artel("boards", "remove", "lab", "127.0.0.1:1", expect=2).stderr
    assert "is no board of this pool" in artel("boards", "remove", "lab", "127.0.0.1:2", expect=2).stderr
    assert "nobody can dial" in artel("boards", "add", "lab", "0.0.0.0:2", expect=2).stderr
    artel("boards", "add", "lab", "127.0.0.1:2")
    file = Path("lab/user.pool")
    file.write_text(file.read_text().replace(b"127.0.0.1:2".hex(), b"127.0.0.1:3".hex()))
    assert "not signed by this pool's key" in artel("list", "--pool", file, expect=2).stderr
