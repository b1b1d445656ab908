"""What a command can and cannot reach under --sandbox."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from harness import wait_until
from harness.processes import processes_marked


@pytest.fixture
def sandboxed(pool):
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not shutil.which("bwrap") or subprocess.run(trial, capture_output=True, check=False).returncode != 0:
        pytest.skip("bubblewrap is missing, or this user cannot make namespaces")
    pool.start()
    return lambda *options, **keys: pool.start_agent("ann", "--sandbox", *options, **keys)


def output_of(pool, run, **keys):
    return pool.finish(pool.submit({"look": {"outputs": ["out"], "run": f"({run}) > out", **keys}}))["out"]


def reason_of(pool, subtask):
    task = pool.submit({"bad": subtask})
    pool.artel("wait", task, expect=1)
    return pool.wait_for_event(task, "failed", subtask="bad")["reason"]


def readable(pool, *paths):
    return output_of(pool, "; ".join(f"test ! -r {path} || echo {path}" for path in paths)).split()


def test_a_command_has_its_files_its_variables_and_a_fresh_tmp(pool, sandboxed):
    sandboxed()
    Path("in").write_text("shipped\n")
    run = 'cat in; echo "$A $ARTEL_AGENT"; ls -A /tmp | grep -x mark || true; touch /tmp/mark ~/mark'
    for value in ("one", "two words"):
        assert output_of(pool, run, inputs=["in"], env={"A": value}) == f"shipped\n{value} ann\n"
    assert "exit status 7" in reason_of(pool, {"run": "exit 7"})
    assert "did not make its output" in reason_of(pool, {"outputs": ["x"], "run": "true"})


def test_the_home_folder_the_store_and_the_keys_are_out_of_sight(pool, sandboxed, home):
    sandboxed()
    Path(home, "diary").touch()
    keys = pool.folder / "keys"
    private = [Path(home, "diary"), pool.folder / "ann" / "lock", keys / "agent.pool", keys / "pool.key"]
    assert readable(pool, "/etc/passwd", *private) == ["/etc/passwd"]
    assert all(path.exists() for path in private)


def test_they_stay_hidden_inside_a_folder_that_is_shown(pool, sandboxed):
    home = pool.folder / "home"
    (home / "tools").mkdir(parents=True)
    shown = [pool.folder / "data", home / "tools" / "tool"]
    private = [home / "diary", pool.folder / "ann" / "lock", *(pool.folder / "keys").iterdir()]
    for path in (*shown, home / "diary"):
        path.touch()
    sandboxed("--sandbox-show", pool.folder, "--sandbox-show", home / "tools", wrapper=["env", f"HOME={home}"])
    assert readable(pool, *shown, *private) == list(map(str, shown))
    assert output_of(pool, f"touch {shown[0]} 2> /dev/null || echo read-only") == "read-only\n"


@pytest.mark.parametrize(("flag", "expected"), [("--sandbox", "cut off\n"), ("--no-sandbox", "reached\n")])
def test_only_the_sandbox_cuts_off_the_network(pool, sandboxed, flag, expected):
    pool.start_agent("ann", flag)
    with socket.create_server(("127.0.0.1", 0)) as server:
        dial = f"(: > /dev/tcp/127.0.0.1/{server.getsockname()[1]}) && echo reached || echo cut off"
        assert output_of(pool, dial) == expected


def test_an_output_may_be_a_link_only_within_the_folder(pool, sandboxed):
    sandboxed()
    keys = pool.folder / "keys"
    for output, run in {"x": f"ln -s {keys}/agent.pool x", "d/": f"rm -rf d; ln -s {keys} d"}.items():
        assert "within its sandbox" in reason_of(pool, {"outputs": [output], "run": run})
    task = pool.submit({"link": {"outputs": ["a/x", "d/"], "run": "echo hi > y; ln -s ../y a/x; mkdir -p d; cp y d"}})
    assert pool.finish(task) == {"a/x": "hi\n", "d/y": "hi\n"}


def test_a_tasks_variables_reach_only_the_inside(pool, sandboxed):
    sandboxed()
    # The loader of every program that starts with these writes a log. Only outside is there such a folder.
    Path("logs").mkdir()
    task = pool.submit({"log": {"run": "true"}}, env={"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": f"{Path.cwd()}/logs/ld"})
    pool.artel("wait", task)
    assert not list(Path("logs").iterdir())


def test_limits_hold_inside_and_nothing_outlives_a_cancel(pool, sandboxed, home):
    sandboxed()
    hog = 'held=$(head -c 60M /dev/zero | tr "\\0" x); sleep 600; echo "$held"'
    assert "memory limit" in reason_of(pool, {"memory": "30M", "run": hog})
    mark = f"{home}sleeper"
    task = pool.submit({"sleep": {"run": "setsid sleep 600 & sleep 600"}}, env={"MARK": mark})
    wait_until(lambda: sum(words[0] == "sleep" for words in processes_marked(mark).values()) == 2, "both sleep")
    pool.artel("cancel", task)
    wait_until(lambda: not processes_marked(mark), "they are gone")


def test_nothing_that_it_can_write_to_is_in_memory(pool, sandboxed):
    sandboxed("--sandbox-show", pool.folder)
    writable = "for place in $(findmnt -rno TARGET -t tmpfs); do if touch $place/a; then echo $place; fi; done"
    disks = "echo a > /dev/shm/a; echo > /dev/null; stat -c %d /dev/shm . | uniq | wc -l"
    found = output_of(pool, f"findmnt -t tmpfs /dev > /dev/null; {writable}; {disks}").split()
    assert [word for word in found if word not in {"/dev/shm", "/tmp"} and "/scratch/" not in word] == ["1"]


def test_a_writer_in_the_background_is_waited_for(pool, sandboxed):
    sandboxed()
    task = pool.submit({"a": {"outputs": "out", "run": "seq 3 | tee >((sleep 1.5; cat) > out) > /dev/null"}})
    assert pool.finish(task) == {"out": "1\n2\n3\n"}


@pytest.mark.parametrize(("start", "said"), [("", "sleep unfinished"), ("setsid", "sleep running")])
def test_a_job_in_the_background_is_told_from_a_daemon(pool, sandboxed, start, said):
    sandboxed()
    task = pool.submit({"a": {"outputs": "out", "run": f"touch out; cd /; {start} sleep 600 &", "timeout": "2s"}})
    assert said in pool.artel("wait", task).stderr


def test_a_hidden_file_plays_no_part_in_reuse(pool, sandboxed, home):
    sandboxed()
    subtasks = {"a": {"outputs": "out", "run": f"cat {home}diary > out || true"}}
    for text, runs in [("one", 1), ("two", 0)]:
        Path(home, "diary").write_text(text)
        task = pool.submit(subtasks)
        assert (pool.finish(task), len(pool.events(task, "started"))) == ({"out": ""}, runs)


def test_apparmor_is_named_with_its_remedy(pool):
    Path("bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
    Path("bwrap").chmod(0o755)
    Path("root/proc/sys/kernel").mkdir(parents=True)
    Path("root/proc/sys/kernel/apparmor_restrict_unprivileged_userns").write_text("1\n")
    pool.init()
    pool.start_agent("ann", "--sandbox", "--machine-root", "root", wrapper=["env", f"PATH={os.getcwd()}"])
    assert pool.daemons["ann"].wait() == 2
    assert "/etc/apparmor.d/bwrap" in pool.daemons["ann"].stderr


@pytest.mark.parametrize("script", [None, "echo no namespaces today >&2; exit 1"], ids=["missing", "broken"])
def test_it_does_not_start_without_a_working_bubblewrap(pool, script):
    if script:
        Path("bwrap").write_text(f"#!/bin/sh\n{script}\n")
        Path("bwrap").chmod(0o755)
    pool.init()
    pool.start_agent("ann", "--sandbox", wrapper=["env", f"PATH={os.getcwd()}"])
    assert pool.daemons["ann"].wait() == 2
    assert ("no namespaces today" if script else "install the package bubblewrap") in pool.daemons["ann"].stderr


def test_it_refuses_to_show_the_folder_of_its_keys(pool, sandboxed):
    sandboxed("--sandbox-show", pool.folder / "keys")
    assert pool.daemons["ann"].wait() == 2
    assert "cannot both show" in pool.daemons["ann"].stderr


def test_a_checkpoint_counts_that_is_saved_after_its_shell_has_died(pool, sandboxed):
    sandboxed()
    Path("solver.sh").write_text("trap 'echo saved > state; exit 85' TERM; echo ready; sleep 1000 & wait; exit 1")
    run = "if [ -e state ]; then cp state out; exit; fi; bash solver.sh; echo never > out"
    task = pool.submit({"solve": {"inputs": ["solver.sh"], "checkpoint": "state", "outputs": ["out"], "run": run}})
    wait_until(lambda: "ready" in pool.artel("logs", task).stdout, "it has set its trap")
    pool.artel("drain", "ann")
    pool.start_agent("bob")
    assert pool.finish(task) == {"out": "saved\n"}


def test_a_directory_with_a_link_to_what_is_hidden_is_lacked(pool, sandboxed, tmp_path):
    (tmp_path / "shown/d").mkdir(parents=True)
    (tmp_path / "hidden").write_text("linked")
    (tmp_path / "shown/d/link").symlink_to(tmp_path / "hidden")
    sandboxed("--sandbox-show", tmp_path / "shown")
    rule = {
        "inputs": f"{tmp_path}/shown/d",
        "outputs": "o",
        "run": f"find -L {tmp_path}/shown/d -type f | xargs cat > o",
    }
    task = pool.submit({"s": rule})
    wait_until(lambda: "missing or unreadable on ann" in pool.artel("explain", task).stdout, "ann lacks it")
    pool.start_agent("bob")
    assert pool.finish(task) == {"o": "linked"}
