"""Deadlines, rewards and fit. Estimates are long and commands wait at gates, so the machine's pace does not matter."""

import os

import pytest
from harness import wait_until
from harness.stage import write_task

AGENTS = ("ann", "bob", "cat", "dan", "eve")


def parts(run, count=8, **keys):
    return {"part": {"foreach": {"i": f"1..{count}"}, "estimate": "100s", "run": run, **keys}}


def test_a_loose_deadline_uses_one_agent_and_a_tight_one_more(pool, stage):
    pool.start(*AGENTS)
    for name, deadline, agents, forecast in [("loose", "1h", 1, 800), ("tight", "320s", 4, 200)]:
        pool.wait_until_idle()
        subtasks = {name: parts(stage.gate(name))["part"]}
        posted = pool.json("submit", write_task(subtasks, deadline=deadline))
        assert posted["outlook"] == "on track"
        assert posted["forecast"] == pytest.approx(forecast, abs=20)
        stage.wait_for(name, agents)
        assert pool.json("status", posted["id"])["forecast"] == pytest.approx(forecast, abs=40)
        stage.open(name)
        status = pool.json("wait", posted["id"])
        assert (status["outlook"], len(status["members"])) == ("met", agents)
        assert len({run.agent for run in stage.runs(name)}) == agents


def test_a_deadline_that_cannot_be_met_is_reported_and_the_task_takes_every_agent(pool, stage):
    pool.start("ann", "bob")
    submitted = pool.artel("submit", write_task(parts(stage.gate()), deadline="5m"))
    assert "warning: deadline: 5m00s, cannot be met: the whole pool would take 6m4" in submitted.stderr
    stage.wait_for("part", 2)
    assert "cannot be met" in pool.artel("status", "last").stdout
    pool.start_agent("cat", cores=2)
    wait_until(lambda: pool.json("status", "last")["outlook"] == "on track", "the newcomer mends the forecast")
    stage.open()
    pool.finish(submitted.stdout.strip())


def test_a_deadline_is_at_risk_while_the_pool_is_busy(pool, stage):
    pool.start("ann")
    pool.submit({"first": {"run": stage.gate()}})
    stage.wait_for("first")
    posted = pool.json("submit", write_task(parts("true"), deadline="1h"))
    assert (posted["outlook"], posted["forecast"]) == ("at risk", None)


def test_a_community_recruits_when_a_run_outlasts_its_estimate(pool, stage):
    pool.start("ann", "bob")
    task = pool.submit(parts(stage.gate(), 200, estimate="10ms"), deadline="5m")
    stage.wait_for("part", 2)
    joined, started = pool.wait_for_event(task, "joined", agent=stage.runs()[1].agent), pool.events(task, "started")[0]
    assert joined["time"] > started["time"] + 1
    pool.artel("cancel", task)


def test_members_leave_once_the_deadline_can_do_without_them(pool, stage):
    pool.start("ann", "bob", "cat")
    run = (
        f'if [ "$i" -le 3 ]; then {stage.gate("early")}; elif [ "$i" -ge 30 ]; then {stage.gate()}; else sleep 0.1; fi'
    )
    task = pool.submit({"part": {"foreach": {"i": "1..30"}, "run": run}}, deadline="10h")
    wait_until(lambda: len(pool.json("status", task)["members"]) == 3, "all have joined, for want of an estimate")
    stage.open("early")
    wait_until(lambda: pool.events(task, "offered", reason="0 cores"), "one gives way")
    stage.open()
    pool.finish(task)


