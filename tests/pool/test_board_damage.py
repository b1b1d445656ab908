"""A board whose folder has been damaged, or put back from an old copy."""

import contextlib
import os
import shutil
import signal
import sqlite3

import pytest
from harness import artel, is_alive, wait_until

PAGE = 4096


def echo(word):
    return {"say": {"outputs": ["out"], "run": f"echo {word} | tee out"}}


def run_all(pool, *words):
    tasks = [pool.submit(echo(word)) for word in words]
    for task in tasks:
        pool.artel("wait", task)
    return tasks


def stop(pool, board="board"):
    pool.daemons[board].signal(signal.SIGTERM)
    assert pool.daemons[board].wait() == 0


def spoil(pool, table, column, task, board="board"):
    """Makes the column of the task's rows undecodable."""
    key = "id" if table == "tasks" else "task"
    number = int.from_bytes(bytes.fromhex(task), "big", signed=True)
    with contextlib.closing(sqlite3.connect(pool.folder / board / "board.db")) as database, database:
        assert database.execute(f"UPDATE {table} SET {column} = x'c1' WHERE {key} = ?", [number]).rowcount > 0


@pytest.mark.parametrize("column", ["posting", "ending", "manifest", "shipped"])
def test_a_task_with_a_damaged_record_is_set_aside_and_the_rest_are_served(pool, column):
    pool.start("ann")
    sound, damaged = run_all(pool, "sound", "damaged")
    stop(pool)
    spoil(pool, "tasks", column, damaged)
    pool.start_board()
    for command in ["status", "get"]:
        assert "damaged, so it is set aside; submit it again" in pool.artel(command, "last", expect=1).stderr
    assert f"task {damaged}: the board's record of it is damaged" in pool.daemons["board"].stderr
    assert [row.get("damaged") for row in pool.json("list")] == [True, None]
    assert pool.finish(sound) == {"out": "sound\n"}
    assert pool.finish(pool.submit(echo("damaged"))) == {"out": "damaged\n"}


def test_a_task_that_is_set_aside_is_forgotten_in_time(pool):
    pool.start()
    task = pool.submit(echo("x"))
    stop(pool)
    spoil(pool, "tasks", "posting", task)
    pool.start_board(options=["--keep", "1s"])
    wait_until(lambda: pool.json("list") == [], "it is forgotten")


def test_damaged_journals_and_earlier_runs_cost_no_result(pool):
    pool.start("ann")
    (task,) = run_all(pool, "kept")
    stop(pool)
    spoil(pool, "spans", "span", task)
    spoil(pool, "precedents", "precedents", task)
    pool.start_board()
    assert "some events may be missing" in pool.artel("status", task).stderr
    assert pool.finish(task) == {"out": "kept\n"}
    assert pool.finish(pool.submit(echo("kept"))) == {"out": "kept\n"}


def test_a_damaged_record_is_copied_again_from_another_board(pool):
    pool.start_boards("east", "west")
    pool.start_agent("ann")
    (task,) = run_all(pool, "twice")
    for board in ["east", "west"]:
        pool.daemons[board].wait_to_say(f"task {task}: done")
    stop(pool, "east")
    spoil(pool, "tasks", "posting", task, "east")
    pool.start_board(name="east")
    wait_until(lambda: pool.daemons["east"].stderr.count(f"task {task}: done") == 2, "east has it again")
    pool.kill("west")
    assert pool.finish(task) == {"out": "twice\n"}


@pytest.mark.parametrize("name", ["board.db", "logs.db"])
@pytest.mark.parametrize("damage", ["header", "end"])
def test_a_database_that_cannot_be_opened_is_kept_and_salvaged(pool, name, damage):
    pool.start("ann")
    tasks = run_all(pool, "one", "two", "three")
    stop(pool)
    file = pool.folder / "board" / name
    if damage == "header":
        file.write_bytes(bytes(PAGE) + file.read_bytes()[PAGE:])
    else:
        os.truncate(file, file.stat().st_size - PAGE)
    damaged = file.read_bytes()
    pool.start_board()
    assert pool.finish(tasks[0]) == {"out": "one\n"}
    if damage == "header":
        assert pool.artel("logs", tasks[2]).stdout.endswith("three\n")
    (later,) = run_all(pool, "four")
    assert pool.artel("logs", later).stdout.endswith("four\n")
    assert "To go back to a backup" in pool.daemons["board"].stderr
    assert file.with_name(f"{name}.damaged-1").read_bytes() == damaged


def test_a_database_that_is_no_file_is_refused_with_the_remedy(pool):
    pool.init()
    (pool.folder / "board" / "board.db").mkdir(parents=True)
    words = ["board", "--dir", pool.folder / "board", "--pool", pool.folder / "keys" / "board.pool"]
    assert "put a backup in its place, or move it away" in artel(*words, expect=2).stderr


@pytest.mark.parametrize("damage", ["cut", "zeroed in a power cut"])
def test_a_result_that_goes_bad_before_the_ending_is_uploaded_again(pool, stage, damage):
    pool.start("ann")
    task = pool.submit(
        {
            "early": {"outputs": ["big"], "run": f"{stage.note}; seq 100000 > big"},
            "late": {"after": ["early"], "run": stage.gate()},
        }
    )
    store = pool.folder / "board" / "store-v1" / "files"
    (file,) = wait_until(lambda: [file for file in store.iterdir() if file.stat().st_size > 500_000], "it is uploaded")
    if damage == "cut":
        os.truncate(file, 1000)
    else:
        pool.kill("board")
        file.write_bytes(bytes(file.stat().st_size))
        pool.start_board()
    stage.open()
    assert pool.finish(task)["big"].endswith("\n100000\n")
    assert stage.counts()["early"] == 1


def lose_a_running_task(pool, stage, how="restored"):
    """Gives a task that the board has lost and shows again, with one subtask done, and a `wait` begun before."""
    pool.start("ann", quick=True)
    stop(pool)
    shutil.copytree(pool.folder / "board", "copy")
    pool.start_board()
    task = pool.submit(
        {
            "first": {"outputs": ["a"], "run": f"{stage.note}; echo a > a"},
            "second": {"after": ["first"], "outputs": ["b"], "run": f"{stage.gate()}; echo b > b"},
            "third": {"after": ["second"], "tags": ["bob"], "outputs": ["c"], "run": f"{stage.note}; echo c > c"},
        }
    )
    stage.wait_for("second")
    waiting = pool.background("wait", task)
    waiting.wait_to_say("no agent fits third")
    stop(pool)
    if how == "restored":
        shutil.rmtree(pool.folder / "board")
        shutil.copytree("copy", pool.folder / "board")
    else:
        spoil(pool, "tasks", "posting", task)
    pool.start_board()
    wait_until(lambda: [row["state"] for row in pool.json("list")] == ["running"], "the task is back")
    return task, waiting


@pytest.mark.parametrize("how", ["restored", "damaged"])
def test_a_board_takes_a_lost_task_back_from_its_members(pool, stage, how):
    task, waiting = lose_a_running_task(pool, stage, how)
    pool.start_agent("bob")
    stage.open()
    assert pool.finish(task) == {"a": "a\n", "b": "b\n", "c": "c\n"}
    assert set(stage.counts().values()) == {1}
    assert waiting.wait() == 0


def test_a_task_that_was_taken_back_can_be_cancelled_by_its_user(pool, stage):
    task, _ = lose_a_running_task(pool, stage)
    assert pool.json("cancel", task)["state"] == "cancelled"
    wait_until(lambda: not is_alive(stage.runs("second")[0].pid), "its command has ended")
