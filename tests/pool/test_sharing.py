"""Several users and tasks on one pool, and things that are scarce. Runs end only when a test lets them."""

import json
from pathlib import Path

import pytest
from harness import wait_until
from harness.colleague import Colleague
from harness.processes import artel, artel_json
from harness.stage import contents, write_task


def gated(stage, name, count, **keys):
    """Each run waits for a file of its own name."""
    wait = f'until [ -e {stage.path("go")}-"$ARTEL_SUBTASK" ]; do sleep 0.02; done'
    return {name: {"foreach": {"i": f"1..{count}"}, "run": f"{stage.note}; {wait}", **keys}}


def going(stage, prefix=""):
    return [run.subtask for run in stage.runs(prefix) if not (stage.folder / f"go-{run.subtask}").exists()]


def end_one(stage, prefix):
    """Gives the subtask that starts in its place."""
    before = len(stage.runs())
    (stage.folder / f"go-{going(stage, prefix)[0]}").touch()
    return stage.wait_for("", before + 1)[before].subtask


def wait_until_heard(pool, task):
    """Agents hear of a task at the latest with their next report."""
    since = pool.json("status", task)["elapsed"]
    wait_until(lambda: pool.json("status", task)["elapsed"] > since + 1.2, "every agent has reported since")


def wait_until_due(pool, task):
    wait_until(lambda: (pool.json("status", task)["queue"] or {}).get("cores_due"), "the task is due some cores")
    wait_until_heard(pool, task)


def test_a_second_user_starts_at_the_first_free_core_and_comes_to_hold_half(pool, stage):
    pool.start("ann")
    pool.start_agent("bob", cores=3)
    pool.submit(gated(stage, "sweep", 40))
    stage.wait_for("sweep", 4)
    task = Colleague(pool, "ada").submit(gated(stage, "hers", 40))
    wait_until_due(pool, task)

    assert end_one(stage, "sweep").startswith("hers")
    wait_until_due(pool, task)
    assert end_one(stage, "sweep").startswith("hers")
    assert end_one(stage, "sweep").startswith("sweep")
    assert end_one(stage, "hers").startswith("hers")
    assert set(stage.counts().values()) == {1}


def test_status_and_explain_say_who_is_ahead_and_when_a_task_starts(pool, stage):
    pool.start("ann")
    sweep = pool.submit(gated(stage, "sweep", 9, estimate="100s"), name="the sweep")
    stage.wait_for("sweep")
    hers = Colleague(pool, "ada").submit({"quick": {"run": "true", "estimate": "1s"}}, deadline="5m")
    last = pool.submit({"quick": {"run": "false"}}, priority=-1)
    wait_until_due(pool, hers)

    status = pool.json("status", hers)
    assert status["queue"]["ahead"] == [{"id": sweep, "name": "the sweep", "user": "user", "cores": 1}]
    assert status["queue"]["starts_in"] == pytest.approx(90, abs=15)
    assert (status["outlook"], status["forecast"]) == ("on track", pytest.approx(100, abs=15))
    assert f"the sweep ({sweep[:8]}) of user on 1 core" in pool.artel("status", hers).stdout
    queue = pool.json("explain", last)["queue"]
    assert [task["id"] for task in queue["ahead"]] == [sweep, hers]
    assert queue["starts_in"] == pytest.approx(890, abs=20)
    assert "; it starts in about 14m" in pool.artel("explain", last).stdout


def test_priorities_order_one_users_tasks(pool, stage):
    pool.start()
    for name, options in (("low", ["--priority", "-1"]), ("usual", ["--priority=0"]), ("high", [])):
        pool.artel("submit", write_task({name: {"run": stage.note}}, priority=5), *options)
    pool.start_agent("ann")
    assert [run.subtask for run in stage.wait_for("", 3)] == ["high", "usual", "low"]
    assert "a whole number" in pool.artel("submit", "task.yaml", "--priority", "high", expect=2).stderr


def test_a_run_with_a_checkpoint_makes_room_and_goes_on_from_it(pool, stage):
    pool.start("ann")
    save = "trap 'echo saved > new; mv new state; exit 85' TERM"
    run = f"if [ -e state ]; then cp state out; else {save}; {stage.note}; sleep 1000 & wait; fi"
    task = pool.submit({"long": {"run": run, "checkpoint": "state", "outputs": ["out"]}})
    stage.wait_for("long")
    pool.finish(Colleague(pool, "ada").submit({"quick": {"run": "true"}}))
    assert pool.finish(task) == {"out": "saved\n"}
    assert [event["reason"] for event in pool.events(task, "stopped")] == ["it made room for another task"]