def test_a_reward_is_shared_by_work_and_outlives_its_task_and_its_board(pool):
    pool.start_boards("north", "south")
    for board in ("north", "south"):
        pool.kill(board)
        pool.start_board(name=board, options=["--keep", "1s"])
    for name, cores in [("ann", 1), ("bob", 50)]:
        pool.start_agent(name, cores=cores)
    assert pool.json("accounts") == []
    subtasks = {"a": {"tags": ["ann"], "run": "true"}, "b": {"tags": ["bob"], "cores": 50, "run": "sleep 0.3"}}
    pool.submit({"good": {"run": "true", "tags": ["ann"]}, "bad": {"run": "false", "tags": ["ann"]}}, reward=100)
    pool.submit(subtasks, reward=2.5)
    wait_until(lambda: [row["tasks"] for row in pool.json("accounts")][-1:] == [2], "both tasks are in the accounts")
    ann, bob, user = accounts = pool.json("accounts")
    assert user["paid"] == 0
    assert ann["earned_millionths"] + bob["earned_millionths"] == 2_500_000
    assert bob["work"] >= 15
    assert bob["earned"] == pytest.approx(2.5 * bob["work"] / (ann["work"] + bob["work"]), abs=0.05)
    assert pool.artel("accounts").stdout.split()[:8] == ["NAME", "TASKS", "WORK", "EARNED", "PAID", "ROLE", "ann", "2"]

    wait_until(lambda: pool.json("list") == [], "both boards have forgotten the tasks")
    pool.kill("north")
    assert pool.json("accounts") == accounts


def test_accounts_survive_a_restart(pool):
    pool.init()
    pool.start_board(options=["--keep", "1s"])
    pool.start_agent("ann")
    for reward in (1, 0.25):
        pool.submit({"a": {"run": "true"}}, reward=reward)
    wait_until(lambda: pool.json("list") == [], "the board has forgotten the tasks")
    pool.kill("board")
    pool.start_board()
    expected = [("ann", 2, 1.25), ("user", 2, 0)]
    wait_until(
        lambda: [(a["name"], a["tasks"], a["earned"]) for a in pool.json("accounts")] == expected, "they are back"
    )


def test_the_best_fitting_agent_founds_and_explain_says_why(pool, stage, tmp_path):
    pool.init()
    pool.timing = ("--heartbeat", "1m")  # The others would hear after a tenth of this.
    pool.start_board()
    for name, runnable in [("ann", os.cpu_count()), ("bob", 0), ("cat", 0)]:
        (tmp_path / name / "proc").mkdir(parents=True)
        (tmp_path / name / "proc/loadavg").write_text(f"{runnable}.00 0.00 0.00 1/100 1\n")
        pool.start_agent(name, "--machine-root", tmp_path / name)
    pool.wait_for_agents("ann", "bob", "cat")
    for name, keys, order in [("any", {}, "bob cat ann"), ("picky", {"prefer": {"tags": ["cat"]}}, "cat bob ann")]:
        task = pool.submit({name: {"run": stage.note, **keys}})
        pool.finish(task)
        pool.wait_until_idle()
        assert stage.runs(name)[0].agent == order.split()[0]
        assert [agent["name"] for agent in pool.json("explain", task)["fit"][0]["agents"]] == order.split()
    assert pool.artel("explain", task).stdout.splitlines()[-1].split() == [
        "picky",
        "3",
        "ann",
        "0.20",
        "1.00",
        "0.2121",
    ]


def test_a_search_improves_on_the_plan_while_work_goes_on(pool, stage):
    pool.start("ann", "bob")
    # Longest first gives 3+2+2 and 3+2, where 3+3 and 2+2+2 is best.
    rest = {f"p{i}": {"after": "first", "estimate": f"{h}h", "run": stage.note} for i, h in enumerate([3, 3, 2, 2, 2])}
    task = pool.submit({"first": parts(stage.gate(), 2)["part"], **rest})
    stage.wait_for("first", 2)
    wait_until(lambda: any("a search found" in e["reason"] for e in pool.events(task, "reshuffled")), "one is found")
    stage.open()
    pool.finish(task)
    assert list(stage.counts().values()) == [1] * 7


def test_a_core_that_one_task_leaves_waiting_serves_another(pool, stage):
    pool.start("ann", "bob")
    roots = {"slow": {"tags": ["ann"], "run": stage.gate()}, "quick": {"tags": ["bob"], "run": stage.note}}
    rest = {f"on_{name}": {"tags": [name], "after": list(roots), "run": "true"} for name in ("ann", "bob")}
    first = pool.submit({name: {"estimate": "100s", **rule} for name, rule in (roots | rest).items()})
    stage.wait_for("slow")
    stage.wait_for("quick")

    pool.finish(pool.submit({"other": {"estimate": "100s", "run": stage.note}}))
    assert [run.agent for run in stage.runs("other")] == ["bob"]
    assert not [event for event in pool.events(first, "offered", agent="bob") if event["reason"] == "0 cores"]
    stage.open()
    pool.finish(first)
