"""A loop goes on until a round says that it is the last, and optional outputs may be left out."""

import json
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, wait_until, write_task

UNTIL = {"t": "stop/$t"}


def counter(last, cap=500, also="true"):
    """Two strips, each of which adds one to what the other had."""
    return {
        "init": {"foreach": {"p": "1..2"}, "outputs": ["u/0/$p"], "run": "echo 0 > u/0/$p"},
        "step": {
            "foreach": {"t": f"1..{cap}", "p": "1..2"},
            "inputs": ["u/$((t-1))/*"],
            "outputs": ["u/$t/$p"],
            "run": f"{also}; read n < u/$((t-1))/$((3-p)); echo $((n+1)) > u/$t/$p",
        },
        "judge": {
            "foreach": {"t": f"1..{cap}"},
            "inputs": ["u/$t/*"],
            "optional_outputs": ["stop/$t"],
            "run": f"read n < u/$t/1; if ((n >= {last})); then : > stop/$t; fi",
        },
        "draw": {"inputs": ["u/$t/*"], "outputs": ["end"], "run": "echo $t $(cat u/$t/*) > end"},
    }


def loop_task(subtasks, **keys):
    return write_task(subtasks, **{"until": UNTIL, "results": ["end"], **keys})


def held_at(stage, turn):
    return f"if ((t == {turn} && p == 1)); then {stage.gate()}; fi"


def test_no_round_starts_after_the_last(stage):
    status = artel_json("run", loop_task(counter(5, cap=10**9, also=stage.note)), "--agents", 2)
    assert contents() == {"end": "5 5 5\n"}
    assert stage.counts() == {f"step[{t},{p}]": 1 for t in range(1, 6) for p in (1, 2)}
    assert status["subtasks"]["done"] == status["subtasks"]["total"] == 2 + 5 * 3 + 1
    assert status["loops"] == [{"variable": "t", "round": 5, "cap": 10**9, "ended": True}]


def test_a_sparser_judge_ends_it_with_one_of_its_own_rounds():
    subtasks = counter(12)
    subtasks["judge"]["foreach"] = {"t": "5..500..5"}
    artel("run", loop_task(subtasks))
    assert contents() == {"end": "15 15 15\n"}


@pytest.mark.parametrize("cap", [4, 300])
def test_reaching_the_cap_fails_and_raising_it_reuses_the_rounds(stage, cap):
    failed = artel("run", loop_task(counter(cap + 2, cap, stage.note)), "--agents", 2, expect=1)
    assert f"the loop over t reached its cap, {cap}" in failed.stdout
    status = artel_json("run", loop_task(counter(cap + 2, 1000, stage.note)), "--agents", 2)
    assert contents() == {"end": f"{cap + 2} {cap + 2} {cap + 2}\n"}
    assert status["subtasks"]["reused"] == 2 + 3 * cap
    assert set(stage.counts().values()) == {1}


def test_a_changed_judge_does_not_wait_for_the_files_of_each_settled_round():
    artel("run", loop_task(counter(300)))
    artel("run", loop_task(counter(301)))
    assert contents() == {"end": "301 301 301\n"}


def test_a_failure_within_a_round_fails_the_task():
    failed = artel("run", loop_task(counter(9, also="((t != 3 || p != 2))")), expect=1)
    assert "step[3,2] failed" in failed.stderr


def test_a_second_loop_follows_the_first():
    subtasks = counter(3) | {
        "draw": {"inputs": ["u/$t/1"], "outputs": ["v/0"], "run": "cp u/$t/1 v/0"},
        "double": {
            "foreach": {"k": "1..100"},
            "inputs": ["v/$((k-1))"],
            "outputs": ["v/$k"],
            "optional_outputs": ["big/$k"],
            "run": "read n < v/$((k-1)); echo $((2*n)) > v/$k; if ((n > 10)); then touch big/$k; fi",
        },
        "last": {"inputs": ["v/$k"], "outputs": ["end"], "run": "echo $t $k $(cat v/$k) > end"},
    }
    artel("run", loop_task(subtasks, until={"k": "big/$k", **UNTIL}), "--agents", 2)
    assert contents() == {"end": "3 3 24\n"}


def test_nested_loops_are_refused_by_name():
    inner = {"foreach": {"t": "1..9", "k": "1..9"}, "optional_outputs": ["big/$t/$k"], "run": "true"}
    refusal = artel("check", loop_task(counter(3) | {"inner": inner}, until={"k": "big/$k", **UNTIL}), expect=2)
    assert "'inner' is in the loops over both t and k, and loops under 'until' cannot be nested" in refusal.stderr


def test_status_and_the_deadline_show_the_round_and_no_end(pool, stage):
    pool.start("ann")
    task = pool.submit(counter(9, also=held_at(stage, 4)), until=UNTIL, deadline="1h")
    stage.wait_for("step[4,1]")
    pool.wait_for_event(task, "started", subtask="step[4,1]")
    status = pool.json("status", task)
    assert status["loops"] == [{"variable": "t", "round": 4, "cap": 500, "ended": False}]
    assert (status["forecast"], status["outlook"], status["subtasks"]["total"]) == (None, "unknown", 2 + 4 * 3)
    table = pool.artel("status", task).stdout
    assert "round 4 of at most 500; the end is not yet known" in table
    assert "the end of the loop over t is not yet known" in table
    for later in ("draw", "step[400,1]"):
        assert "the loop over t has not come that far" in pool.artel("explain", task, later).stdout


