"""A second run does only what changed, and `explain` says why."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import answers, artel, artel_json, contents, wait_until, write_task


@pytest.fixture
def samples(stage):
    """trim[s] drops the comments of a sample, count[s] reads that, and merge reads them all."""
    Path("in").mkdir()
    for name in "abc":
        Path(f"in/{name}").write_text(f"{name}\n# first\n")
    each = {"foreach": "in/$s"}
    return {
        "trim": {**each, "inputs": "in/$s", "outputs": "trim/$s", "run": f"{stage.note}; grep -v '#' in/$s > trim/$s"},
        "count": {**each, "inputs": "trim/$s", "outputs": "n/$s", "run": f"{stage.note}; wc -c < trim/$s > n/$s"},
        "merge": {"inputs": "n/*", "outputs": "all", "run": f"{stage.note}; cat n/* > all"},
    }


def ran(stage, *words, expect=0):
    before = len(stage.runs())
    artel("run", *words, expect=expect)
    return sorted(run.subtask for run in stage.runs()[before:])


def test_a_second_run_executes_nothing_whatever_the_timestamps(stage, samples):
    task = write_task(samples)
    assert len(ran(stage, task, "--agents", 3)) == 7
    assert "no earlier run" in answers("not-reused")["merge"]
    shutil.rmtree("results")
    os.utime("in/a", (0, 0))

    assert ran(stage, task) == []
    assert contents() == {"all": "2\n2\n2\n"}
    assert artel_json("status", "last")["subtasks"].items() >= {"total": 7, "done": 7, "reused": 7}.items()
    assert artel("events", "last").stdout.count("reused") == 7
    assert "reused" in answers("state", "trim[a]")["trim[a]"]


def test_an_edit_runs_its_descendants_and_no_more(stage, samples):
    task = write_task(samples)
    ran(stage, task, "--agents", 3)
    before = Path("in/b").stat()
    Path("in/b").write_text("bbb\n# 1st\n")
    os.utime("in/b", ns=(before.st_atime_ns, before.st_mtime_ns))

    assert ran(stage, task, "--agents", 2) == ["count[b]", "merge", "trim[b]"]
    assert contents() == {"all": "2\n4\n2\n"}
    assert answers("not-reused") == {"trim[b]": "in/b changed", "count[b]": "trim/b changed", "merge": "n/b changed"}


def test_an_unchanged_output_stops_the_ripple(stage, samples):
    task = write_task(samples)
    ran(stage, task)
    Path("in/c").write_text("c\n# second\n")
    assert ran(stage, task) == ["trim[c]"]


def test_a_changed_command_or_variable_runs_again(stage, samples):
    ran(stage, write_task(samples, vars={"v": "1"}))
    samples["merge"]["run"] += " && true"
    assert ran(stage, write_task(samples, vars={"v": "1"})) == ["merge"]
    assert len(ran(stage, "task.yaml", "--set", "v=2")) == 7


def test_what_is_never_reused(stage, samples):
    samples["merge"]["cache"] = False
    samples["announce"] = {"run": stage.note}
    task = write_task(samples)
    ran(stage, task)
    assert ran(stage, task) == ["announce", "merge"]
    assert answers("not-reused") == {"announce": "it has no outputs", "merge": "it has `cache: false`"}
    assert len(ran(stage, task, "--force")) == 8
    assert "--force" in answers("not-reused")["trim[a]"]


def test_a_run_after_a_failure_goes_on_from_there(stage, samples):
    samples["count"]["run"] += f"; test $s != b -o -e {stage.folder}/mended-$s"
    task = write_task(samples)
    assert len(ran(stage, task, expect=1)) == 6
    assert answers("waits") == {"merge": "it will not run, since count[b] failed"}
    (stage.folder / "mended-b").touch()
    assert ran(stage, task) == ["count[b]", "merge"]


def test_a_run_after_an_interrupt_goes_on_from_there(stage, samples, background):
    samples["merge"]["run"] = f"{stage.gate()}; cat n/* > all"
    running = background("run", write_task(samples), "--agents", 2)
    stage.wait_for("merge")
    wait_until(lambda: artel_json("status", "last")["subtasks"]["done"] == 6, "the board knows of the rest")
    running.signal(signal.SIGINT)
    assert running.wait() == 130
    stage.open()
    assert ran(stage, "task.yaml", "--agents", 2) == ["merge"]
    assert contents() == {"all": "2\n2\n2\n"}


def test_a_file_is_fetched_from_an_agent_that_could_run_nothing(pool, stage):
    pool.start("ann", "bob")
    subtasks = {
        "index": {"tags": "ann", "outputs": "index", "run": f"{stage.note}; echo index > index"},
        "use": {"tags": "bob", "inputs": "index", "outputs": "out", "run": f"{stage.note}; cat index > out"},
    }
    pool.finish(pool.submit(subtasks))
    pool.submit({"occupy": {"tags": "ann", "run": stage.gate()}})
    stage.wait_for("occupy")
    subtasks["use"]["run"] += "; echo again >> out"

    assert pool.finish(pool.submit(subtasks)) == {"out": "index\nagain\n"}
    assert stage.counts() == {"index": 1, "use": 2, "occupy": 1}


def test_what_nobody_has_any_more_is_made_again(stage, samples):
    Path("in/c").write_text("ccc\n#\n")  # Or remaking one count would bring back its twin.
    task = write_task(samples)
    ran(stage, task)
    shutil.rmtree(".artel/agents")
    Path("in/a").write_text("aa\n")

    assert len(ran(stage, task)) == 7
    assert contents() == {"all": "3\n2\n4\n"}
    assert "no agent still had" in answers("not-reused", "count[b]")["count[b]"]


def test_a_result_that_the_board_has_lost_is_delivered_again(pool, stage):
    pool.start("ann")
    subtasks = {"make": {"outputs": "out", "run": f"{stage.note}; printf '%s-%s' precious result > out"}}
    pool.finish(pool.submit(subtasks))
    (copy,) = pool.stored("board", b"precious-result")
    copy.unlink()

    assert pool.finish(pool.submit(subtasks)) == {"out": "precious-result"}
    assert stage.counts() == {"make": 1}
