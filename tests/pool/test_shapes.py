"""Subtasks that may fail, outgrow their memory, or differ in their needs; and secrets."""

import subprocess
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, wait_until, write_task

KEY = "sk-7f3a9c1e5b2d4806"
TRIAL = """
import os, sys, time
n = int(sys.argv[1])
time.sleep(0.1)
print("my key is", os.environ["API_KEY"], flush=True)
open("trial.log", "w").write(os.environ["API_KEY"])
open(os.environ["API_KEY"], "w").close()
if n == 7 and os.environ["ARTEL_ATTEMPT"] == "1" or n == 13:
    for letter in "diverged with " + os.environ["API_KEY"]:
        os.write(2, letter.encode())
    sys.exit(3)
if n == 21:
    held = b"x" * 150 * 2**20
    while int(os.environ["ARTEL_MEMORY"]) < len(held):
        time.sleep(1)
open(f"scores/{n}", "w").write(f"{n}\\n")
"""


def sweep():
    Path("trial.py").write_text(TRIAL)
    trial = {"foreach": {"n": "1..40"}, "inputs": "trial.py", "outputs": "scores/$n", "run": "python3 trial.py $n"}
    return {
        "trial": trial | {"retries": 1, "may_fail": True, "memory": ["64M", "512M"], "secrets": ["API_KEY"]},
        "summary": {"inputs": "scores/*", "outputs": "summary", "run": "sort -n scores/* > summary"},
        "best": {"inputs": "scores/13", "outputs": "best", "run": "cp scores/13 best"},
    }


SUMMARY = {"summary": "".join(f"{n}\n" for n in range(1, 41) if n != 13)}


