"""Several boards in one pool, and what a board forgets."""

import os
import signal
from pathlib import Path

from harness import contents, wait_until, write_task
from harness.ring import halfway, ring, ring_results

COPY = {"copy": {"inputs": ["in"], "outputs": ["out"], "run": "tr a-z A-Z < in > out"}}


def holds(pool, board, content):
    files = pool.folder / board / "store-v1" / "files"
    try:
        return [path for path in files.iterdir() if path.read_bytes() == content]
    except FileNotFoundError:  # Swept meanwhile.
        return holds(pool, board, content)


def test_a_posting_outlives_the_board_that_accepted_it(pool):
    pool.start_boards("east", "west")
    Path("in").write_text("shipped")
    task = pool.submit(COPY)
    pool.daemons["west"].wait_to_say(f"{task}: posted")
    pool.kill("east")
    pool.start_agent("ann")
    assert pool.finish(task) == {"out": "SHIPPED"}
    assert [node["name"] for node in pool.json("nodes")] == ["ann"]


def test_a_board_that_was_down_catches_up_and_then_serves_alone(pool):
    pool.start_boards("east", "west")
    pool.kill("east")
    pool.start_agent("ann")
    Path("in").write_text("shipped")
    done = pool.submit(COPY)
    pool.artel("wait", done)
    story = pool.events(done, "finished")
    Path("in").write_text("later")
    waiting = pool.submit({"copy": {**COPY["copy"], "tags": ["bob"]}})
    unwanted = pool.submit({"never": {"tags": ["nobody"], "run": "true"}})
    pool.start_board(name="east")
    for news in (f"{done}: done", f"{waiting}: posted", f"{unwanted}: posted"):
        pool.daemons["east"].wait_to_say(news)
    pool.kill("west", "ann")
    assert pool.finish(done) == {"out": "SHIPPED"}
    assert pool.events(done, "finished") == story
    assert pool.json("cancel", unwanted)["state"] == "cancelled"
    pool.start_agent("bob")
    assert pool.finish(waiting) == {"out": "LATER"}
    pool.start_board(name="west")
    pool.daemons["west"].wait_to_say(f"{unwanted}: cancelled")


def test_run_goes_on_at_another_board_when_its_own_freezes(pool, stage):
    pool.start_boards("east", "west")
    pool.start_agent("ann")
    running = pool.background("run", write_task({"one": {"outputs": ["x"], "run": f"{stage.gate()}; echo x > x"}}))
    stage.wait_for("one")
    pool.daemons["west"].wait_to_say("posted")
    pool.daemons["east"].signal(signal.SIGSTOP)
    stage.open()
    assert running.wait() == 0
    assert contents() == {"x": "x\n"}
    assert pool.finish(pool.submit({"two": {"outputs": ["y"], "run": "echo y > y"}})) == {"y": "y\n"}


def test_get_takes_a_result_from_the_board_that_still_has_it(pool):
    pool.start_boards("east", "west")
    pool.start_agent("ann")
    Path("in").write_text("precious")
    task = pool.submit(COPY)
    for board in ("east", "west"):
        pool.daemons[board].wait_to_say(f"{task}: done")
    holds(pool, "east", b"PRECIOUS")[0].unlink()
    assert pool.finish(task) == {"out": "PRECIOUS"}
    pool.kill("west")
    assert "is back" in pool.artel("get", task, expect=3).stderr


def test_a_task_is_not_said_to_be_unknown_while_a_board_is_down(pool):
    pool.start_boards("east", "west")
    assert "no task's id" in pool.artel("status", "abc", expect=2).stderr
    pool.kill("west")
    assert "cannot reach" in pool.artel("status", "abc", expect=3).stderr
    pool.kill("east")
    assert pool.artel("list", expect=3).stderr.count("cannot reach") == 2


def test_a_board_forgets_ended_tasks_and_their_files(pool):
    pool.init()
    pool.start_board(options=["--keep", "1s"])
    pool.start_agent("ann")
    Path("in").write_text("shared")
    waiting = pool.submit({"copy": {**COPY["copy"], "tags": ["nobody"]}})
    done = pool.submit(COPY)
    pool.daemons["board"].wait_to_say(f"{done}: done")
    wait_until(lambda: not holds(pool, "board", b"SHARED"), "the result is deleted")
    assert [task["id"] for task in pool.json("list")] == [waiting]
    assert holds(pool, "board", b"shared")
    pool.artel("cancel", waiting)
    wait_until(lambda: not os.listdir(pool.folder / "board" / "store-v1" / "files"), "the store is empty")


def test_two_boards_and_eight_agents_of_which_one_board_dies_for_good(site, stage):
    site.open("east", "west")
    site.add_agents(*(f"node{number}" for number in range(8)))
    spread = {"foreach": {"n": "1..8"}, "outputs": ["n/$n"], "run": f"{stage.gate('all')}; echo $n > n/$n"}
    first = site.submit({"spread": spread})
    assert len({run.agent for run in stage.wait_for("spread", 8)}) == 8
    stage.open("all")
    site.daemons["west"].wait_to_say(f"{first}: done")

    running = site.background("run", write_task(ring(stage)))
    halfway(stage, 2)
    site.hosts.unplug("east")
    site.kill("east")
    stage.open()
    assert running.wait() == 0
    assert contents() == ring_results()
    assert site.finish(first) == {f"n/{n}": f"{n}\n" for n in range(1, 9)}
