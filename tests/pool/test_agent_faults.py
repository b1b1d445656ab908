"""Agents that die, freeze and come back, halfway through a coupled task."""

import signal

import pytest
from harness import is_alive, wait_until
from harness.ring import halfway, ring, ring_results

CREW = ("ann", "bob", "cat")


def founder(pool, task):
    return pool.wait_for_event(task, "joined")["agent"]


def planner(pool, task):
    return wait_until(lambda: pool.events(task, "reshuffled"), "there is a plan")[-1]["agent"]


def plain_member(pool, task):
    return min(set(CREW) - {founder(pool, task), planner(pool, task)})


@pytest.mark.parametrize("choose", [plain_member, founder, planner])
def test_survivors_finish_the_work_of_a_killed_agent(pool, stage, choose):
    pool.start(*CREW)
    task = pool.submit(ring(stage))
    held = halfway(stage, 3)
    victim = choose(pool, task)
    pool.kill(victim)
    pool.wait_for_event(task, "lost", agent=victim)
    stage.open()
    assert pool.finish(task) == ring_results()
    assert all(stage.counts()[run.subtask] >= 2 for run in held if run.agent == victim)
    reshuffles = [
        event for event in pool.events(task, "reshuffled") if victim in event["reason"] and event["agent"] != victim
    ]
    assert any(move["from"] == victim for event in reshuffles for move in event["moved"])


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_crowd_finishes_without_its_founder(pool, stage, fault):
    members = 14
    pool.start(*(f"agent{number}" for number in range(members)))
    task = pool.submit(ring(stage, width=members))
    halfway(stage, members)
    victim = founder(pool, task)
    pool.daemons[victim].signal(fault)
    pool.wait_for_event(task, "lost", agent=victim)
    stage.open()
    assert pool.finish(task) == ring_results(members)


def test_a_frozen_agent_holds_nothing_up_and_works_again_once_thawed(pool, stage):
    pool.start(*CREW, quick=True)
    task = pool.submit(ring(stage))
    halfway(stage, 3)
    pool.daemons["bob"].signal(signal.SIGSTOP)
    stage.open()
    assert pool.finish(task) == ring_results()
    assert pool.events(task, "lost", agent="bob")
    pool.daemons["bob"].signal(signal.SIGCONT)
    pool.finish(pool.submit({"later": {"tags": ["bob"], "run": "true"}}))
    pool.wait_until_idle()


def test_an_agent_thawed_in_time_rejoins(pool, stage):
    pool.start(*CREW, quick=True)
    task = pool.submit(ring(stage))
    halfway(stage, 3)
    pool.daemons["bob"].signal(signal.SIGSTOP)
    pool.wait_for_event(task, "lost", agent="bob")
    pool.daemons["bob"].signal(signal.SIGCONT)
    pool.wait_for_event(task, "returned", agent="bob")
    stage.open()
    assert pool.finish(task) == ring_results()


def test_an_agent_restarted_on_its_old_folder_brings_its_files_back(pool, stage):
    pool.start("ann")
    task = pool.submit(
        {
            "make": {"outputs": ["x"], "run": f"{stage.note}; echo kept > x"},
            "use": {"inputs": ["x"], "outputs": ["y"], "run": f"{stage.gate()}; cp x y"},
        }
    )
    pool.wait_for_event(task, "started", subtask="use")
    stage.wait_for("use")
    pool.kill("ann")
    stage.open()
    pool.start_agent("ann")
    assert pool.finish(task) == {"y": "kept\n"}
    assert stage.counts() == {"make": 1, "use": 2}


def test_newcomers_finish_when_every_member_has_died(pool, stage):
    pool.start(*CREW)
    task = pool.submit(ring(stage))
    halfway(stage, 3)
    pool.kill(*CREW)
    stage.open()
    for name in ("dan", "eve"):
        pool.start_agent(name)
    assert pool.finish(task) == ring_results()


def test_a_result_never_mixes_two_runs_of_one_subtask(pool, stage):
    pool.start("ann")
    task = pool.submit(
        {
            "dice": {"outputs": ["roll"], "run": f"{stage.note}; head -c 16 /dev/urandom | base64 > roll"},
            "early": {"inputs": ["roll"], "outputs": ["a"], "run": "echo a | cat roll - > a"},
            "late": {
                "inputs": ["roll"],
                "after": ["early"],
                "outputs": ["b"],
                "run": f"{stage.gate()}; echo b | cat roll - > b",
            },
        }
    )
    pool.wait_for_event(task, "started", subtask="late")
    pool.kill("ann")
    stage.open()
    pool.start_agent("bob")
    results = pool.finish(task)
    assert stage.counts()["dice"] == 2
    assert results["a"].split()[0] == results["b"].split()[0]


def test_losing_an_agent_spends_no_retry(pool, stage):
    pool.start("ann")
    third_time = f"[ $(wc -l < {stage.path('ledger')}) = 3 ]"
    task = pool.submit({"flaky": {"retries": 1, "run": f"{stage.gate()}; {third_time}"}})
    stage.wait_for("flaky")
    pool.wait_for_event(task, "started")
    pool.kill("ann")
    stage.open()
    pool.start_agent("bob")
    pool.finish(task)
    assert stage.counts() == {"flaky": 3}


def test_a_subtask_that_keeps_killing_its_agents_fails_by_name(pool, stage):
    pool.start(*CREW)
    task = pool.submit(
        {
            "poison": {"run": stage.gate()},
            "sound": {"foreach": {"i": "1..4"}, "outputs": ["$i"], "run": "echo $i > $i"},
        }
    )
    deaths = 0

    def kill_its_agent_until_it_fails():
        nonlocal deaths
        assert deaths <= 20  # How many it takes depends on how long each run lasts.
        for run in stage.runs("poison")[deaths:]:
            pool.wait_for_event(task, "started", subtask="poison", agent=run.agent)
            pool.kill(run.agent)
            deaths += 1
            pool.start_agent(f"heir-{deaths}")
        return pool.events(task, "failed", subtask="poison")

    wait_until(kill_its_agent_until_it_fails, "the poison has failed")
    assert deaths >= 3
    assert pool.finish(task, expect=1) == {f"{i}": f"{i}\n" for i in range(1, 5)}
    assert "poison failed" in pool.artel("wait", task, expect=1).stderr


def test_a_straggler_gets_a_backup(pool, stage):
    pool.start("ann", "bob")
    first_run_hangs = f"if [ $i = 1 ] && mkdir {stage.path('hung')}; then {stage.gate()}; else {stage.note}; fi"
    task = pool.submit({"part": {"foreach": {"i": "1..6"}, "outputs": ["$i"], "run": f"{first_run_hangs}; touch $i"}})
    assert len(pool.finish(task)) == 6
    straggler, backup = stage.runs("part[1]")
    assert straggler.agent != backup.agent
    assert pool.events(task, "reshuffled", subtask="part[1]")
    assert pool.events(task, "lost") == []
    wait_until(lambda: not is_alive(straggler.pid), "the straggler is stopped")