def test_it_goes_on_with_the_board_down_and_an_agent_dead(pool, stage):
    pool.start("ann", "bob", quick=True)
    also = f"{held_at(stage, 3)}; if ((t == 200)); then {stage.note}; fi"
    task = pool.submit(counter(200, also=also), until=UNTIL, results=["end"])
    [held] = stage.wait_for("step[3,1]")
    for name in ("ann", "bob"):
        pool.wait_for_event(task, "joined", agent=name)
    pool.kill("board", held.agent)
    stage.open()
    stage.wait_for("step[200,", runs=2)
    pool.start_board()
    assert pool.finish(task) == {"end": "200 200 200\n"}


def test_a_long_loop_forgets_its_early_rounds_and_outlives_all_its_agents(pool, stage):
    pool.start("ann")
    also = f"if ((t == 1)); then {stage.note}; fi; {held_at(stage, 400)}"
    task = pool.submit(counter(410, also=also), until=UNTIL, results=["end"])
    stage.wait_for("step[400,1]")
    pool.wait_for_event(task, "started", subtask="step[400,1]")
    assert "is long over" in pool.artel("get", task, "u/5/1", expect=2).stderr
    assert "over, with the rest of its round" in pool.artel("explain", task, "step[5,1]").stdout
    pool.kill("ann")
    stage.open()
    pool.start_agent("bob")
    assert pool.finish(task) == {"end": "410 410 410\n"}
    assert stage.counts()["step[1,1]"] == 1, "it went on from the snapshot on the board"
    assert pool.json("status", task)["subtasks"]["done"] == 2 + 410 * 3 + 1


def test_what_every_round_leaves_can_be_gathered_after_a_long_loop():
    subtasks = counter(250)
    subtasks["note"] = {
        "foreach": {"t": "50..500..50"},
        "inputs": ["u/$t/1"],
        "outputs": ["notes/$t"],
        "run": "cp u/$t/1 notes/$t; echo noted $t",
    }
    subtasks["draw"] = {"inputs": ["notes/*"], "outputs": ["end"], "run": "echo $(sort -n notes/*) > end"}
    artel("run", loop_task(subtasks), "--agents", 2)
    assert contents() == {"end": "50 100 150 200 250\n"}
    assert artel("logs", "last", "note[50]").stdout == "noted 50\n"
    artel("trace", "last", "-o", "trace.json")
    slices = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert sum(each.get("cat") == "run" for each in slices) == 2 + 250 * 3 + 5 + 1


def test_a_glob_sees_the_optional_outputs_that_were_made_and_who_names_a_missing_one_is_skipped():
    each = {"foreach": {"i": "1..4"}}
    subtasks = {
        "find": {**each, "optional_outputs": ["hits/$i"], "run": "if ((i % 2)); then echo $i > hits/$i; fi"},
        "follow": {**each, "inputs": ["hits/$i"], "outputs": ["more/$i"], "run": "cp hits/$i more/$i"},
        "all": {"inputs": ["more/*"], "outputs": ["all"], "run": "cat more/* > all"},
    }
    for reused in (0, 7):
        counts = artel_json("run", write_task(subtasks))["subtasks"]
        assert contents() == {"all": "1\n3\n"}
        assert (counts["done"], counts["skipped"], counts["failed"], counts["reused"]) == (7, 2, 0, reused)
    assert "skipped, for lack of hits/2" in artel("explain", "last", "follow[2]").stdout


def test_get_brings_files_of_a_running_task(pool, stage):
    pool.start("ann", "bob")
    task = pool.submit(counter(9, also=held_at(stage, 4)), until=UNTIL)
    wait_until(lambda: len(pool.events(task, "started", subtask="step[4,1]")), "the fourth round has begun")
    pool.artel("get", task, "u/[23]/1", "./u/1", "-o", "early")
    assert contents("early") == {"u/1/1": "1\n", "u/1/2": "1\n", "u/2/1": "2\n", "u/3/1": "3\n"}
    assert "step[4,1] has not made u/4/1" in pool.artel("get", task, "u/4/1", expect=2).stderr
    assert "judge[2] has left out stop/2" in pool.artel("get", task, "stop/2", expect=2).stderr
    assert "the task has no file 'w'" in pool.artel("get", task, "w", expect=2).stderr


def test_get_says_when_nobody_has_a_file(pool):
    pool.start("ann")
    task = pool.submit(counter(2), until=UNTIL)
    pool.finish(task)
    pool.kill("ann")
    assert "no agent in the pool has u/1/1" in pool.artel("get", task, "u/1/1", expect=1).stderr


def test_get_finds_what_the_agents_of_a_local_run_have_left():
    subtasks = {
        "make": {"outputs": ["d/"], "run": "mkdir d; seq 100000 > d/big; echo 1 > d/small"},
        "count": {"inputs": ["d/"], "outputs": ["n"], "run": "wc -l < d/big > n"},
    }
    artel("run", write_task(subtasks))
    artel("get", "last", "d/small", "-o", "inner")
    assert sorted(contents("inner")) == ["d/big", "d/small"]
