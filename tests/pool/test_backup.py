"""`backup` of a running board, and `board --restore`."""

import random
import stat
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, wait_until, write_task

MAKE = {
    "outputs": ["small/", "large/", "empty"],
    "run": "echo making; touch empty; mkdir small large; echo a > small/a; seq 300000 | tee large/a > large/b",
}


def restore(pool, file, folder="restored", expect=2):
    words = ["--dir", folder, "--pool", pool.folder / "keys" / "board.pool", "--restore", file]
    return artel("board", *words, expect=expect).stderr


def test_a_restored_board_has_all_that_the_running_one_had(pool, stage):
    pool.start("ann")
    keys = pool.folder / "keys"
    artel("invite", keys, "--role", "user", "--name", "eve", "-o", "eve.pool")
    artel("revoke", keys, "eve")
    done = pool.submit({"make": MAKE})
    results, events = pool.finish(done), pool.events(done, "finished")
    Path("in").write_text("shipped")
    running = pool.submit({"copy": {"inputs": ["in"], "outputs": ["out"], "run": f"{stage.gate()}; cp in out"}})
    stage.wait_for("copy")
    store = pool.folder / "board" / "store-v1"
    before = {*store.glob("files/*"), *store.glob("trees/*")}

    report = artel_json("backup", "-o", "lab.backup", "--pool", keys / "board.pool")
    assert (report["files"], report["lacking"]) == (len(before), 0)
    assert stat.S_IMODE(Path("lab.backup").stat().st_mode) == 0o600
    wait_until(lambda: {*store.glob("files/*"), *store.glob("trees/*")} == before, "the board has deleted its copy")

    pool.kill("board", "ann")
    pool.start_board(name="restored", options=["--restore", "lab.backup"])
    Path(f"results-{done}").rename("earlier")
    assert (pool.finish(done), pool.events(done, "finished")) == (results, events)
    assert pool.artel("logs", done, "make").stdout == "making\n"
    assert "revoked" in artel("list", "--pool", "eve.pool", expect=3).stderr
    stage.open()
    pool.start_agent("bob")
    assert pool.finish(running) == {"out": "shipped"}
    assert pool.json("run", write_task({"make": MAKE}))["subtasks"]["reused"] == 1


def test_a_backup_is_whole_while_tasks_come_and_go(pool):
    pool.start("ann")
    kept = pool.submit({"make": MAKE})
    results = pool.finish(kept)
    for number in range(4):
        task = pool.submit({"many": {"foreach": {"i": "1..60"}, "outputs": ["$i"], "run": f"echo {number} $i > $i"}})
        pool.artel("wait", task)
        removal = pool.background("rm", task)
        assert pool.json("backup", "-o", "lab.backup")["lacking"] == 0
        assert removal.wait() == 0
    pool.kill("board", "ann")
    pool.start_board(name="restored", options=["--restore", "lab.backup"])
    for task in pool.json("list"):
        pool.artel("get", task["id"], "-o", task["id"])
    assert contents(kept) == results


def test_the_local_pool_can_be_backed_up():
    artel("run", write_task({"make": MAKE}))
    assert artel_json("backup", "-o", "local.backup")["files"] == 4
    for taken in ("results", ".artel/keys/pool.key"):
        assert "is no backup" in artel("backup", "-o", taken, expect=2).stderr


@pytest.fixture
def backup(pool):
    pool.start("ann")
    # Of two files that are alike, a restore reads only one.
    pool.finish(pool.submit({"make": {**MAKE, "run": MAKE["run"] + "; rm large/b"}}))
    pool.artel("backup", "-o", "lab.backup")
    pool.kill("board")
    return Path("lab.backup").read_bytes()


def test_no_damaged_backup_becomes_a_board(pool, backup):
    chance = random.Random(1)
    for place in [0, 13, 20, 47, 50, 85, len(backup) - 1, *(chance.randrange(len(backup)) for _ in range(8))]:
        for spoilt in (backup[:place], backup[:place] + bytes([backup[place] ^ 1]) + backup[place + 1 :]):
            Path("spoilt").write_bytes(spoilt)
            folder = Path(f"restored-{place}-{len(spoilt)}")
            assert "cannot restore 'spoilt'" in restore(pool, "spoilt", folder)
            assert not (folder / "board.db").exists()


def test_a_restore_overwrites_no_board_and_serves_no_other_pool(pool, backup):
    database = (pool.folder / "board" / "board.db").read_bytes()
    assert "holds a board already" in restore(pool, "lab.backup", pool.folder / "board")
    assert (pool.folder / "board" / "board.db").read_bytes() == database
    artel("init", "other", "--board", "127.0.0.1:1")
    words = ["--dir", "elsewhere", "--pool", "other/board.pool", "--restore", "lab.backup"]
    assert "of another pool" in artel("board", *words, expect=2).stderr
    assert "once by hand" in artel("launch", "systemd", *words, "-o", "units", expect=2).stderr
