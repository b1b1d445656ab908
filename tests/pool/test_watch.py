"""`watch`, `trace`, and the daemons' logs."""

import itertools
import json
import re
import shlex
import signal
import subprocess
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import pytest
from harness import artel, wait_until
from harness.loop import submit_held_loop
from harness.processes import ARTEL


class Terminal:
    """A tmux server of its own, with one window."""

    def __init__(self, socket):
        self._socket = socket

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *map(str, words)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    def start(self, *words):
        command = f"trap : INT; {shlex.join(map(str, [ARTEL, *words]))}; echo exit $?; read _"
        self.tmux("new-session", "-d", "-x", 100, "-y", 30, "sh", "-c", command)

    def show(self, pattern):
        """The screen, once it has this on it."""
        return wait_until(
            lambda: re.search(pattern, screen := self.tmux("capture-pane", "-p"), re.M) and screen, pattern
        )

    def is_on_other_screen(self):
        return self.tmux("display", "-p", "#{alternate_on}") == "1\n"


@pytest.fixture
def terminal(tmp_path):
    made = Terminal(tmp_path / "tmux")
    yield made
    made.tmux("kill-server")


def start_two_runs(pool, stage):
    pool.start("ann", "bob")
    task = pool.submit({"work": {"foreach": {"i": "1..2"}, "run": stage.gate()}})
    wait_until(lambda: len(pool.events(task, "started")) == 2, "both run")
    return task


def test_watch_shows_the_round_of_a_loop(pool, stage, terminal):
    pool.start("ann")
    submit_held_loop(pool, stage, 900)
    terminal.start("watch", "--pool", pool.folder / "keys" / "user.pool")
    assert "899 of 900 done" in terminal.show(r"round 900 of at most 5000; the end is not yet known")


def test_watch_draws_a_loss_and_follows_a_resize(pool, stage, terminal):
    start_two_runs(pool, stage)
    terminal.start("watch", "--pool", pool.folder / "keys" / "user.pool")
    screen = terminal.show(r"^bob .*▇ +work\[\d\]$")
    assert screen.startswith("trial  running")

    pool.kill("bob")
    terminal.show(r"^bob .*░✕ +lost$")
    terminal.show("reshuffled: bob was lost")
    for columns, rows in ((48, 16), (140, 40)):
        terminal.tmux("resize-window", "-x", columns, "-y", rows)
        ruler = columns - min(24, columns // 5) - 6
        screen = terminal.show(rf"^    (?=.{{{ruler}}}$)0 ─+ \S+$")
        assert [line[:3] for line in screen.splitlines() if line.startswith(("ann", "bob"))] in (
            ["ann", "bob"],
            ["bob", "ann"],
        )
        assert "0 of 2 done" in screen.splitlines()[1]

    stage.open()
    assert "2 of 2 done" in terminal.show("^exit 0")
    assert not terminal.is_on_other_screen()


def test_ctrl_c_gives_the_terminal_back_and_leaves_the_task(pool, stage, terminal):
    task = start_two_runs(pool, stage)
    terminal.start("watch", task, "--pool", pool.folder / "keys" / "user.pool")
    terminal.show("2 running")
    assert terminal.is_on_other_screen()
    terminal.tmux("send-keys", "C-c")
    terminal.show("exit 130")
    assert not terminal.is_on_other_screen()
    assert pool.json("status", task)["state"] == "running"


def test_piped_it_waits_for_a_task_and_prints_plain_lines(pool, stage):
    pool.start("ann", "bob")
    watch = pool.background("watch")
    watch.wait_to_say("no task yet")
    task = pool.submit({"work": {"foreach": {"i": "1..2"}, "run": stage.gate()}})
    wait_until(lambda: len(pool.events(task, "started")) == 2, "both run")
    pool.kill("bob")
    wait_until(lambda: "lost bob" in watch.stdout, "the loss is told at once")
    stage.open()
    assert watch.wait() == 0
    assert re.search(
        r"posted.*joined.*lost bob.*reshuffled: bob was lost.*1 from bob to ann.*2 of 2 subtasks", watch.stdout, re.S
    )
    assert watch.stdout.isascii() and "\x1b" not in watch.stdout


def test_a_trace_has_every_run_and_no_overlap_on_a_thread(pool, stage):
    pool.start("bob")
    pool.start_agent("ann", cores=3)
    pool.wait_for_agents("ann")
    make = {
        "foreach": {"i": "1..3"},
        "tags": ["ann"],
        "outputs": ["big$i"],
        "run": f"{stage.gate('make')}; head -c 1M /dev/urandom > big$i",
    }
    task = pool.submit({"make": make, "use": {"tags": ["bob"], "inputs": ["big*"], "run": stage.gate()}})
    stage.wait_for("make", 3)
    stage.open("make")
    pool.wait_for_event(task, "started", subtask="use")
    pool.kill("bob")
    pool.wait_for_event(task, "lost")
    pool.artel("cancel", task)

    pool.artel("trace", task, "-o", "trace.json")
    assert pool.artel("trace", task).stdout == Path("trace.json").read_text()
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    agents = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    slices = [event for event in events if event["ph"] == "X"]
    assert sorted((agents[one["pid"]], one["cat"], one["name"]) for one in slices) == [
        *(("ann", "run", f"make[{i}]") for i in (1, 2, 3)),
        *(("bob", "transfer", f"big{i}") for i in (1, 2, 3)),
        ("bob", "wasted", "use"),
    ]
    started = {event["subtask"]: round(event["time"] * 1e6) for event in pool.events(task, "started")}
    assert {one["name"]: one["ts"] for one in slices if one["cat"] != "transfer"} == started
    threads = defaultdict(list)
    for one in slices:
        threads[one["tid"]].append((one["ts"], one["ts"] + one["dur"]))
    assert all(a[1] <= b[0] for spans in threads.values() for a, b in itertools.pairwise(sorted(spans)))
    assert {"posted", "joined", "lost", "cancelled"} <= {event["name"] for event in events if event["ph"] == "i"}
    assert "absent" in pool.artel("trace", task, "-o", "absent/trace.json", expect=2).stderr


def test_daemons_log_json_at_a_chosen_level(pool):
    pool.init()
    pool.start_board(options=("--log-format", "json", "--web", "0"))
    pool.start_agent("ann", "--log-level", "WARN")
    pool.start_agent("bob", "--log-level", "debug", "--log-format", "json")
    pool.wait_for_agents("ann", "bob")
    task = pool.submit({name: {"tags": [name], "run": "true"} for name in ("ann", "bob")}, name='"é" \\ 100%v')
    pool.finish(task)
    for name in ("ann", "bob", "board"):
        pool.daemons[name].signal(signal.SIGTERM)
        assert pool.daemons[name].wait() == 0

    board, bob = ([json.loads(line) for line in pool.daemons[name].stderr.splitlines()] for name in ("board", "bob"))
    assert f'task {task}: posted as "é" \\ 100%v' in [line["message"] for line in board]
    assert datetime.strptime(board[0]["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert "debug" not in {line["level"] for line in board}
    assert {"debug", "info"} <= {line["level"] for line in bob}
    assert " info: " not in pool.daemons["ann"].stderr


def test_a_daemon_that_gives_up_says_why_in_its_format():
    last = json.loads(artel("agent", "--dir", "d", "--pool", "absent.pool", "--log-format", "json", expect=2).stderr)
    assert (last["level"], "absent.pool" in last["message"]) == ("error", True)
    assert "one of debug, info, warning" in artel("board", "--dir", "d", "--log-level", "loud", expect=2).stderr
