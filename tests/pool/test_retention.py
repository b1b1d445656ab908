"""What a board keeps for reuse, and how its room is won back."""

import shutil
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, wait_until, write_task

MEBIBYTE = 2**20


def two_steps(stage, last, first="true"):
    return {
        "first": {"outputs": "mid", "run": f"{stage.note}; {first}; seq 50000 > mid"},
        "last": {"inputs": "mid", "outputs": "out", "run": f"{last} mid > out"},
    }


def stored_bytes(folder):
    inodes = {path.stat().st_ino: path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()}
    return sum(inodes.values())


def test_a_kept_file_outlives_its_agent_and_comes_only_if_asked_for(pool, stage):
    pool.start("ann")
    task = pool.submit(two_steps(stage, "head -1"), keep=["mid"])
    assert pool.finish(task) == {"out": "1\n"}
    pool.kill("ann")
    pool.artel("get", task, "mid", "-o", "asked")
    assert list(contents("asked")) == ["mid"]
    pool.start_agent("bob")
    assert pool.finish(pool.submit(two_steps(stage, "tail -1"), keep=["mid"])) == {"out": "50000\n"}
    assert stage.counts() == {"first": 1}


def test_a_reused_run_outlives_the_task_that_made_it(pool, stage):
    pool.start("ann")
    for last in ("head -1", "tail -1", "wc -l"):
        older = [task["id"] for task in pool.json("list")]
        pool.finish(pool.submit(two_steps(stage, last), keep=["mid"]))
        for task in older:
            pool.artel("rm", task)
    assert stage.counts() == {"first": 1}


def test_an_agent_that_leaves_for_good_parks_what_is_dear_until_its_task_is_removed(pool, stage):
    pool.start("ann")
    first = pool.submit(two_steps(stage, "head -1", first="sleep 0.6"))
    pool.finish(first)
    assert not pool.stored("board", b"49999\n")
    pool.artel("drain", "ann")
    assert pool.daemons["ann"].wait() == 0
    pool.start_agent("bob")
    second = pool.submit(two_steps(stage, "tail -1", first="sleep 0.6"))
    assert pool.finish(second) == {"out": "50000\n"}
    assert stage.counts() == {"first": 1}
    pool.artel("rm", second)
    assert pool.stored("board", b"49999\n")
    pool.artel("rm", first)
    assert not pool.stored("board", b"49999\n")


def test_rm_frees_what_only_those_tasks_hold(pool):
    Path("data").mkdir()
    Path("data/big").write_text("shared input\n" * 200_000)
    pool.start("ann")
    one, two = (pool.submit({"s": {"inputs": "data/", "outputs": "o", "run": f"echo {n} result > o"}}) for n in "12")
    pool.finish(one), pool.finish(two)
    assert pool.json("rm", two) == {"removed": [two]}
    assert [task["id"] for task in pool.json("list")] == [one]
    assert pool.stored("board/store-v1", b"shared input")
    assert [path.read_text() for path in pool.stored("board/store-v1", b" result\n")] == ["1 result\n"]
    pool.artel("rm", "last")
    assert stored_bytes(pool.folder / "board/store-v1") == 0


def test_rm_takes_only_ended_tasks_of_ones_own(pool):
    pool.start("ann")
    done = pool.submit({"s": {"run": "true"}})
    pool.finish(done)
    waiting = pool.submit({"s": {"run": "true", "tags": ["none"]}})
    assert "has not ended" in pool.artel("rm", done, waiting, expect=1).stderr
    artel("invite", pool.folder / "keys", "--role", "user", "--name", "eve", "-o", "eve.pool")
    assert "belongs to" in artel("rm", done, "--pool", "eve.pool", expect=1).stderr
    assert artel_json("rm", "--ended", "--pool", "eve.pool") == {"removed": []}
    assert pool.json("rm", "--ended", "--older-than", "1h") == {"removed": []}
    assert pool.json("rm", "--ended") == {"removed": [done]}
    for wrong in (["--ended", waiting], ["--older-than", "1h", waiting], []):
        pool.artel("rm", *wrong, expect=2)


def test_rm_reaches_every_board(pool):
    pool.start_boards("one", "two")
    pool.start_agent("ann")
    task = pool.submit({"s": {"outputs": "o", "run": "echo the result > o"}})
    wait_until(lambda: all(pool.stored(f"{name}/store-v1", b"the result\n") for name in ("one", "two")), "both have it")
    wait_until(lambda: all("done" in pool.daemons[name].stderr for name in ("one", "two")), "both have the ending")
    pool.artel("rm", task)
    assert not any(pool.stored(f"{name}/store-v1", b"the result\n") for name in ("one", "two"))


def sized(stage, number, seconds=0):
    big = {"inputs": "seed", "outputs": "big", "run": f"sleep {seconds}; head -c 1M /dev/urandom > big # {number}"}
    return {"first": {"outputs": "seed", "run": f"{stage.note}; touch seed"}, "big": big}


def test_past_its_disk_a_board_drops_the_oldest_tasks_and_still_reuses_their_runs(pool, stage):
    pool.init(quick=True)
    pool.start_board(options=("--disk", "2500K"))
    pool.start_agent("ann")
    tasks = []
    for number in range(4):
        tasks.append(pool.submit(sized(stage, number)))
        pool.artel("wait", tasks[-1])
    wait_until(lambda: [task["id"] for task in pool.json("list")] == tasks[:1:-1], "the two oldest are gone")
    wait_until(lambda: stored_bytes(pool.folder / "board/store-v1") < 2500 * 1024, "their files are gone")
    pool.artel("wait", pool.submit(sized(stage, 4)))
    assert stage.counts() == {"first": 1}


@pytest.mark.parametrize("seconds", [0, 0.6], ids=["before the board's first beat", "just after it"])
def test_a_local_pool_keeps_to_its_budget_and_rm_empties_it(stage, seconds):
    for number in range(8):
        artel("run", write_task(sized(stage, number, seconds)), *(["--disk", "5M"] if number == 0 else []))
    assert len(artel_json("list")) == 2
    assert stored_bytes(".artel") < 7 * MEBIBYTE
    shutil.rmtree("results")
    artel("get", "last")
    assert Path("results/big").stat().st_size == MEBIBYTE
    artel("rm", "--ended")
    assert stored_bytes(".artel") < MEBIBYTE
