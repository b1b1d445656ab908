"""What a command sees, and what becomes of the processes that it leaves."""

import os
import signal
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, is_alive, wait_until, write_task
from harness.processes import parent_of


def seen(run, *words, **keys):
    artel("run", write_task({"look": {"outputs": "out", "run": run, **keys}}), *words)
    return contents()["out"]


def test_a_command_gets_what_makes_its_tools_work_and_no_secret(monkeypatch):
    given = {"LD_LIBRARY_PATH": "/opt/lib", "CONDA_PREFIX": "/opt/env", "LICENCE": "7", "TOKEN": "x", "LANG": "C"}
    for name, value in {**given, "OMP_NUM_THREADS": "64"}.items():
        monkeypatch.setenv(name, value)
    lines = seen("env > out", "--pass-env", "LICENCE", "--cores", 3, cores=2, env={"MKL_NUM_THREADS": "1"})
    variables = dict(line.split("=", 1) for line in lines.splitlines())
    expected = {"LD_LIBRARY_PATH": "/opt/lib", "CONDA_PREFIX": "/opt/env", "LICENCE": "7", "LANG": "C.UTF-8"}
    threads = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2", "MKL_NUM_THREADS": "1"}
    assert variables.items() >= {**expected, **threads, "ARTEL_ATTEMPT": "1"}.items()
    assert "TOKEN" not in variables
    assert "--pass-env: expected the name" in artel("run", "task.yaml", "--pass-env", "A=1", expect=2).stderr


def test_the_attempt_counts_failures():
    assert seen("test $ARTEL_ATTEMPT = 3; echo $ARTEL_ATTEMPT > out", retries=2) == "3\n"


def test_a_command_with_no_shell_behaves_as_if_it_had_one():
    Path("look.py").write_text(
        "import os\nopen('out', 'w').write(f'{os.getenv(\"PWD\") == os.getcwd()} {os.getenv(\"X\")}')"
    )
    Path("setup.sh").write_text("export X=set")
    inputs = ["look.py", "setup.sh"]
    assert seen("/usr/bin/python3 look.py", inputs=inputs) == "True None"
    assert seen("/usr/bin/python3 look.py", inputs=inputs, env={"BASH_ENV": "setup.sh"}) == "True set"


