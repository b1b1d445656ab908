"""Agents sharing out work, with no faults."""

import signal

from harness import wait_until
from harness.ring import CELLS, STEPS, halfway, ring, ring_results


def test_every_agent_works_and_each_subtask_runs_once(pool, stage):
    pool.start("ann", "bob", "cat", "dan")
    task = pool.submit(ring(stage, gated_step=1))
    assert {run.agent for run in stage.wait_for("cell", 4)} == {"ann", "bob", "cat", "dan"}
    stage.open()
    assert pool.finish(task) == ring_results()
    assert list(stage.counts().values()) == [1] * (CELLS + CELLS * STEPS)
    told = [(event["subtask"], event["agent"]) for event in pool.events(task, "finished")]
    assert sorted(told) == sorted((run.subtask, run.agent) for run in stage.runs())
    pool.wait_until_idle()


def test_an_agent_uses_all_its_cores_and_no_more(pool, stage):
    pool.start()
    pool.start_agent("ann", cores=3)
    # Each takes one of three slots, and fails if none is free.
    slots = " || ".join(f"{{ exec 9> {stage.path(f'slot{i}')}; flock -n 9; }}" for i in range(3))
    task = pool.submit({"part": {"foreach": {"i": "1..12"}, "run": f"{slots}; {stage.gate()}"}})
    stage.wait_for("part", 3)
    stage.open()
    pool.finish(task)


def test_an_agent_sits_in_several_tasks_at_once(pool, stage):
    pool.start()
    pool.start_agent("ann", cores=2)
    tasks = [pool.submit({name: {"run": stage.gate(name)}}) for name in ("one", "two")]
    stage.wait_for("", 2)
    stage.open("two")
    pool.finish(tasks[1])
    assert pool.json("status", tasks[0])["state"] == "running"
    stage.open("one")
    pool.finish(tasks[0])


def test_an_idle_member_takes_over_what_a_busy_one_has_not_started(pool, stage):
    pool.start("ann")
    run = f'if [ "$ARTEL_AGENT" = ann ]; then {stage.gate()}; else {stage.note}; fi'
    task = pool.submit({"part": {"foreach": {"i": "1..10"}, "run": run}})
    stage.wait_for("part")
    pool.start_agent("bob")
    wait_until(lambda: len(stage.counts()) == 10, "every part has started")
    stage.open()
    pool.finish(task)
    assert [run.agent for run in stage.runs()].count("ann") == 1


def test_a_member_with_nothing_left_to_do_moves_on(pool, stage):
    pool.start("ann", "bob")
    long = pool.submit(
        {
            "first": {"tags": ["bob"], "outputs": ["x"], "run": "echo x > x"},
            "rest": {"tags": ["ann"], "inputs": ["x"], "run": stage.gate()},
        }
    )
    stage.wait_for("rest")
    pool.finish(pool.submit({"other": {"tags": ["bob"], "run": "true"}}))
    stage.open()
    pool.finish(long)


def test_an_agent_told_to_stop_leaves_in_good_order(pool, stage):
    pool.start("bob")
    pool.start_agent("ann", "--grace", "100ms")
    task = pool.submit(ring(stage))
    halfway(stage, 2)
    pool.daemons["ann"].signal(signal.SIGTERM)
    assert pool.daemons["ann"].wait() == 0
    pool.wait_for_event(task, "left", agent="ann")
    stage.open()
    assert pool.finish(task) == ring_results()
    assert pool.events(task, "lost") == []
    assert [node["name"] for node in pool.json("nodes")] == ["bob"]


def test_the_board_sees_no_intermediate_file(pool):
    pool.start("ann", "bob", proxied=True)
    task = pool.submit(
        {
            "make": {
                "tags": ["ann"],
                "outputs": ["big", "small"],
                "run": "echo private | rev > small; head -c 8M /dev/urandom | cat small - > big",
            },
            "read": {
                "tags": ["bob"],
                "inputs": ["big", "small"],
                "outputs": ["size"],
                "run": "cat big small | wc -c > size",
            },
        }
    )
    assert pool.finish(task) == {"size": f"{2**23 + 16}\n"}
    assert pool.network.sent["ann", "bob"] > 2**23
    assert pool.network.sent["ann", "board"] + pool.network.sent["bob", "board"] < 2**20
    assert pool.stored("board", b"etavirp") == []
