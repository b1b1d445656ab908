"""What goes wrong around a command is the node's fault, and what a command leaves behind ends."""

import os
import resource
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from harness import is_alive, wait_until, write_task
from harness.processes import SANITIZERS, parent_of


def children_of(pid):
    return [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]


def kill_together(*pids):
    """Stopped first, so that none gets to clear up after another."""
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in pids:
            os.kill(pid, number)


def test_a_run_whose_keeper_dies_goes_elsewhere_and_spends_no_retry(pool, stage):
    pool.start("ann", "bob")
    task = pool.submit({"one": {"retries": 0, "outputs": ["out"], "run": f"{stage.gate()}; echo $ARTEL_AGENT > out"}})
    [run] = stage.wait_for("one")
    os.kill(parent_of(run.pid), signal.SIGKILL)
    wait_until(lambda: not is_alive(run.pid), "the command is gone")
    stage.open()
    assert pool.finish(task)["out"].strip() in {"ann", "bob"} - {run.agent}


def test_a_read_only_scratch_folder_is_named_as_the_cause(pool):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode != 0:
        pytest.skip("this user cannot mount in a namespace of its own")
    pool.start(quick=True)
    scratch = pool.folder / "ann" / "scratch"
    scratch.mkdir(parents=True)
    mount = 'mount -t tmpfs -o ro none "$0" && exec "$@"'
    pool.start_agent("ann", wrapper=["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(scratch)])
    task = pool.submit({"one": {"run": "true"}})
    assert f"cannot write in '{scratch}': Read-only file system" in pool.artel("wait", task, expect=1).stderr


@pytest.mark.skipif("undefined" in SANITIZERS, reason="UBSan needs a pipe to check a virtual call")
def test_a_keeper_that_is_out_of_descriptors_is_not_the_commands_fault(pool):
    pool.start("ann", quick=True)
    pool.finish(pool.submit({"first": {"run": "true"}}))
    [keeper] = children_of(pool.daemons["ann"].pid)
    resource.prlimit(keeper, resource.RLIMIT_NOFILE, (4, 4))
    task = pool.submit({"second": {"retries": 0, "run": "true"}})
    assert "ulimit -n" in pool.artel("wait", task, expect=1).stderr
    assert pool.events(task, "stopped", agent="ann")


def test_the_oom_killer_takes_a_command_before_its_keeper_and_agent(pool, stage):
    pool.start("ann")
    pool.submit({"one": {"run": stage.gate()}})
    [run] = stage.wait_for("one")

    def score(pid):
        return int(Path(f"/proc/{pid}/oom_score_adj").read_text())

    assert score(run.pid) == 1000
    assert score(parent_of(run.pid)) == score(pool.daemons["ann"].pid) == score("self")


@pytest.mark.parametrize("cause", ["cancel", "timeout", "agent killed"])
def test_a_command_gets_sigterm_and_then_sigkill(pool, stage, cause):
    pool.start("ann")
    run = f"trap 'echo >> {stage.path('warned')}' TERM; {stage.note}; while true; do sleep 0.05 || true; done"
    task = pool.submit({"stubborn": {"run": run, "timeout": "2s" if cause == "timeout" else None}})
    [command] = stage.wait_for("stubborn")
    if cause == "cancel":
        pool.artel("cancel", task)
    if cause == "agent killed":
        pool.kill("ann")
    wait_until(lambda: not is_alive(command.pid), "the command is gone")
    assert (stage.folder / "warned").exists()


def hideaway(stage):
    """Starts a daemon that keeps nothing of its origin: no parent, session, variable, folder or open file."""
    daemon = shlex.quote(stage.gate())
    return f"(cd /; setsid env -i ARTEL_SUBTASK=daemon ARTEL_AGENT=none bash -c {daemon} &> /dev/null &)"


def test_a_restart_ends_what_an_agent_and_its_keeper_left_and_nothing_else(pool, stage):
    pool.start("ann", "bob")
    left = {"tags": ["ann"], "run": f"{hideaway(stage)}; {stage.gate()}"}
    pool.submit({"left": left, "other": {"tags": ["bob"], "run": stage.gate()}})
    [command], [daemon], [other] = map(stage.wait_for, ("left", "daemon", "other"))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=f"/proc/{command.pid}/cwd") as onlooker:
        kill_together(pool.daemons["ann"].pid, parent_of(command.pid))
        pool.daemons["ann"].wait()
        assert is_alive(command.pid)
        assert is_alive(daemon.pid)

        pool.start_agent("ann")

        wait_until(lambda: not is_alive(command.pid) and not is_alive(daemon.pid), "they are gone")
        pool.wait_for_agents("ann")
        assert is_alive(other.pid)
        assert onlooker.poll() is None


def test_a_local_run_ends_what_an_agent_and_its_keeper_left(stage, background):
    run = background("run", write_task({"left": {"run": f"{hideaway(stage)}; {stage.gate()}"}}))
    [command], [daemon] = map(stage.wait_for, ("left", "daemon"))
    keeper = parent_of(command.pid)
    kill_together(keeper, parent_of(keeper))
    wait_until(lambda: not is_alive(command.pid) and not is_alive(daemon.pid), "they are gone")
    stage.open()
    assert run.wait() == 0
