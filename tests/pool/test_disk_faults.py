"""Stored files that go bad, and disks that fill up."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest
from harness import contents, is_alive, wait_until, write_task

MEGABYTE = 2**20


def damage(files):
    assert files
    for file in files:
        file.chmod(0o600)
        with file.open("r+b") as stream:
            stream.write(b"#")


def small_disk(folder, megabytes):
    """A wrapper that gives a daemon a small disk of its own, which vanishes with it."""
    folder.mkdir()
    mount = f'mount -t tmpfs -o size={megabytes}m none "$0" && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(folder)]
    if subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this user cannot mount a tmpfs in a namespace of its own")
    return wrapper


def fill_disk(pool, daemon):
    ballast = Path(f"/proc/{pool.daemons[daemon].pid}/root{pool.folder / daemon}/ballast")
    with ballast.open("wb", buffering=0) as stream, contextlib.suppress(OSError):
        for _ in range(1024):
            stream.write(bytes(MEGABYTE))
    return ballast


@pytest.mark.parametrize("reader", ["ann", "bob"], ids=["read-in-place", "fetched"])
def test_a_damaged_file_is_made_again(pool, stage, reader):
    pool.start("ann")
    task = pool.submit(
        {
            "make": {"tags": ["ann"], "outputs": ["x"], "run": f"{stage.note}; seq 100000 > x"},
            "pause": {"tags": ["ann"], "after": ["make"], "run": stage.gate()},
            "read": {"tags": [reader], "after": ["pause"], "inputs": ["x"], "outputs": ["y"], "run": "head -1 x > y"},
        }
    )
    stage.wait_for("pause")
    damage(pool.stored("ann", b"99999\n100000\n"))
    stage.open()
    if reader == "bob":
        pool.start_agent("bob")
    assert pool.finish(task) == {"y": "1\n"}
    assert stage.counts()["make"] == 2


def test_a_damaged_result_is_never_delivered(pool):
    pool.start("ann")
    task = pool.submit({"make": {"outputs": ["bad", "good"], "run": "seq 1000 > bad; echo fine > good"}})
    pool.artel("wait", task)
    damage(pool.stored("board", b"999\n1000\n"))
    assert "bad is missing or damaged" in pool.artel("get", task, expect=1).stderr
    assert contents() == {"good": "fine\n"}


def test_a_task_whose_shipped_file_is_lost_fails(pool):
    pool.start()
    Path("input").write_text("the only copy")
    task = pool.submit({"read": {"inputs": ["input"], "run": "cat input"}})
    damage(pool.stored("board", b"the only copy"))
    pool.start_agent("ann")
    assert "input" in pool.artel("wait", task, expect=1).stderr


def test_work_moves_away_from_an_agent_whose_disk_is_full(pool, stage):
    pool.start()
    pool.start_agent("cramped", wrapper=small_disk(pool.folder / "cramped", 96))
    task = pool.submit(
        {"make": {"outputs": ["size"], "run": f"{stage.gate()}; head -c 4M /dev/zero > big; wc -c < big > size"}}
    )
    stage.wait_for("make")
    fill_disk(pool, "cramped")
    stage.open()
    pool.start_agent("roomy")
    assert pool.finish(task) == {"size": f"{4 * MEGABYTE}\n"}
    assert stage.runs()[-1].agent == "roomy"
    assert pool.daemons["cramped"].is_running()


def test_a_board_whose_disk_is_full_refuses_new_work_and_loses_none(pool, stage):
    pool.init(quick=True)
    pool.start_board(small_disk(pool.folder / "board", 16))
    pool.start_agent("ann")
    task = pool.submit({"make": {"outputs": ["big"], "run": f"{stage.gate()}; seq 200000 > big"}})
    stage.wait_for("make")
    ballast = fill_disk(pool, "board")
    Path("input").write_bytes(os.urandom(MEGABYTE))
    refused = pool.artel("submit", write_task({"read": {"inputs": ["input"], "run": "true"}}), expect=1)
    assert "disk is full" in refused.stderr
    stage.open()
    pool.wait_for_event(task, "finished")
    assert pool.json("status", task)["state"] in {"running", "waiting"}  # A starved agent may seem absent.
    ballast.unlink()
    assert pool.finish(task)["big"].endswith("\n200000\n")
    assert [row["id"] for row in pool.json("list")] == [task]


def test_get_of_a_file_gives_up_when_the_board_has_no_room_for_it(pool, stage):
    pool.init()
    pool.start_board(small_disk(pool.folder / "board", 16))
    pool.start_agent("ann")
    make = {"outputs": ["big"], "run": "seq 200000 > big"}
    task = pool.submit({"make": make, "read": {"inputs": ["big"], "run": stage.gate()}})
    pool.wait_for_event(task, "finished")
    fill_disk(pool, "board")
    assert "cannot put it on the board" in pool.artel("get", task, "big", expect=1).stderr


def wait_for_reason(pool, task, reason):
    wait_until(lambda: reason in (pool.json("status", task)["reason"] or ""), f"status says {reason!r}")
    wait_until(lambda: reason in pool.artel("explain", task).stdout, f"explain says {reason!r}")


@pytest.mark.parametrize("outputs", [["big"], []], ids=["upload", "ending"])
def test_a_full_board_is_named_and_still_cancels(pool, stage, outputs):
    pool.init(quick=True)
    pool.start_board(small_disk(pool.folder / "board", 16))
    pool.start_agent("ann", cores=2)
    held = pool.submit({"make": {"outputs": outputs, "run": f"{stage.gate()}; seq 200000 > big"}})
    running = pool.submit({"stay": {"run": stage.gate("never")}})
    stage.wait_for("make")
    (stay,) = stage.wait_for("stay")
    fill_disk(pool, "board")
    stage.open()
    wait_for_reason(pool, held, "the board's disk is full")
    for task in [held, running]:
        assert pool.json("cancel", task)["state"] == "cancelled"
    wait_until(lambda: not is_alive(stay.pid), "the command has ended")
    pool.wait_until_idle()


def test_a_full_agent_is_named_until_it_has_room(pool):
    pool.init(quick=True)
    pool.start_board()
    pool.start_agent("cramped", wrapper=small_disk(pool.folder / "cramped", 96))
    pool.wait_for_agents("cramped")
    ballast = fill_disk(pool, "cramped")
    task = pool.submit({"make": {"outputs": ["x"], "run": "echo x > x"}})
    wait_for_reason(pool, task, "the disk of cramped is full")
    ballast.unlink()
    assert pool.finish(task) == {"x": "x\n"}
