"""Tasks that grow by what their user adds."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import artel, contents, wait_until, write_task


@pytest.fixture(autouse=True)
def named_pool(home, pool, monkeypatch):
    """For one-liners, after which no option can follow."""
    monkeypatch.setenv("ARTEL_POOL", str(pool.folder / "keys/user.pool"))


def add(pool, task, subtasks, expect=0, **keys):
    return pool.artel("add", task, write_task(subtasks, **keys), expect=expect)


def parts(stage):
    return {"part": {"foreach": {"i": "1..3"}, "outputs": "p/$i", "run": f"{stage.note}; echo $word$i > p/$i"}}


SUM = {"sum": {"inputs": "p/*", "outputs": "sum", "run": "cat p/* > sum"}}


def test_later_subtasks_read_what_earlier_ones_make_and_are_reused(pool, stage):
    pool.start("ann", "bob")
    for _ in range(2):
        task = pool.artel("submit", "--open", write_task(parts(stage), vars={"word": "a"}, results=[])).stdout.strip()
        add(pool, task, {"d": {"outputs": "d/", "run": "mkdir d; echo ${word:-none} > d/x"}}, results=[])
        Path("own").write_text("own\n")
        add(pool, task, {"sum": {"inputs": ["p/", "d/x", "own"], "outputs": "sum", "run": "cat p/* d/x own > sum"}})
        artel("add", task, "--each", "p/$i", "--reads", "p/$i", "--writes", "q$i", "--", "cp", "p/$i", "q$i")
        pool.artel("close", task)
        assert pool.finish(task) == {"sum": "a1\na2\na3\nnone\nown\n", "q1": "a1\n", "q2": "a2\n", "q3": "a3\n"}
        assert pool.json("list")[0]["subtasks"]["total"] == 8
    assert len(stage.runs()) == 3
    assert [event["reason"] for event in pool.events(task, "added")] == ["3 subtasks", *["1 subtask"] * 2, "3 subtasks"]
    assert "traceEvents" in json.loads(pool.artel("trace", task).stdout)


def test_with_nothing_to_do_it_holds_no_core_and_makes_lost_files_again(pool, stage):
    pool.start("ann")
    task = pool.artel("submit", "--open").stdout.strip()
    add(pool, task, parts(stage), vars={"word": "a"}, results=[])
    pool.wait_for_event(task, "offered", reason="0 cores")
    wait_until(lambda: "has nothing to do" in (pool.json("status", task)["reason"] or ""), "status says so")
    assert pool.finish(pool.submit({"other": {"outputs": "o", "run": "touch o"}})) == {"o": ""}
    add(pool, task, {"again": {"inputs": "p/1", "run": stage.note}})
    stage.wait_for("again")
    pool.kill("ann")
    add(pool, task, SUM)
    pool.artel("close", task)
    pool.start_agent("bob")
    assert pool.finish(task) == {"sum": "a1\na2\na3\n"}
    assert stage.counts()["part[2]"] == 2


def test_a_batch_is_safe_once_it_is_acknowledged(pool):
    pool.start()
    task = pool.artel("submit", "--open").stdout.strip()
    for number in "12":
        Path("in").write_text(number)
        told = add(pool, task, {"copy": {"inputs": "in", "outputs": f"o{number}", "run": f"cp in o{number}"}})
        pool.kill("board")
        pool.start_board()
    assert "this one is copy-2" in told.stderr
    pool.artel("close", task)
    pool.start_agent("ann")
    assert pool.finish(task) == {"o1": "1", "o2": "2"}
    pool.artel("get", task, "in", "-o", "latest")
    assert contents("latest") == {"in": "2"}


def test_a_file_that_the_board_deletes_during_the_upload_is_sent_again(pool):
    """As it does when the last other task that had the file ends."""
    pool.start("ann", proxied=True)
    task = pool.artel("submit", "--open").stdout.strip()
    Path("a-script").write_text("what two tasks have in common")
    Path("data").write_bytes(os.urandom(16 << 20))  # Zeros would be compressed if the link fell behind.
    pool.network.stall_after(("user", "board"), 8 << 20)
    copy = {"inputs": ["a-script", "data"], "outputs": "copy", "run": "cp a-script copy"}
    adding = pool.background("add", task, write_task({"copy": copy}))
    wait_until(lambda: pool.network.sent["user", "board"] >= 8 << 20, "the upload is held up")
    wait_until(lambda: pool.stored("board", b"have in common"), "the script has arrived")[0].unlink()
    pool.network.heal()
    assert adding.wait() == 0
    pool.artel("close", task)
    assert pool.finish(task) == {"copy": "what two tasks have in common"}


def test_a_batch_whose_answer_is_lost_is_applied_once(pool, stage, background):
    pool.start("ann")
    task = pool.artel("submit", "--open").stdout.strip()
    adders = [background("add", task, "--", "sh", "-c", f"{stage.note} # {n}") for n in range(6)]
    stage.wait_for("")
    pool.kill("board")
    pool.start_board()
    added = [adder.wait() for adder in adders].count(0)
    pool.artel("close", task)
    pool.artel("wait", task)
    assert added > 0
    assert set(stage.counts().values()) == {1}
    assert len(stage.runs()) == added


def test_several_clients_add_at_once_and_go_on_when_the_first_board_is_gone(pool):
    pool.start_boards("one", "two")
    pool.start_agent("ann")
    task = pool.artel("submit", "--open").stdout.strip()
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda n: artel("add", task, "--writes", n, "--", "touch", n), "abcdefgh"))
    pool.kill("one")
    artel("add", task, "--reads", "a", "--writes", "i", "--", "cp", "a", "i")
    pool.artel("close", task)
    assert sorted(pool.finish(task)) == list("abcdefghi")


def test_one_that_is_abandoned_ends_with_its_results(pool, stage):
    pool.start("ann")
    task = pool.artel("submit", "--open", "--idle", "1s", write_task(parts(stage), vars={"word": ""})).stdout.strip()
    assert pool.finish(task) == {"p/1": "1\n", "p/2": "2\n", "p/3": "3\n"}
    assert "nothing was added for 1.0s" in add(pool, task, SUM, expect=1).stderr


def test_what_cannot_be_added_is_refused_and_changes_nothing(pool, stage):
    pool.start("ann")
    task = pool.artel("submit", "--open", write_task(parts(stage), vars={"word": ""})).stdout.strip()
    listed = {"a": {"outputs": "d/", "run": "mkdir d"}, "b": {"foreach": "d/$x", "run": "true"}}
    for subtasks, said in [
        ({"s": {"outputs": "p/2", "run": "true"}}, "already makes p/2"),
        ({"s": {"outputs": "p/", "run": "true"}}, "already makes p/1"),
        ({"s": {"inputs": "p/4", "run": "true"}}, "p/4"),
        (listed, "add each part once it is known"),
    ]:
        assert said in add(pool, task, subtasks, expect=2).stderr
    artel("invite", pool.folder / "keys", "--role", "user", "--name", "eve", "-o", "eve.pool")
    assert "belongs to" in artel("close", task, "--pool", "eve.pool", expect=1).stderr
    add(pool, task, {"held": {"run": stage.gate()}})
    pool.artel("close", task)
    assert "is closed" in add(pool, task, SUM, expect=1).stderr
    stage.open()
    assert len(pool.finish(task)) == 3
    assert "is not open" in add(pool, pool.submit({"s": {"run": "true"}}), SUM, expect=1).stderr