@pytest.mark.parametrize("chaos", [[], ["--chaos", "1500ms"]], ids=["calm", "chaos"])
def test_a_sweep_gives_its_summary_and_keeps_its_key(monkeypatch, chaos):
    task = write_task(sweep())
    assert "needs the secret API_KEY; export it" in artel("run", task, expect=2).stderr
    monkeypatch.setenv("API_KEY", KEY)
    told = artel("run", task, "--agents", 3, *chaos).stderr
    assert contents() == SUMMARY
    assert "trial[21] starts again: it outgrew 64.0 MiB of memory, and gets 512.0 MiB" in told
    assert "diverged with ***" in told
    assert artel("logs", "last", "trial[1]").stdout.endswith("my key is ***\n")
    assert artel_json("debug", "last", "trial[13]")["written"] == ["***", "trial.log"]
    assert [path for path in Path().rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == []

    monkeypatch.setenv("API_KEY", "another-key")
    again = artel_json("run", task)
    assert (again["state"], again["subtasks"]["reused"], again["subtasks"]["failed"]) == ("done", 40, 1)


def test_only_an_agent_with_the_secret_runs_it_and_only_who_asks_gets_it(pool, stage, monkeypatch):
    monkeypatch.setenv("API_KEY", KEY)
    pool.start("ann")
    asks = {"secrets": "API_KEY", "outputs": "a", "run": f"{stage.gate()}; echo $ARTEL_AGENT ${{#API_KEY}} > a"}
    task = pool.submit({"asks": asks, "other": {"tags": "bob", "outputs": "o", "run": "echo ${API_KEY:-none} > o"}})
    assert "no agent has --secret API_KEY" in pool.json("status", task)["reason"]
    pool.start_agent("bob", "--secret", "API_KEY")
    stage.wait_for("asks")
    assert KEY not in subprocess.check_output(["ps", "-ewwo", "args"], text=True)
    stage.open()
    assert pool.finish(task) == {"a": f"bob {len(KEY)}\n", "o": "none\n"}


def test_a_run_that_outgrows_its_agent_waits_for_a_larger_one(pool):
    pool.start()
    pool.start_agent("small", "--memory", "100M")
    hog = "python3 -c \"import time; held = b'x' * 80 * 2**20; time.sleep(600 * ($ARTEL_MEMORY < len(held)))\""
    task = pool.submit({"hog": {"memory": ["40M", "200M"], "outputs": "o", "run": f"{hog}; echo $ARTEL_AGENT > o"}})
    wait_until(lambda: "needs 1 core, 200.0 MiB" in (pool.json("status", task)["reason"] or ""), "it says so")
    pool.start_agent("large", "--memory", "1G")
    assert pool.finish(task) == {"o": "large\n"}


def test_each_row_goes_where_its_own_needs_fit(pool):
    Path("s.csv").write_text("id,threads,place,limit\na,1,ann,1m\nb,3,bob,1m\nc,1,bob,100ms\n")
    pool.start("ann")
    pool.start_agent("bob", cores=3)
    run = "[ $id != c ] || sleep 600; echo $ARTEL_AGENT $ARTEL_CORES > $id"
    rule = {"foreach": "s.csv", "cores": "$threads", "tags": "$place", "timeout": "$limit", "may_fail": True}
    assert pool.finish(pool.submit({"s": rule | {"outputs": "$id", "run": run}})) == {"a": "ann 1\n", "b": "bob 3\n"}


def test_the_local_pool_scales_cores_down_also_in_a_loop_that_comes_later():
    subtasks = {
        "split": {"cores": 64, "outputs": "parts/", "run": "mkdir parts; touch parts/1 parts/32"},
        "each": {"foreach": "parts/$n", "cores": "$n", "outputs": "o$n", "run": "echo $ARTEL_CORES > o$n"},
    }
    assert "have 2 cores, so that is all for split" in artel("run", write_task(subtasks), "--cores", 2).stderr
    assert contents() == {"o1": "1\n", "o32": "2\n"}


def test_the_shapes_together_survive_chaos_and_are_reused():
    Path("units.csv").write_text("# lanes\nsample,lane,use\n" + "".join(f"s{n // 3},{n},{n != 4}\n" for n in range(12)))
    Path("lanes.yaml").write_text(
        "subtasks:\n  lane:\n    foreach: units.csv\n    when: $use\n    estimate: $((100 + lane))ms\n"
        "    outputs: l/$sample/$lane/n\n    run: sleep 0.1; echo $lane > l/$sample/$lane/n\n"
    )
    merge = {"foreach": {"sheet": "units.csv", "by": "sample"}, "inputs": "l/$sample/**/n", "outputs": "$sample"}
    step = {"foreach": {"t": "1..600"}, "outputs": "r/$t", "may_fail": True, "run": "[ $t != 2 ]; touch r/$t"}
    judge = {"foreach": {"t": "1..600"}, "optional_outputs": "stop/$t", "run": "[ $t != 400 ] || touch stop/$t"}
    subtasks = {
        "merge": merge | {"run": "echo $lane: $(cat l/*/*/n | sort -n) > $sample"},
        "step": step,
        "judge": judge,
    }
    task = write_task(subtasks, include="lanes.yaml", until={"t": "stop/$t"}, results=["s?", "r/$t"])
    artel("run", task, "--agents", 3, "--chaos", "500ms")
    assert contents()["s1"] == "3 4 5: 3 5\n"
    assert "r/400" in contents()
    assert artel_json("run", task, "--target", "merge")["subtasks"]["reused"] == 11 + 4


def test_a_command_sees_what_its_globstar_ships_and_may_do_without_the_tasks_secrets():
    Path("d/a/b").mkdir(parents=True)
    for path in ("d/1.csv", "d/a/2.csv", "d/a/b/3.csv"):
        Path(path).touch()
    rule = {"inputs": "d/**/*.csv", "outputs": "o", "run": "echo d/**/*.csv > o", "secrets": False}
    artel("run", write_task({"s": rule}, secrets="UNSET_KEY"))
    assert contents() == {"o": "d/1.csv d/a/2.csv d/a/b/3.csv\n"}
