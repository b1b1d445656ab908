"""A run goes on from its last whole checkpoint, wherever it is started again."""

import os
import signal
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, wait_until, write_task

RESUME = "if [ -e state ]; then cp -r state out; exit; fi"


def solver(run, **keys):
    return {"solve": {"checkpoint": "state", "outputs": ["out"], "run": run, **keys}}


@pytest.mark.parametrize("save", ["echo 7 > new; mv new state", "echo 7 > state", "echo 7 > s7; ln -s s7 state"])
def test_a_run_that_loses_its_agent_goes_on_elsewhere(pool, stage, save):
    pool.start("ann", "bob")
    task = pool.submit(solver(f"{RESUME}; {save}; {stage.gate()}"))
    [first] = stage.wait_for("solve")
    saved = pool.wait_for_event(task, "checkpointed")["saved"]
    [other] = {"ann", "bob"} - {first.agent}
    wait_until(lambda: holds(pool, other, "7\n") or holds(pool, "board", "7\n"), "it has a second holder")
    pool.kill(first.agent)
    assert pool.finish(task) == {"out": "7\n"}
    assert pool.events(task, "started", agent=other)[0]["saved"] == saved > 0


def holds(pool, daemon, text):
    return any(path.stat().st_size == len(text) for path in pool.stored(daemon, text.encode()))


def test_exit_85_starts_it_again_and_spends_no_retry():
    run = (
        "n=$(cat state || echo 0); ((n < 5)) || { echo $n $ARTEL_ATTEMPT > out; exit; }; echo $((n+1)) > state; exit 85"
    )
    artel("run", write_task(solver(run)), "--agents", 2)
    assert contents() == {"out": "5 1\n"}


def test_a_directory_is_saved_at_exit_85():
    run = "mkdir -p a/state; touch a/state/$(ls a/state | wc -l); [ -e a/state/2 ] || exit 85; echo $(ls a/state) > out"
    artel("run", write_task(solver(run, checkpoint="a/state")))
    assert contents() == {"out": "0 1 2\n"}


@pytest.mark.parametrize("run", ["exit 85", "echo same > state; exit 85"])
def test_exit_85_with_nothing_new_fails(run):
    assert "it has saved no new state in state" in artel("run", write_task(solver(run)), expect=1).stderr


def test_a_retry_finds_the_last_whole_state_and_not_a_torn_one(pool, stage):
    pool.start("ann")
    tear = "exec 3> state; echo torn >&3; kill -9 $$"
    task = pool.submit(solver(f"{RESUME}; echo whole > state; {stage.gate()}; {tear}", retries=1))
    pool.wait_for_event(task, "checkpointed")
    stage.open()
    assert pool.finish(task) == {"out": "whole\n"}


def test_a_state_that_is_renamed_just_before_a_failure_counts():
    artel("run", write_task(solver(f"{RESUME}; echo 3 > new; mv new state; exit 1", retries=1)))
    assert contents() == {"out": "3\n"}


def test_an_input_gives_the_first_state():
    Path("state").write_text("a")
    run = "if grep -q aaa state; then cp state out; else printf a >> state; exit 85; fi"
    artel("run", write_task(solver(run, inputs=["state"])))
    assert contents() == {"out": "aaa"}


def test_a_state_that_is_copied_as_it_is_closed_and_again_at_the_exit_is_kept():
    run = "if grep -qs aaa state; then cp state out; else printf a >> state; sleep 0.1; exit 85; fi"
    artel("run", write_task(solver(run)))
    assert contents() == {"out": "aaa"}
    assert "gone bad" not in artel("events", "last").stdout


def saver_on_sigterm(stage):
    """Its shell dies of the signal, and the child saves."""
    Path("solver.sh").write_text(f"trap 'echo saved > state; exit 85' TERM; ({stage.gate()}) & wait; exit 1")
    return {"inputs": ["solver.sh"], "run": f"{RESUME}; bash solver.sh; echo never > out"}


@pytest.mark.parametrize("way", ["drain", "signal"])
def test_an_agent_that_leaves_lets_it_save_and_hands_the_state_on(pool, stage, way):
    pool.start()
    pool.start_agent("ann", "--grace", "1h")
    task = pool.submit(solver(**saver_on_sigterm(stage)))
    stage.wait_for("solve")
    pool.artel("drain", "ann") if way == "drain" else pool.daemons["ann"].signal(signal.SIGTERM)
    assert pool.daemons["ann"].wait() == 0
    pool.start_agent("bob")
    assert pool.finish(task) == {"out": "saved\n"}


def test_a_save_counts_though_the_shell_above_it_is_slow_to_die(pool, stage):
    cpu = min(os.sched_getaffinity(0))
    crowd_out_the_shell = f"chrt --batch -p 0 $PPID; taskset -pc {cpu} $PPID; taskset -pc {cpu} $$"
    Path("solver.sh").write_text(
        f"trap 'echo saved > state; exit 85' TERM; {crowd_out_the_shell}; {stage.note}; while :; do :; done"
    )
    pool.start("ann")
    task = pool.submit(solver("bash solver.sh; echo never > out", inputs=["solver.sh"]))
    stage.wait_for("solve")
    pool.artel("drain", "ann")
    assert pool.daemons["ann"].wait() == 0
    assert pool.events(task, "checkpointed")


def test_a_timeout_lets_it_save_for_the_retry(stage):
    artel("run", write_task(solver(**saver_on_sigterm(stage), timeout="1s", retries=1)))
    assert contents() == {"out": "saved\n"}


def test_a_timeout_after_progress_is_not_held_against_the_agent():
    run = f"{RESUME}; echo 1 > new; mv new state; sleep 1000"
    subtasks = solver(run, timeout="1s", retries=1) | {f"other{i}": {"run": "true"} for i in range(4)}
    assert artel_json("run", write_task(subtasks), "--agents", 3)["faulty"] == []


def test_exit_0_after_sigterm_is_no_success(pool, stage):
    pool.start("ann")
    trap = "trap 'echo half > out; echo whole > state; exit 0' TERM"
    task = pool.submit(solver(f"{RESUME}; {trap}; ({stage.gate()}) & wait"))
    stage.wait_for("solve")
    pool.artel("drain", "ann")
    assert pool.daemons["ann"].wait() == 0
    pool.start_agent("bob")
    assert pool.finish(task) == {"out": "whole\n"}
