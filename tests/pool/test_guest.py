"""An agent gives its machine back when asked, takes no finished work with it, and keeps to its share of the disk."""

import os
import signal
from pathlib import Path

import pytest
from harness import artel_json, is_alive, wait_until, write_task

MEGABYTE = 2**20
CHAIN_RESULT = {"z": "100000\n"}


def start_chain(pool, stage, *options):
    """Leaves ann, alone in the pool, in the middle of three steps."""
    pool.start()
    pool.start_agent("ann", *options)
    task = pool.submit(
        {
            "first": {"outputs": ["x"], "run": f"{stage.note}; seq 100000 > x"},
            "middle": {"inputs": ["x"], "outputs": ["y"], "run": f"{stage.gate()}; tac x > y"},
            "last": {"inputs": ["y"], "outputs": ["z"], "run": f"{stage.note}; head -1 y > z"},
        }
    )
    stage.wait_for("middle")
    return task


@pytest.mark.parametrize("reason", ["was shut down", "was drained"])
def test_a_running_subtask_finishes_and_its_output_is_parked(pool, stage, reason):
    task = start_chain(pool, stage, "--grace", "1m")
    if reason == "was drained":
        assert pool.artel("drain", "ann").stdout == "draining ann\n"
    else:
        pool.daemons["ann"].signal(signal.SIGTERM)
    pool.wait_for_event(task, "offered", agent="ann", reason=f"0 cores: it {reason}")
    stage.open()
    assert pool.daemons["ann"].wait() == 0
    assert stage.counts() == {"first": 1, "middle": 1}
    pool.start_agent("bob")
    assert pool.finish(task) == CHAIN_RESULT
    assert stage.counts() == {"first": 1, "middle": 1, "last": 1}
    assert pool.events(task, "left", agent="ann", reason=f"its agent {reason}")


def test_a_subtask_that_outlasts_the_grace_starts_again_elsewhere(pool, stage):
    task = start_chain(pool, stage, "--grace", "200ms")
    assert pool.artel("drain", "ann", "--wait").stdout == "drained ann\n"
    assert "ann" not in [node["name"] for node in pool.json("nodes")]
    assert not is_alive(stage.runs("middle")[0].pid)
    assert "no agent named 'ann'" in pool.artel("drain", "ann", expect=2).stderr
    stage.open()
    pool.start_agent("bob", "--blame-after", 1)
    assert pool.finish(task) == CHAIN_RESULT
    assert stage.counts() == {"first": 1, "middle": 2, "last": 1}


def test_a_subtask_that_is_signalled_with_its_agent_has_not_failed(pool, stage):
    task = start_chain(pool, stage, "--grace", "1m")
    pool.daemons["ann"].signal(signal.SIGTERM)
    pool.daemons["ann"].wait_to_say("was shut down")
    os.kill(stage.runs("middle")[0].pid, signal.SIGTERM)
    assert pool.daemons["ann"].wait() == 0
    stage.open()
    pool.start_agent("bob")
    assert pool.finish(task) == CHAIN_RESULT


def test_a_second_interrupt_leaves_at_once(pool, stage):
    task = start_chain(pool, stage, "--grace", "1h")
    pool.daemons["ann"].signal(signal.SIGINT)
    pool.daemons["ann"].wait_to_say("was shut down")
    pool.daemons["ann"].signal(signal.SIGINT)
    assert pool.daemons["ann"].wait() == 0
    assert not is_alive(stage.runs("middle")[0].pid)
    pool.wait_for_event(task, "left", agent="ann")


def test_an_agent_leaves_for_its_time_limit(pool, stage):
    task = start_chain(pool, stage, "--time-limit", "10s")
    assert pool.daemons["ann"].wait() == 0
    pool.wait_for_event(task, "left", agent="ann", reason="its agent is near its time limit")


def test_an_agent_with_no_work_leaves_even_if_it_never_met_a_board(pool):
    pool.init()
    pool.start_agent("ann", "--idle-timeout", "200ms")
    assert pool.daemons["ann"].wait() == 0
    assert "ann was idle for 200ms" in pool.daemons["ann"].stderr


def describe_machine(name, text):
    Path("root", name).parent.mkdir(parents=True, exist_ok=True)
    Path("draft").write_text(text)
    Path("draft").replace(Path("root", name))


def unplug_amid_a_chain(pool, stage, *options):
    describe_machine("proc/stat", "cpu 1 0 0")
    describe_machine("sys/class/power_supply/BAT0/type", "Battery")
    Path("root/proc/uptime").symlink_to("/proc/uptime")
    task = start_chain(pool, stage, "--when-idle", "--machine-root", "root", "--grace", 0, *options)
    describe_machine("sys/class/power_supply/BAT0/status", "Discharging")
    return task


