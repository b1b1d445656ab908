"""A subtask's whole process tree ends with it, daemons included."""

import os
import shlex

import pytest
from harness import is_alive, wait_until

FAMILY = 3


def family(stage):
    """Starts a child, and a daemon that has left both its session and its parent."""
    member = "bash -c " + shlex.quote(f"trap '' TERM HUP; {stage.gate()}")
    return f"(setsid {member} > /dev/null 2>&1 &); {member} &"


def wait_until_gone(stage):
    runs = stage.runs()
    assert runs
    wait_until(lambda: not any(is_alive(run.pid) for run in runs), "the subtask's processes are gone")


@pytest.mark.parametrize("blow", ["cancel", "kill the agent"])
def test_nothing_outlives_a_blow(pool, stage, blow):
    pool.start("ann")
    task = pool.submit({"spawn": {"run": f"{family(stage)} {stage.gate()}"}})
    assert all(is_alive(run.pid) for run in stage.wait_for("spawn", FAMILY))
    if blow == "cancel":
        pool.artel("cancel", task)
    else:
        pool.kill("ann")
    wait_until_gone(stage)


def test_nothing_outlives_a_timeout(pool, stage):
    pool.start("ann")
    task = pool.submit({"spawn": {"timeout": "2s", "run": f"{family(stage)} {stage.gate()}"}})
    assert "timed out" in pool.artel("wait", task, expect=1).stderr
    wait_until_gone(stage)


def test_nothing_outlives_a_success(pool, stage):
    pool.start("ann")
    task = pool.submit({"spawn": {"run": f"{family(stage)} touch scratch-work; {stage.gate('parent')}"}})
    stage.wait_for("spawn", FAMILY)
    stage.open("parent")
    pool.finish(task)
    wait_until_gone(stage)
    wait_until(lambda: not any("scratch-work" in files for _, _, files in os.walk(pool.folder)), "its folder is gone")