def test_a_wide_task_starts_before_narrow_ones_that_came_after_it(pool, stage):
    pool.start()
    pool.start_agent("big", cores=2)
    pool.submit(gated(stage, "early", 1))
    stage.wait_for("early")
    pool.submit({"wide": {"run": stage.note, "cores": 2}})
    late = pool.submit({"late": {"run": stage.note}})
    wait_until_heard(pool, late)
    assert end_one(stage, "early") == "wide"
    pool.finish(late)


def counting(stage, **keys):
    """Each run notes how many are going, itself included."""
    marks = stage.path("marks")
    run = f"mkdir -p {marks}; touch {marks}/$i; sleep 0.2; ls {marks} | wc -l > count/$i; rm {marks}/$i"
    return {"part": {"foreach": {"i": "1..12"}, "outputs": ["count/$i"], "run": run, **keys}}


def test_at_most_holds_over_the_whole_pool(pool, stage):
    pool.start("ann", "bob", "cat")
    pool.start_agent("dan", cores=4)
    assert max(map(int, pool.finish(pool.submit(counting(stage, at_most=2))).values())) == 2

    task = pool.submit(gated(stage, "held", 2, at_most=1))
    stage.wait_for("held")
    wait_until(lambda: "has `at_most: 1`" in pool.artel("explain", task).stdout, "explain names the limit")


def test_a_named_resource_limits_the_runs_of_a_node(pool, stage):
    pool.start("ann")
    task = pool.submit(counting(stage, resources={"Licence": 1}))
    assert "licence=1; no agent has a --resource" in pool.artel("explain", task).stdout
    pool.start_agent("bob", "--resource", "licence=2", cores=4)
    assert max(map(int, pool.finish(task).values())) == 2
    assert [node["resources"] for node in pool.json("nodes")] == [{}, {"licence": 2}]


def test_a_pool_of_its_own_shares_out_the_resources_that_it_is_given(stage):
    task = write_task(counting(stage, resources={"licence": 1}))
    assert "give --resource licence=1" in artel("run", task, expect=2).stderr
    artel("run", task, "--resource", "licence=1", "--agents", 2, "--cores", 2)
    assert set(contents().values()) == {"1\n"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"resources": ["licence"]}, "'resources' must be a map"),
        ({"resources": {"licence": "many"}}, "write a whole number"),
        ({"resources": {"a": 1, "A": 1}}, "twice"),
        ({"resources": {"gpus": 1}}, "a setting of its own"),
        ({"at_most": 0}, "from 1 to"),
    ],
)
def test_a_mistake_in_a_limit_is_named(keys, message):
    assert message in artel("check", write_task({"one": {"run": "true", **keys}}), expect=2).stderr


def test_a_plan_keeps_to_limits_and_fills_the_cores_beside_them():
    Path("nodes.csv").write_text("node,speed,bytes_per_second,cores,resources\nbig,1,1e9,8,licence=1\n")
    parts = {"foreach": {"i": "1..4"}, "estimate": "1s", "run": "true"}
    task = write_task({"licensed": parts | {"resources": {"licence": 1}}, "other": parts | {"foreach": {"i": "1..28"}}})
    assert artel_json("plan", task, "--platform", "nodes.csv")["makespan"] == pytest.approx(4)
    task = write_task({"limited": parts | {"at_most": 2}})
    assert artel_json("plan", task, "--platform", "nodes.csv")["makespan"] == pytest.approx(2)


def test_accounts_meter_every_user_and_agent_with_no_reward(pool):
    pool.start("ann")
    pool.finish(Colleague(pool, "ada").submit({"nap": {"run": "sleep 0.3"}}))
    accounts = json.loads(pool.artel("accounts", "--json").stdout)
    assert [(row["name"], row["role"], row["tasks"], row["paid"]) for row in accounts] == [
        ("ada", "user", 1, 0),
        ("ann", "agent", 1, 0),
    ]
    assert accounts[0]["work"] == accounts[1]["work"] >= 0.3