def test_each_run_has_a_private_empty_tmpdir_in_the_agents_own(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    run = '(ls -A "$TMPDIR"; stat -c %a "$TMPDIR"; dirname "$(dirname "$(mktemp)")") > $i'
    artel("run", write_task({"look": {"foreach": {"i": "1..2"}, "outputs": "$i", "run": run}}), "--cores", 1)
    assert contents() == dict.fromkeys("12", f"700\n{tmp_path}/tmp\n")
    assert os.listdir(tmp_path / "tmp") == []


def test_what_a_run_leaves_is_swept_though_it_restores_the_times_of_its_folders():
    run = """ls -A . "$TMPDIR" | grep -c left > $i || true
        for folder in . "$TMPDIR"; do
          time=$(stat -c %y "$folder"); touch "$folder/left"; touch -d "$time" "$folder"
        done"""
    artel("run", write_task({"look": {"foreach": {"i": "1..4"}, "outputs": "$i", "run": run}}), "--cores", 1)
    assert contents() == dict.fromkeys("1234", "0\n")


def test_the_tmpdir_of_a_killed_keeper_goes_with_the_next_agent(pool, stage, tmp_path):
    (tmp_path / "tmp").mkdir()
    wrapper = ["env", f"TMPDIR={tmp_path}/tmp"]
    pool.start()
    pool.start_agent("ann", wrapper=wrapper)
    task = pool.submit({"a": {"run": f"mktemp; {stage.gate()}"}})
    keeper = parent_of(stage.wait_for("a")[0].pid)
    os.kill(keeper, signal.SIGSTOP)
    pool.kill("ann")
    os.kill(keeper, signal.SIGKILL)
    pool.artel("cancel", task)
    assert os.listdir(tmp_path / "tmp")
    pool.start_agent("ann", wrapper=wrapper)
    wait_until(lambda: not os.listdir(tmp_path / "tmp"), "it is gone")


def test_local_agents_share_the_machines_gpus_and_memory(stage, background, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    run = f"{stage.gate()}; echo $CUDA_VISIBLE_DEVICES > $i"
    train = {"foreach": {"i": "1..2"}, "gpus": 1, "outputs": "$i", "run": run}
    running = background("run", write_task({"train": train}), "--agents", 3, "--cores", 1)
    stage.wait_for("train", runs=2)
    offered = sum(node["memory"] for node in artel_json("nodes"))
    stage.open()
    assert running.wait() == 0
    assert sorted(contents().values()) == ["4\n", "7\n"]
    assert offered <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert seen("echo $CUDA_VISIBLE_DEVICES > out", "--agents", 2, gpus=2) == "4,7\n"


@pytest.mark.parametrize(
    "run",
    [
        "seq 3 | tee >((sleep 2; cat) > out) > /dev/null",
        'seq 3 | tee >(all=$(cat); while ((SECONDS < 7)); do :; done; echo "$all" > out) > /dev/null',
        "echo 1 > out; (sleep 2; seq 2 3 >> out) &",
    ],
    ids=["open and idle", "busy and not yet open", "a subshell that sleeps"],
)
def test_a_writer_in_the_background_is_waited_for(run):
    assert seen(run) == "1\n2\n3\n"


def test_a_script_in_the_background_that_sleeps_before_it_writes_is_waited_for():
    Path("pack.sh").write_text("sleep 2; seq 3 > out/late")
    run = "mkdir -p out; echo 1 > out/first; sh pack.sh &"
    artel("run", write_task({"a": {"inputs": "pack.sh", "outputs": "out/", "run": run}}))
    assert contents() == {"out/first": "1\n", "out/late": "1\n2\n3\n"}


@pytest.mark.parametrize("start", ["", "setsid", "cd /;"], ids=["a plain job", "in the folder", "in the session"])
def test_an_idle_job_that_could_yet_write_is_warned_of_and_not_reused(start):
    task = write_task({"a": {"outputs": "out", "run": f"touch out; {start} sleep 600 &", "timeout": "2s"}})
    for _ in range(2):
        assert "warning: in a, it left sleep unfinished in the background" in artel("run", task).stderr


def test_a_daemon_is_ended_with_a_warning_and_its_run_is_reused():
    assert not is_alive(int(seen("(cd /; exec setsid sleep 600) & echo $! > out")))
    assert "it left sleep running, which was killed" in artel("wait", "last").stderr
    assert "ended what the command left running: sleep" in artel("logs", "last", "look").stderr
    assert artel_json("run", "task.yaml")["subtasks"]["reused"] == 1


def test_a_run_whose_background_was_killed_at_work_is_warned_of_and_not_reused():
    task = write_task({"a": {"outputs": "out", "run": "touch out; yes > /dev/null &"}})
    for _ in range(2):
        assert "warning: in a, it left yes unfinished in the background" in artel("run", task).stderr


def test_a_timeout_holds_for_a_writer_and_is_not_spent_on_a_daemon():
    assert seen("echo hi > out; sleep 600 &", timeout="900ms") == "hi\n"
    task = write_task({"a": {"outputs": "out", "run": "sleep 600 > out &", "timeout": "900ms"}})
    assert "timed out" in artel("run", task, expect=1).stderr


@pytest.mark.parametrize(
    ("subtask", "cause"),
    [
        ({"outputs": "top", "run": "seq 1000000 | head -n 3 > top"}, "set +o pipefail"),
        ({"outputs": "plots/", "run": "echo > plots/a"}, "plots/ is a directory that the command must make"),
        ({"run": "cat in.txt"}, "if in.txt is a file of yours, list it under `inputs`"),
        ({"run": "./s.sh"}, "if s.sh is a file of yours"),
        ({"run": "ls -l sub/in.txt"}, "if sub/in.txt is a file of yours"),
        ({"outputs": "out", "run": "cat out"}, "exit status 1\n"),
        ({"run": "echo > sub/new"}, "exit status 1\n"),
        ({"run": "cat /no/such/file"}, "exit status 1\n"),
    ],
)
def test_a_puzzling_failure_names_its_cause(subtask, cause):
    assert cause in artel("run", write_task({"a": subtask}), expect=1).stderr


def test_likely_mistakes_are_warned_of_before_anything_runs():
    task = write_task({"a": {"outputs": "out", "run": 'echo "title=$title" > out'}})
    for command in ("check", "run"):
        assert "warning: in a, nothing sets $title" in artel(command, task).stderr
    assert "warning" not in artel("run", task, "--pass-env", "title").stderr
