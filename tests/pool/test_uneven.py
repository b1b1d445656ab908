"""Pools on which one machine is broken, slow, badly connected or short of time."""

from pathlib import Path

import pytest
from harness import wait_until

FAILS_ON_BROKEN = 'if [ "$ARTEL_AGENT" = broken ]; then echo "a module is missing" >&2; exit 1; fi'


@pytest.mark.parametrize("retries", [0, 3])
def test_a_bad_node_costs_no_subtask_and_is_named(pool, stage, retries):
    pool.start("broken", "ann", "bob", "cat")
    run = f"{stage.note}; {FAILS_ON_BROKEN}; sleep 0.02; echo $i > o/$i"
    task = pool.submit({"work": {"foreach": {"i": "1..200"}, "outputs": "o/$i", "retries": retries, "run": run}})

    assert len(pool.finish(task)) == 200
    assert 1 <= sum(run.agent == "broken" for run in stage.runs()) <= 8
    (faulty,) = pool.json("status", task)["faulty"]
    assert (faulty["agent"], faulty["stderr"]) == ("broken", "a module is missing\n")
    assert "faulty: broken" in pool.artel("wait", task).stdout


def test_a_node_that_is_faulty_with_one_rule_fails_no_subtask_of_another(pool):
    pool.start("broken", "ann")
    first = {"foreach": {"i": "1..100"}, "run": f"{FAILS_ON_BROKEN}; sleep 0.02"}
    run = f"sleep 0.05; if [ $((i % 3)) = 0 ]; then {FAILS_ON_BROKEN}; fi"
    task = pool.submit({"first": first, "second": {"foreach": {"i": "1..30"}, "after": "first", "run": run}})
    assert "130 of 130 subtasks done" in pool.artel("wait", task).stdout


def test_a_node_that_breaks_midway_costs_no_subtask(pool, stage):
    pool.start("broken", "ann")
    pool.submit({"busy": {"tags": "ann", "run": stage.gate()}})
    stage.wait_for("busy")
    run = f"{stage.note}; if [ $i -gt 2 ]; then {FAILS_ON_BROKEN}; fi"
    task = pool.submit({"work": {"foreach": {"i": "1..8"}, "run": run}})
    stage.wait_for("work", 8)
    stage.open()

    assert "faulty: broken" in pool.artel("wait", task).stdout


def test_explain_says_how_to_try_a_lone_failure_elsewhere(pool):
    pool.start("ann", "bob")
    task = pool.submit({"once": {"run": "false"}})
    pool.finish(task, expect=1)
    assert "`retries: 1` tries another" in pool.artel("explain", task, "once").stdout


def test_an_agent_whose_store_takes_no_more_files_gives_its_work_away(pool, stage):
    pool.start("broken")
    gather = {"inputs": "o/*", "outputs": "all", "run": "cat o/* > all"}
    make = {"foreach": {"i": "1..2"}, "tags": "ann", "outputs": "o/$i", "run": "echo $i > o/$i"}
    task = pool.submit({"first": {"run": "true"}, "make": make, "gather": {**gather, "tags": "broken"}})
    pool.wait_for_event(task, "finished")
    (drafts,) = (pool.folder / "broken").rglob("drafts")
    drafts.rmdir()
    drafts.touch()
    pool.start_agent("ann")
    wait_until(lambda: "the disk of broken" in pool.artel("status", task).stdout, "the status names it")
    pool.start_agent("bob", "--tag", "broken")

    assert pool.finish(task) == {"all": "1\n2\n"}


def test_a_subtask_that_is_itself_wrong_runs_once(pool, stage):
    pool.start("ann", "bob")
    task = pool.submit({"work": {"foreach": {"i": "1..40"}, "run": f"{stage.note}; [ $i != 1 ]; sleep 0.02"}})

    pool.finish(task, expect=1)
    assert set(stage.counts().values()) == {1}
    status = pool.json("status", task)
    assert (status["reason"], status["faulty"]) == ("work[1] failed", [])


def test_a_retry_goes_to_another_agent(pool, stage):
    pool.start("ann", "bob")
    pool.finish(pool.submit({"work": {"retries": 1, "run": f"{stage.note}; false"}}), expect=1)
    assert sorted(run.agent for run in stage.runs()) == ["ann", "bob"]