@pytest.mark.parametrize("pause", ["0", "200ms"])
def test_an_agent_gives_its_runs_up_if_its_owner_stays(pool, stage, pause):
    task = unplug_amid_a_chain(pool, stage, "--pause", pause)
    pool.wait_for_event(task, "left", agent="ann", reason="its agent yields to its owner")
    wait_until(lambda: pool.json("nodes")[0]["cores"] == 0, "it offers no core")
    assert not is_alive(stage.runs("middle")[0].pid)
    stage.open()
    describe_machine("sys/class/power_supply/BAT0/status", "Charging")
    assert pool.finish(task) == CHAIN_RESULT
    assert stage.counts() == {"first": 1, "middle": 2, "last": 1}


def test_a_run_is_paused_while_its_owner_is_briefly_active(pool, stage):
    task = unplug_amid_a_chain(pool, stage)
    status = Path(f"/proc/{stage.runs('middle')[0].pid}/status")
    wait_until(lambda: "T (stopped)" in status.read_text(), "the run is paused")
    wait_until(
        lambda: "ann is in use by its owner" in (pool.json("status", task)["reason"] or ""), "the status says so"
    )
    stage.open()
    describe_machine("sys/class/power_supply/BAT0/status", "Charging")
    assert pool.finish(task) == CHAIN_RESULT
    assert stage.counts() == {"first": 1, "middle": 1, "last": 1}


def test_an_agent_that_cannot_see_the_load_offers_nothing_and_says_so(pool):
    Path("root/proc").mkdir(parents=True)
    Path("root/proc/uptime").symlink_to("/proc/uptime")
    pool.start()
    pool.start_agent("ann", "--when-idle", "--machine-root", "root")
    pool.daemons["ann"].wait_to_say("cannot tell whether the owner is active")
    pool.wait_for_agents("ann")
    assert pool.json("nodes")[0]["cores"] == 0
    Path("root/proc/stat").write_text("cpu 1 0 0")
    wait_until(lambda: pool.json("nodes")[0]["cores"] == 1, "it offers its core")


@pytest.mark.parametrize(
    "granted", [["SLURM_MEM_PER_NODE=300"], ["SLURM_MEM_PER_CPU=100", "SLURM_CPUS_ON_NODE=3"]], ids=["node", "cpu"]
)
def test_an_agent_in_a_slurm_job_offers_only_its_memory(pool, granted):
    pool.start()
    pool.start_agent("ann", wrapper=["env", *granted])
    pool.wait_for_agents("ann")
    assert pool.json("nodes")[0]["memory"] == 300 << 20


def test_gpus_that_appear_later_are_offered(pool, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    Path("root/dev").mkdir(parents=True)
    pool.start()
    pool.start_agent("ann", "--machine-root", "root")
    use = {"gpus": 1, "after": "first", "outputs": "out", "run": "printenv CUDA_VISIBLE_DEVICES > out"}
    task = pool.submit({"first": {"run": "true"}, "use": use})
    pool.wait_for_event(task, "finished")
    Path("root/dev/nvidia0").touch()
    assert pool.finish(task) == {"out": "0\n"}


def test_old_files_make_way_for_new_ones(pool, stage):
    def held():
        return {path.name for path in (pool.folder / "ann").glob("store-*/files/*") if size_of(path) == MEGABYTE}

    def size_of(path):
        try:
            return path.stat().st_size
        except FileNotFoundError:
            return 0

    pool.start()
    pool.start_agent("ann", "--disk", "4900K")
    step = {
        "foreach": {"i": "1..12"},
        "inputs": ["$((i-1))"],
        "outputs": ["$i"],
        "run": f"{stage.note}; head -c 1M <(yes step $i) > $i",
    }
    Path("0").touch()
    pool.finish(pool.submit({"step": step}))
    wait_until(lambda: len(held()) == 4, "it is within its budget")
    assert len(stage.runs()) == 12
    assert [i for i in range(1, 13) if pool.stored("ann", f"step {i}\nstep".encode())] == [9, 10, 11, 12]

    pool.kill("ann")
    pool.start_agent("ann", "--disk", "1900K")
    wait_until(lambda: len(held()) == 1, "it is within its smaller budget")
    assert pool.stored("ann", b"step 12\nstep")


def test_one_death_can_be_made_to_condemn_a_subtask(pool, stage):
    task = start_chain(pool, stage)
    pool.wait_for_event(task, "started", subtask="middle")
    pool.kill("ann")
    pool.start_agent("bob", "--blame-after", 1)
    assert "died while running it" in pool.artel("wait", task, expect=1).stderr


def test_chaos_condemns_no_subtask(stage):
    outlasts_five_agents = f"{stage.note}; [ $(wc -l < {stage.path('ledger')}) -gt 5 ] || sleep 600"
    assert artel_json("run", write_task({"long": {"run": outlasts_five_agents}}), "--chaos", "700ms")["state"] == "done"
