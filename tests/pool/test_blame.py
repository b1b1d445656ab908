"""Whose fault a failure is, when to stop, and what `explain` and `submit` say of it."""

import os
import sys

from harness import artel, artel_json, wait_until, write_task


def start_with_tool(pool, stage, name, script):
    folder = stage.folder / f"{name}-bin"
    folder.mkdir()
    (folder / "rare-tool").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "rare-tool").chmod(0o755)
    pool.start_agent(name, wrapper=["env", f"PATH={folder}:{os.environ['PATH']}"])
    pool.wait_for_agents(name)


def answer(pool, task, subtask, question):
    findings = pool.json("explain", task, subtask)["findings"]
    return next((finding["answer"] for finding in findings if finding["question"] == question), "")


def test_a_missing_tool_moves_the_work_and_spends_no_retry(pool, stage):
    pool.start("bare")
    pool.start_agent("spare")
    start_with_tool(pool, stage, "able", stage.note)
    task = pool.submit(
        {
            "first": {"tags": "bare", "run": "true"},
            "use": {"foreach": {"i": "1..20"}, "after": "first", "run": "rare-tool"},
        }
    )

    pool.finish(task)
    assert [run.agent for run in stage.runs()] == ["able"] * 20
    assert pool.events(task, "retrying") == pool.events(task, "failed") == []


def test_a_lone_subtask_leaves_a_node_that_lacks_its_module(pool, stage):
    pool.start("bare")
    (stage.folder / "rare_module.py").touch()
    task = pool.submit(
        {
            "hold": {"tags": "able", "run": "true"},
            "use": {"run": f"{stage.gate()}; {sys.executable} -B -c 'import rare_module'"},
        }
    )
    stage.wait_for("use")
    pool.start_agent("able", wrapper=["env", f"PYTHONPATH={stage.folder}"])
    pool.wait_for_event(task, "finished", subtask="hold")
    stage.open()

    pool.finish(task)
    assert [run.agent for run in stage.runs()] == ["bare", "able"]


def test_a_module_that_every_node_lacks_fails_with_the_interpreters_message(pool):
    pool.start("ann", "bob")
    task = write_task({"use": {"run": f"{sys.executable} -c 'import rare_module'"}})
    for said in (artel("run", task, expect=1).stderr, pool.artel("run", task, expect=1).stderr):
        assert "No module named 'rare_module'" in said
        assert "retries" not in said
    assert "each of the 2 agents" in said


def test_a_failure_on_one_agent_of_a_shared_pool_suggests_retries(pool):
    pool.start("ann", "bob")
    task = write_task({"a": {"run": "false"}})
    assert "retries" not in artel("run", task, "--agents", 2, expect=1).stderr
    assert "ran a; if that machine may be the cause, `retries: 1`" in pool.artel("run", task, expect=1).stderr
    assert "`retries: 1` would try another" in pool.artel("wait", "last", expect=1).stderr
    for keys in ({"retries": 1}, {"tags": "ann"}):
        assert "retries: 1" not in pool.artel("run", write_task({"a": {"run": "false", **keys}}), expect=1).stderr


def test_a_node_that_lacks_a_library_stops_attracting_such_work(pool, stage):
    pool.start()
    start_with_tool(pool, stage, "able", stage.gate())
    task = pool.submit({"use": {"foreach": {"i": "1..20"}, "run": "rare-tool"}})
    stage.wait_for("use")
    start_with_tool(pool, stage, "old", "echo 'error while loading shared libraries: libx.so' >&2; exit 127")
    stopped = pool.wait_for_event(task, "stopped", agent="old")
    stage.open()

    pool.finish(task)
    assert len(pool.events(task, "started", agent="old")) == 1
    assert "cannot start there" in answer(pool, task, stopped["subtask"], "ran-again")