@pytest.mark.parametrize("delay", [0, 1])
def test_a_subtask_that_kills_its_agents_fails_by_name_and_leaves_one(pool, stage, delay):
    pool.start("ann", "bob", "cat", "dan")
    for name in ("ann", "bob", "cat", "dan"):
        (stage.folder / name).write_text(str(pool.daemons[name].pid))
    task = pool.submit({"deadly": {"run": f'sleep {delay}; kill -9 "$(cat {stage.path("")}/$ARTEL_AGENT)"; sleep 60'}})
    assert "deadly failed on" in pool.artel("wait", task, expect=1).stderr
    assert "3 agents died while running it" in pool.events(task, "failed", subtask="deadly")[0]["reason"]


def test_a_backup_that_fails_leaves_the_original_alone(pool, stage):
    pool.start("ann", "bob")
    long_one = f"mkdir {stage.path('licence')}; {stage.gate()}"
    task = pool.submit({"case": {"foreach": {"i": "1..6"}, "run": f"if [ $i = 6 ]; then {long_one}; fi"}})
    assert "failed as a backup" in pool.wait_for_event(task, "stopped")["reason"]
    stage.open()

    pool.finish(task)
    assert len(pool.events(task, "started", subtask="case[6]")) == 2
    assert len(pool.events(task, "stopped")) == 1


def test_a_hung_run_gets_its_backup_on_another_agent(pool, stage):
    pool.start()
    pool.start_agent("ann", cores=8)
    hang = f'if [ $i = 3 ] && [ "$ARTEL_AGENT" = ann ]; then {stage.gate()}; fi'
    task = pool.submit({"case": {"foreach": {"i": "1..4"}, "run": hang}})
    stage.wait_for("case[3]")
    pool.start_agent("bob")

    pool.finish(task)
    assert [event["agent"] for event in pool.events(task, "finished", subtask="case[3]")] == ["bob"]


def test_backup_false_gets_none_where_its_twin_does(pool, stage):
    pool.start("ann", "bob", "cat", "dan")
    rule = {"estimate": "10ms", "run": stage.gate()}
    task = pool.submit(
        {"only": {**rule, "backup": False}, "twice": {**rule, "after": "wait"}, "wait": {"run": "sleep 1"}}
    )
    stage.wait_for("twice", 2)
    stage.open()

    pool.finish(task)
    assert stage.counts() == {"only": 1, "twice": 2}


def test_a_node_that_loses_to_a_backup_gets_no_more(pool, stage):
    pool.start("slow", "ann", "bob")
    run = f'if [ "$ARTEL_AGENT" = slow ]; then {stage.gate()}; fi; sleep 0.2; touch u/$t/$p'
    step = {"foreach": {"t": "1..5", "p": "1..3"}, "inputs": "u/$((t-1))/*", "outputs": "u/$t/$p", "estimate": "0.2s"}
    seed = {"foreach": {"p": "1..3"}, "outputs": "u/0/$p", "run": "touch u/0/$p"}
    task = pool.submit({"seed": seed, "step": {**step, "run": run}})

    pool.finish(task)
    assert len(stage.runs()) == 1
    assert {node["name"] for node in pool.json("nodes") if node["speed"] < 0.2} == {"slow"}


def test_a_file_behind_a_slow_link_is_made_again_elsewhere(site, stage):
    site.open("board")
    site.add_agents("slow", options=("--tag", "maker"))
    site.hosts.throttle("slow", "2mbit")
    make = {"tags": "maker", "outputs": "big", "run": f"{stage.note}; head -c 32M /dev/urandom > big"}
    task = site.submit(
        {"make": make, "read": {"tags": "ann", "inputs": "big", "outputs": "n", "run": "wc -c < big > n"}}
    )
    site.wait_for_event(task, "finished")
    site.add_agents("ann", options=("--tag", "maker"))

    assert site.finish(task) == {"n": f"{32 * 2**20}\n"}
    assert [run.agent for run in stage.runs()] == ["slow", "ann"]


def test_explain_names_the_slow_link_that_a_subtask_waits_for(site):
    site.open("board")
    site.add_agents("slow", "ann")
    site.hosts.throttle("slow", "2mbit")
    make = {"tags": "slow", "outputs": "big", "run": "head -c 32M /dev/urandom > big"}
    task = site.submit({"make": make, "read": {"tags": "ann", "inputs": "big", "run": "true"}})
    wait_until(lambda: "the link of slow carries only" in site.artel("explain", task, "read").stdout, "it is named")


