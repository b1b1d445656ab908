"""`run` with a pool of its own."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess

from harness import artel, artel_json, contents, is_alive, wait_until, write_task
from harness.processes import ARTEL, SANITIZERS, processes_marked
from harness.ring import halfway, ring, ring_results

GREETING = {"greet": {"outputs": ["greeting"], "run": "echo $word > greeting"}}


def pid_of(home, word):
    return next(pid for pid, command in processes_marked(home).items() if word in command)


def test_run_gives_results_and_leaves_no_process(home):
    ended = artel("run", write_task(GREETING, vars={"word": "hello"}), "--set", "word=a=b, c")
    assert contents() == {"greeting": "a=b, c\n"}
    assert re.fullmatch(r"trial done after .*: 1 of 1 subtask done.*\n1 result in results\n", ended.stdout)
    assert not {"\r", "\033"} & set(ended.stderr)
    assert processes_marked(home) == {}


def test_what_run_kept_can_be_read_afterwards(home):
    tasks = [artel_json("run", write_task(GREETING, vars={"word": word}))["id"] for word in ("one", "two")]
    assert [row["id"] for row in artel_json("list")] == tasks[::-1]
    assert artel_json("status", "last")["state"] == "done"
    assert "finished" in artel("events", "last").stdout
    artel("get", tasks[0], "-o", "again")
    assert contents("again") == {"greeting": "one\n"}
    assert "--pool" in artel("submit", "task.yaml", expect=2).stderr
    assert processes_marked(home) == {}


def test_many_can_read_at_once(background, home):
    artel("run", write_task(GREETING))
    readers = [background("status", "last") for _ in range(8)]
    assert [reader.wait() for reader in readers] == [0] * 8
    assert processes_marked(home) == {}


def test_a_run_can_be_watched_but_not_doubled(stage, background, home):
    running = background("run", write_task(ring(stage)), "--agents", 2, "--cores", 1)
    halfway(stage, 2)
    assert [(node["name"], node["cores"]) for node in artel_json("nodes")] == [("agent-1", 1), ("agent-2", 1)]
    assert artel_json("status", "last")["state"] == "running"
    assert "another `artel run`" in artel("run", "task.yaml", expect=2).stderr
    watching = background("events", "last", "-f", "--json")
    wait_until(lambda: watching.stdout, "events has begun")
    stage.open()
    assert (running.wait(), watching.wait()) == (0, 0)
    assert json.loads(watching.stdout.splitlines()[-1])["event"] == "done"
    assert contents() == ring_results()
    assert processes_marked(home) == {}


def test_ctrl_c_cancels_the_task(stage, background, home):
    running = background("run", write_task({"stuck": {"run": stage.gate()}}), "--json")
    stage.wait_for("stuck")
    os.killpg(running.pid, signal.SIGINT)
    assert running.wait() == 130
    assert json.loads(running.stdout)["state"] == "cancelled"
    assert processes_marked(home) == {}


def test_a_killed_run_leaves_no_process_and_its_task_never_resumes(stage, background, home):
    running = background("run", write_task({"stuck": {"run": stage.gate()}}), "--agents", 2)
    stage.wait_for("stuck")
    running.kill()
    wait_until(lambda: not processes_marked(home), "all of the run's processes are gone")
    stage.open()
    assert "left unfinished" in artel("run", write_task(GREETING)).stderr
    assert [row["state"] for row in artel_json("list")] == ["done", "cancelled"]
    assert stage.counts() == {"stuck": 1}


def test_a_dead_agent_is_replaced_and_the_reshuffle_is_told(stage, background, home):
    running = background("run", write_task(ring(stage)), "--agents", 2, "--cores", 1)
    halfway(stage, 2)
    os.kill(pid_of(home, "agent-1"), signal.SIGKILL)
    running.wait_to_say("lost agent-1")
    wait_until(lambda: any(run.agent == "agent-3" for run in stage.runs()), "a fresh agent works")
    stage.open()
    assert running.wait() == 0
    assert re.search(r"reshuffled by agent-\d: .*agent-1.*; moved \d+ (from agent-1 to|\(agent-1 -\d)", running.stderr)
    assert contents() == ring_results()


def test_a_dead_board_is_started_again(stage, background, home):
    running = background("run", write_task(ring(stage)), "--cores", 1)
    halfway(stage, 1)
    board = pid_of(home, "local-board")
    os.kill(board, signal.SIGKILL)
    wait_until(lambda: not is_alive(board), "the board is dead")
    stage.open()
    assert running.wait() == 0
    assert contents() == ring_results()


def test_chaos_changes_nothing_in_the_result(stage, background, home):
    subtasks = ring(stage)
    stage.open()
    # Short naps make the task outlast several kills, with no subtask long enough to meet many of them.
    subtasks["cell"]["run"] += "; sleep 0.05"
    subtasks["pause"] = {"foreach": {"i": "1..60"}, "run": "sleep 0.05"}
    interval = "1200ms" if SANITIZERS else "400ms"  # A sanitizer makes every run several times as long.
    ended = artel("run", write_task(subtasks), "--agents", 3, "--cores", 1, "--chaos", interval)
    assert "killing agent-" in ended.stderr
    assert contents() == ring_results()
    wait_until(lambda: not processes_marked(home), "all of the run's processes are gone")


def test_a_subtask_that_fits_no_agent_is_refused_at_once():
    task = write_task({"tagged": {"gpus": 3, "run": "true"}})
    assert "no agent fits tagged, which needs 1 core, 3 GPUs" in artel("run", task, expect=2).stderr


def test_a_flood_of_failures_is_cut_short():
    task = write_task({"bad": {"foreach": {"i": "1..100"}, "run": "seq 1000 >&2; exit 1"}})
    ended = artel("run", task, expect=1)
    assert ended.stderr.count("failed on agent-1") == 10
    assert len(ended.stderr.splitlines()) < 250
    assert "100 failed" in ended.stdout


def test_a_terminal_gets_a_bar_with_the_forecast(stage):
    screen, terminal = pty.openpty()
    subprocess.run(["stty", "cols", "50"], stdin=terminal, check=True)
    task = write_task({"part": {"foreach": {"i": "1..2"}, "estimate": "1m", "run": stage.gate()}})
    command = [ARTEL, "run", task, "--cores", "1"]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as running:
        os.close(terminal)
        os.set_blocking(screen, False)
        shown = bytearray()

        def shows(text):
            with contextlib.suppress(OSError):
                shown.extend(os.read(screen, 1 << 16))
            return text in shown

        try:
            wait_until(lambda: shows(b" left"), "the bar has a forecast")
        finally:
            stage.open()
        wait_until(lambda: shows(b"no results"), "the run has ended")
    os.close(screen)
    assert running.returncode == 0
    bars = re.findall(r"\r(\[[#-]+\] \d/2 done[^\033]*)\033\[K", shown.decode())
    assert bars
    assert max(map(len, bars)) < 50
    assert "\r\033[Ktrial done" in shown.decode()