def test_a_command_that_is_wrong_everywhere_fails_once_and_bans_nobody(pool, stage):
    pool.start()
    for name in ("ann", "bob"):
        pool.start_agent(name, cores=2)  # One is for the gate.
    pool.wait_for_agents("ann", "bob")
    later = {"after": "use[true]", "run": stage.gate()}
    task = pool.submit(
        {
            "use": {"foreach": {"tool": ["no-such-tool", "true"]}, "retries": 3, "run": '"$tool"'},
            **{f"later-{name}": {**later, "tags": name} for name in ("ann", "bob")},
        }
    )
    failed = pool.wait_for_event(task, "failed")
    assert {run.agent for run in stage.wait_for("later", 2)} == {"ann", "bob"}
    stage.open()

    pool.finish(task, expect=1)
    assert (failed["subtask"], failed["exit_code"]) == ("use[no-such-tool]", 127)
    assert "no-such-tool: command not found" in failed["stderr"]
    assert [event["subtask"] for event in pool.events(task, "failed")] == ["use[no-such-tool]", None]
    assert pool.events(task, "retrying") == []


def test_fail_fast_stops_the_rest(stage):
    subtasks = {
        "long": {"run": stage.gate()},
        "good": {"outputs": "made", "run": "touch made"},
        "bad": {"after": "good", "run": "false"},
    }
    status = artel_json("run", write_task(subtasks), "--cores", 2, "--fail-fast", expect=1)
    assert status["reason"] == "bad failed"
    assert sorted(os.listdir("results")) == [".artel-delivered", "made"]


def test_explain_says_what_each_subtask_waits_for(pool, stage):
    pool.start("ann")
    task = pool.submit(
        {
            "hog": {"foreach": {"i": "1..3"}, "outputs": "h/$i", "run": f"{stage.gate()}; touch h/$i"},
            "gather": {"inputs": "h/*", "run": "true"},
            "train": {"gpus": 2, "run": "true"},
        }
    )
    (running,) = stage.wait_for("hog")
    wait_until(lambda: answer(pool, task, running.subtask, "state") == "running on ann", "the board knows of the run")

    findings = {
        finding["subtask"].split("[")[0]: finding
        for finding in pool.json("explain", task)["findings"]
        if finding["question"] == "waits"
    }
    assert (findings["hog"]["answer"], findings["hog"]["alike"]) == ("for its turn on ann, whose cores are busy", 1)
    assert findings["gather"]["answer"] == "for hog[1], hog[2], hog[3]"
    assert findings["train"]["answer"] == "for an agent with 1 core, 2 GPUs; the pool has none"
    assert "'hog'" in pool.artel("explain", task, "hug", expect=2).stderr


def test_explain_says_why_a_subtask_ran_again(pool, stage):
    pool.start("ann")
    flaky = f"test -e {stage.path('tried')} || {{ touch {stage.path('tried')}; exit 3; }}; {stage.gate()}"
    task = pool.submit({"work": {"retries": 1, "run": flaky}})
    wait_until(lambda: len(pool.events(task, "started")) == 2, "the board knows of the retry")
    pool.kill("ann")
    stage.open()
    pool.start_agent("bob")

    pool.finish(task)
    assert answer(pool, task, "work", "ran-again") == (
        "on ann, because it failed on ann (exit status 3); then on bob, because ann was lost or left while running it"
    )
    assert "ran-again" in pool.artel("explain", task).stdout


def test_submit_warns_at_once_when_no_agent_fits(pool):
    pool.start("ann")
    fitting = pool.artel("submit", write_task({"small": {"run": "true"}}))
    assert fitting.stderr == ""
    unfit = pool.artel("submit", write_task({"big": {"tags": "matlab", "run": "true"}}))
    assert "no agent fits big, which needs 1 core, tag matlab" in unfit.stderr
    assert pool.json("status", unfit.stdout.strip())["state"] == "waiting"


def test_a_typo_in_a_command_fails_the_run():
    assert "not found" in artel("run", write_task({"oops": {"run": "ehco hello"}}), expect=1).stderr
