"""What a task file promises about files, folders, variables, needs and failures."""

import os
import re
from pathlib import Path

from harness import artel, artel_json, contents, write_task

ODD_NAMES = ["two words", "it's", 'a "quote"', "$HOME", "$(touch ran)", "`touch ran`", "a;b", "[1]", "-rf", "жар", "*"]


def test_odd_names_arrive_intact_and_are_never_run(pool, tmp_path):
    pool.start("ann", "bob")
    Path("in").mkdir()
    for name in ODD_NAMES:
        Path("in", name).write_text(name)
    task = pool.submit(
        {
            "copy": {
                "foreach": "in/${f}",
                "inputs": ["in/$f"],
                "outputs": ["mid/$f"],
                "tags": ["ann"],
                "run": 'cp "in/$f" mid',
            },
            "pass": {
                "foreach": "in/${f}",
                "inputs": ["mid/$f"],
                "outputs": ["$f"],
                "tags": ["bob"],
                "run": 'cp "mid/$f" .',
            },
        }
    )
    assert pool.finish(task) == {name: name for name in ODD_NAMES}
    assert list(tmp_path.rglob("ran")) == []


def test_a_name_that_is_not_utf8_survives_in_a_directory():
    Path("in").mkdir()
    Path("in", os.fsdecode(b"caf\xe9")).write_text("x")
    artel("run", write_task({"copy": {"inputs": ["in/"], "outputs": ["out/"], "run": "cp -r in/. out"}}))
    assert os.listdir(b"results/out") == [b"caf\xe9"]


def test_directories_and_modes_travel_whole(pool):
    pool.start("ann", "bob")
    Path("kit/empty").mkdir(parents=True)
    for script in (Path("kit/hello"), Path("copy")):
        script.write_text("#!/bin/sh\necho hello\n" if script.name == "hello" else '#!/bin/sh\ncp -a "$@"\n')
        script.chmod(0o755)
    task = pool.submit(
        {
            "first": {"inputs": ["kit/", "copy"], "outputs": ["made/"], "tags": ["ann"], "run": "./copy kit/. made"},
            "second": {
                "inputs": ["made/"],
                "outputs": ["out/", "tool", "said"],
                "tags": ["bob"],
                "run": "cp -a made/. out; cp made/hello tool; made/hello > said",
            },
        }
    )
    assert pool.finish(task)["said"] == "hello\n"
    results = Path(f"results-{task}")
    assert (results / "out/empty").is_dir()
    assert [bool((results / name).stat().st_mode & 0o100) for name in ("out/hello", "tool", "said")] == [
        True,
        True,
        False,
    ]


def test_equal_and_empty_files_are_all_delivered():
    for name in ("a", "b"):
        Path(name).write_text("same")
    copy = {"inputs": ["a", "b"], "outputs": ["c", "d", "e"], "run": "cp a c; cp b d; touch e"}
    artel("run", write_task({"copy": copy}, results=["a", "c", "d", "e"]))
    assert contents() == {"a": "same", "c": "same", "d": "same", "e": ""}


def test_a_command_sees_only_its_inputs_and_its_own_environment(monkeypatch):
    monkeypatch.setenv("SECRET", "kept")
    for name in ("wanted", "unwanted"):
        Path(name).touch()
    look = {
        "foreach": {"i": ["007"]},
        "inputs": ["wanted"],
        "outputs": ["out/seen"],
        "cores": 2,
        "env": {"B": "inner"},
        "run": 'echo $(ls -A) "[$(cat)]" $i $v $A $B ${SECRET-unset} '
        '$ARTEL_AGENT "$ARTEL_SUBTASK" $ARTEL_CORES $ARTEL_TASK > out/seen',
    }
    task = artel_json("run", write_task({"look": look}, vars={"v": "var"}, env={"A": "a", "B": "outer"}), "--cores", 2)[
        "id"
    ]
    assert contents() == {"out/seen": f"out wanted [] 007 var a inner unset agent-1 look[007] 2 {task}\n"}


def test_the_default_shell_is_strict_and_can_be_replaced():
    piped = {"piped": {"run": "false | true"}}
    artel("run", write_task(piped), expect=1)
    artel("run", write_task(piped, shell="sh -e"))


def test_after_orders_subtasks_that_share_no_file(stage):
    subtasks = {
        "last": {"after": ["first"], "run": stage.note},
        "first": {"foreach": {"i": "1..3"}, "run": f"sleep 0.05; {stage.note}"},
    }
    artel("run", write_task(subtasks), "--agents", 2, "--cores", 2)
    assert [run.subtask[:4] for run in stage.runs()] == ["firs"] * 3 + ["last"]


def test_subtasks_run_only_where_their_needs_are_met(pool, stage):
    pool.start()
    pool.start_agent("tagged", "--tag", "matlab", "--memory", "1G")
    pool.start_agent("roomy", "--memory", "8G")
    pool.start_agent("wide", "--memory", "1G", cores=4)
    pool.start_agent("graphic", "--memory", "1G", wrapper=["env", "CUDA_VISIBLE_DEVICES=0"])
    needs = {"tagged": {"tags": ["matlab"]}, "roomy": {"memory": "4G"}, "wide": {"cores": 3}, "graphic": {"gpus": 1}}
    pool.finish(
        pool.submit({name: {"foreach": {"i": "1..3"}, "run": stage.note, **need} for name, need in needs.items()})
    )
    assert sorted((run.subtask, run.agent) for run in stage.runs()) == sorted(
        (f"{name}[{i}]", name) for name in needs for i in (1, 2, 3)
    )


def test_a_failure_takes_only_its_descendants_with_it(stage):
    subtasks = {
        "bad": {"outputs": ["a"], "run": f"{stage.note}; echo first >&2; echo last words >&2; exit 7"},
        "child": {"inputs": ["a"], "outputs": ["b"], "run": f"{stage.note}; touch b"},
        "grandchild": {"after": ["child"], "run": stage.note},
        "good": {"outputs": ["c"], "run": f"{stage.note}; echo fine > c"},
    }
    ended = artel("run", write_task(subtasks), "--cores", 1, expect=1)
    assert re.search(r"bad failed on agent-1: exit status 7\n.*first\n.*last words\n", ended.stderr)
    assert contents() == {"c": "fine\n"}
    assert stage.counts() == {"bad": 1, "good": 1}
    status = artel_json("wait", "last", expect=1)
    assert status["state"] == "failed"
    assert status["subtasks"].items() >= {"done": 1, "failed": 1, "skipped": 2}.items()
    assert "last words" in artel("status", "last").stderr
    artel("get", "last", "-o", "again", expect=1)
    assert contents("again") == {"c": "fine\n"}


def test_an_output_that_is_not_made_is_named():
    assert (
        "promised.txt"
        in artel("run", write_task({"lazy": {"outputs": ["promised.txt"], "run": "true"}}), expect=1).stderr
    )


def test_retries_are_spent_and_no_more(stage):
    second_time = f"{stage.note}; [ $(grep -c flaky {stage.path('ledger')}) = 2 ]"
    subtasks = {"flaky": {"retries": 3, "run": second_time}, "broken": {"retries": 2, "run": f"{stage.note}; false"}}
    assert artel_json("run", write_task(subtasks), expect=1)["subtasks"]["failed"] == 1
    assert stage.counts() == {"flaky": 2, "broken": 3}
