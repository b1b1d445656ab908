"""The loop of trying, failing, looking and running again."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

from harness import answers, artel, artel_json, contents, wait_until, write_task
from harness.processes import SANITIZERS

MEBIBYTE = 2**20


def steps(stage, **keys):
    subtasks = {
        "make": {
            "foreach": {"i": "1..2"},
            "inputs": "in$i",
            "outputs": "m$i",
            "run": f"{stage.note}; tool < in$i > m$i",
        },
        "sum": {"inputs": "m*", "outputs": "sum", "run": f"{stage.note}; cat m* > sum"},
        "plot": {"inputs": "sum", "outputs": "plot", "run": f"{stage.note}; echo $bins > plot"},
    }
    return write_task(subtasks, params={"bins": 20}, **keys)


def prepare(monkeypatch):
    Path("bin").mkdir()
    Path("bin/tool").write_text("#!/bin/sh\ncat\n")
    Path("bin/tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}/bin:{os.environ['PATH']}")
    for name in ("in1", "in2"):
        Path(name).write_text(name)


def foresee(*words):
    prospects = artel_json("run", "task.yaml", "--dry-run", *words)["subtasks"]
    return {each["subtask"]: f"{each['action']}: {each['reason']}" for each in prospects if each["action"] != "reuse"}


def test_a_dry_run_and_explain_name_the_variable_input_or_program_that_changed(stage, monkeypatch):
    prepare(monkeypatch)
    steps(stage)
    assert [reason[:4] for reason in foresee().values()] == ["run:"] * 4
    assert not Path(".artel").exists()
    artel("run", "task.yaml")
    assert foresee() == {}

    assert foresee("--set", "bins=40") == {"plot": "run: $bins changed from '20' to '40'"}
    artel("run", "task.yaml", "--set", "bins=40")
    assert answers("not-reused") == {"plot": "$bins changed from '20' to '40'"}

    Path("in2").write_text("other")
    later = {"sum": "depends: on what comes of make", "plot": "depends: on what comes of sum"}
    assert foresee() == {"make[2]": "run: in2 changed", **later}
    Path("in2").write_text("in2")

    Path("bin/tool").write_text("#!/bin/sh\ncat -\n")
    assert foresee() == dict.fromkeys(["make[1]", "make[2]"], "run: the program tool changed") | later
    assert len(artel_json("list")) == 2
    artel("run", "task.yaml")
    assert answers("not-reused") == {"make[1]": "the program tool changed"}


def test_a_dry_run_follows_a_reused_directory_on_a_named_pool(pool):
    pool.start("ann")
    split = {"outputs": "parts/", "run": "mkdir parts; touch parts/a parts/b"}
    each = {"foreach": "parts/$p", "inputs": "parts/$p", "outputs": "o/$p", "run": "echo > o/$p"}
    task = write_task({"split": split, "each": each})

    def actions():
        return {each["subtask"]: each["action"] for each in pool.json("run", task, "--dry-run")["subtasks"]}

    assert actions() == {"split": "run", "each": "depends"}
    pool.artel("run", task)
    assert actions() == dict.fromkeys(["split", "each[a]", "each[b]"], "reuse")


def test_target_and_rerun_choose_what_runs(stage, monkeypatch):
    prepare(monkeypatch)
    steps(stage)
    artel("run", "task.yaml", "--target", "m2")
    assert (stage.counts(), contents()) == ({"make[2]": 1}, {"m2": "in2"})
    artel("run", "task.yaml")
    ended = artel("run", "task.yaml", "--rerun", "make[1]", "--target", "sum")
    assert stage.counts() == {"make[1]": 2, "make[2]": 1, "sum": 1, "plot": 1}
    assert "old result" not in ended.stderr
    assert "did you mean 'make'" in artel("run", "task.yaml", "--rerun", "mkae", expect=2).stderr


def test_the_failure_message_brings_the_folder_even_once_the_agent_is_gone(pool):
    Path("s.csv").write_text("name,flag\nit's,--bad\n")
    Path("data").mkdir()
    Path("data/in").write_text("input")
    run = "mkdir logs; head -c 5M /dev/zero > big; echo end >> big; ln -s /etc/passwd link; "
    run += 'cat "$flag" data/in 2> logs/cat > out'
    pool.start("ann")
    task = write_task({"s": {"foreach": "s.csv", "inputs": "data/", "outputs": "out", "run": run}})
    told = pool.artel("run", task, expect=1).stderr
    assert "exit status 1" in pool.json("explain", "last")["findings"][0]["answer"]
    wait_until(lambda: list((pool.folder / "board").glob("kept-v1/*")), "the board has what it wrote")
    pool.kill("ann")

    brought = artel_json(*shlex.split(re.search(r"artel (debug .*)", told)[1]))
    folder = Path(brought["folder"])
    assert brought["written"] == ["big.tail", "logs/cat", "out"]
    assert "--bad" in (folder / "logs/cat").read_text()
    assert (folder / "big.tail").read_bytes() == bytes(MEBIBYTE - 4) + b"end\n"
    assert "is there already" in pool.artel("debug", "last", "s[it's]", "-o", folder, expect=2).stderr

    script = Path(brought["script"])
    script.write_text(script.read_text().replace("--bad", "-u").replace("mkdir logs", "mkdir -p logs"))
    subprocess.run([script], check=True)
    assert (folder / "out").read_text() == "input"


def test_stats_tell_what_each_rule_took():
    Path("worker.py").write_text(
        "import json, os, socket\n"
        "line = socket.socket(fileno=int(os.environ['ARTEL_WORKER_FD'])).makefile('rw')\n"
        "for request in map(json.loads, line):\n"
        "    open(os.devnull, 'wb').write(bytes(2**20))\n"
        "    print('{\"exit_code\": 0}', file=line, flush=True)\n"
    )
    spin = "import time; held = b'x' * 200 * 2**20\nwhile time.process_time() < 0.3: pass"
    subtasks = {
        "hog": {"run": f'python3 -c "{spin}"'},
        "copy": {"foreach": {"i": "1..2"}, "run": "head -c 10M /dev/zero > file"},
        "warm": {"foreach": {"i": "1..3"}, "inputs": "worker.py", "worker": "python3 worker.py"},
    }
    artel("run", write_task(subtasks), "--cores", 1)
    hog, copy, warm = artel_json("stats", "last")
    assert (hog["rule"], hog["runs"], copy["runs"]) == ("hog", 1, 2)
    assert 200 * MEBIBYTE < hog["peak_memory"] < 250 * MEBIBYTE
    # A run that ends before it is sampled is charged its keeper's size at least, which a sanitizer swells.
    if not SANITIZERS:
        assert 0 < copy["peak_memory"] < 50 * MEBIBYTE
    assert hog["wall"] >= hog["cpu"] >= 0.3
    assert [copy[key] // MEBIBYTE for key in ("read_bytes", "written_bytes")] == [20, 20]
    assert warm["written_bytes"] // MEBIBYTE == 3
    events = map(json.loads, artel("events", "last", "--json").stdout.splitlines())
    assert sum(event.get("written_bytes", 0) >= 10 * MEBIBYTE for event in events) == 2


def test_a_run_with_no_fault_tells_of_no_reshuffle():
    task = write_task({"s": {"foreach": {"i": "1..40"}, "run": "sleep 0.02"}})
    assert "reshuffled" in artel("run", task, "--agents", 3, "--verbose").stderr
    assert "reshuffled" not in artel("run", task, "--agents", 3).stderr