def test_an_agent_that_is_slow_to_fetch_makes_its_input_itself(site, stage):
    site.open("board")
    site.add_agents("ann")
    make = {"foreach": {"p": "1..2"}, "outputs": "s/$p", "run": f"{stage.note}; head -c 32M /dev/urandom > s/$p"}
    reads = {
        agent: {"tags": agent, "inputs": f"s/{part}", "outputs": agent, "run": f"wc -c < s/{part} > {agent}"}
        for part, agent in ((1, "bob"), (2, "slow"))
    }
    task = site.submit({"make": make, **reads})
    wait_until(lambda: len(site.events(task, "finished")) == 2, "ann has made both")
    site.hosts.add("slow")
    site.hosts.throttle("slow", "2mbit")
    site.add_agents("bob", "slow")

    assert site.finish(task) == dict.fromkeys(("bob", "slow"), f"{32 * 2**20}\n")
    assert stage.runs("make[2]")[-1].agent == "slow"


def test_a_member_that_was_cut_off_takes_nobody_down(site, stage):
    site.open("board", quick=True)
    site.add_agents("ann", "bob", "cat")
    task = site.submit({"work": {"foreach": {"i": "1..3"}, "run": stage.gate()}})
    wait_until(lambda: len(site.events(task, "started")) == 3, "the board knows of the runs")
    site.hosts.unplug("cat")
    wait_until(lambda: site.daemons["cat"].stderr.count("is lost") == 2, "cat takes the others for lost")
    site.hosts.plug_in("cat")
    site.wait_for_event(task, "returned", agent="cat")
    stage.open()

    site.finish(task)
    assert [(event["agent"], event["by"] in ("ann", "bob")) for event in site.events(task, "lost")] == [("cat", True)]
    # Whoever has not yet heard of cat's return may start its subtask again.
    assert [stage.counts()[run.subtask] for run in stage.runs()[:3] if run.agent != "cat"] == [1, 1]


def test_an_agent_starts_nothing_that_outlasts_its_time_limit(pool, stage):
    pool.start()
    pool.start_agent("brief", "--time-limit", "10m", "--link", "12M")
    task = pool.submit({"long": {"estimate": "1h", "run": stage.note}, "short": {"estimate": "1s", "run": stage.note}})
    pool.wait_for_event(task, "finished")
    assert "outlast the --time-limit of brief" in pool.artel("explain", task, "long").stdout
    pool.start_agent("ann")

    pool.finish(task)
    assert {run.subtask: run.agent for run in stage.runs()} == {"short": "brief", "long": "ann"}


SLOW_TO_START = """
import json, os, socket, time
time.sleep(1)
artel = socket.socket(fileno=int(os.environ["ARTEL_WORKER_FD"]))
for request in map(json.loads, artel.makefile("rb")):
    open("{folder}/u/{env[t]}/{env[p]}".format(**request), "w").close()
    artel.sendall(b'{"exit_code": 0}\\n')
"""


def test_a_workers_start_up_makes_no_agent_look_fast(pool):
    Path("worker.py").write_text(SLOW_TO_START)
    pool.start()
    for name in ("ann", "bob"):
        pool.start_agent(name, cores=4)
    pool.wait_for_agents("ann", "bob")
    seed = {"foreach": {"p": "1..8"}, "outputs": "u/0/$p", "run": "echo $p > u/0/$p"}
    step = {"foreach": {"t": "1..6", "p": "1..8"}, "inputs": ["worker.py", "u/$((t-1))/*"], "outputs": "u/$t/$p"}
    task = pool.submit({"seed": seed, "step": {**step, "worker": "python3 worker.py"}})

    pool.finish(task)
    speeds = [float(event["reason"].split()[-1]) for event in pool.events(task, "offered") if "sped up" in str(event)]
    assert max(speeds + [node["speed"] for node in pool.json("nodes")]) < 10


def test_a_ring_that_was_planned_for_far_shorter_steps_is_shared_out_again(pool, stage):
    pool.start("ann", "bob")
    for strip in "12":
        Path(f"u0_{strip}").write_text(strip)
    step = {"foreach": {"t": "1..150", "p": "1..2"}, "inputs": ["u$((t-1))_1", "u$((t-1))_2"], "outputs": "u${t}_$p"}
    run = f"{stage.note}; sleep 0.02; touch u${{t}}_$p"
    task = pool.submit({"step": step | {"estimate": "0.1ms", "run": run}})

    pool.finish(task)
    agents = [run.agent for run in stage.runs()]
    assert min(agents.count("ann"), agents.count("bob")) > 50
