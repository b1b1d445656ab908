"""What commands print reaches their user: in time, whole up to a bound, and harmless to a terminal."""

import contextlib
import json
import os
import pty
import re
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from harness import Pool, Stage, artel, wait_until, write_task
from harness.hosts import Site
from harness.processes import ARTEL, PATIENCE, SANITIZERS

MIB = 1 << 20
SANITIZER_ROOM = 8 if SANITIZERS else 1
EVERY_BYTE = 'for i in {0..255}; do printf "\\\\$(printf %o $i)"; done'


def raw(*words: object) -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run([ARTEL, *map(str, words)], capture_output=True, timeout=PATIENCE, check=True)


def on_a_terminal(*words: str) -> bytes:
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([ARTEL, *words], stdout=theirs, stderr=subprocess.DEVNULL) as child:
        os.close(theirs)
        with contextlib.suppress(OSError):  # EIO, once the other side has closed.
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert child.returncode == 0
    return shown


def records(pool: Pool, *words: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in pool.artel("logs", *words, "--json").stdout.splitlines()]


def stored_excerpts(pool: Pool) -> int:
    """Reads a copy, as the board keeps its own locked. A copy of a write that was cut short is still a database."""
    pool.daemons["board"].signal(signal.SIGSTOP)
    copy = tempfile.mkdtemp(dir=".")
    for file in (pool.folder / "board").glob("logs.db*"):
        shutil.copy(file, copy)
    pool.daemons["board"].signal(signal.SIGCONT)
    with contextlib.closing(sqlite3.connect(Path(copy, "logs.db"))) as database:
        return int(database.execute("SELECT count(*) FROM excerpts").fetchone()[0])


def peak_memory(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def test_logs_outlive_agent_and_board_and_keep_stdout_and_stderr_apart(pool: Pool) -> None:
    pool.start("ann")
    task = pool.submit(
        {
            "greet": {"run": "echo hello; echo careful >&2; printf bye"},
            "count": {"foreach": {"i": "1..2"}, "after": ["greet"], "run": "echo n$i; printf m$i"},
            "quiet": {"run": "true"},
        }
    )
    pool.finish(task)
    pool.kill("ann", "board")
    pool.start_board()

    one = pool.artel("logs", task, "greet")
    assert (one.stdout, one.stderr) == ("hello\nbye", "careful\n")
    assert pool.artel("logs", task, "count[2]").stdout == "n2\nm2"
    loop = "count[1] | n1\ncount[1] | m1\ncount[2] | n2\ncount[2] | m2\n"
    assert pool.artel("logs", task, "count").stdout == loop
    every = pool.artel("logs", task, "-f")
    assert (every.stdout, every.stderr) == ("greet | hello\ngreet | bye\n" + loop, "greet | careful\n")
    quiet = pool.artel("logs", task, "quiet")
    assert (quiet.stdout, quiet.stderr) == ("", "nothing has been printed\n")

    common = {"subtask": "greet", "agent": "ann", "attempt": 1, "cut": 0}
    assert records(pool, task, "greet") == [
        {**common, "stream": "stdout", "text": "hello\n"},
        {**common, "stream": "stdout", "text": "bye"},
        {**common, "stream": "stderr", "text": "careful\n"},
    ]
    assert "did you mean 'greet'?" in pool.artel("logs", task, "gret", expect=2).stderr
    assert "did you mean 'count[1]'?" in pool.artel("logs", task, "count[11]", expect=2).stderr


def test_follow_shows_a_running_subtask_and_stops_at_its_end(pool: Pool, stage: Stage) -> None:
    pool.start("ann")
    task = pool.submit(
        {
            "first": {"run": f"echo before; {stage.gate('one')}; echo after"},
            "second": {"after": ["first"], "run": f"{stage.gate('two')}; echo last"},
        }
    )
    of_first, of_task = pool.background("logs", task, "first", "-f"), pool.background("logs", task, "-f")
    wait_until(lambda: of_first.stdout == "before\n", "the first line is shown")
    assert pool.artel("logs", task, "first").stdout == "before\n"
    assert "nothing has run" in pool.artel("logs", task, "second").stderr

    stage.open("one")
    assert (of_first.wait(), of_first.stdout) == (0, "before\nafter\n")
    assert of_task.is_running()
    stage.open("two")
    assert (of_task.wait(), of_task.stdout) == (0, "first | before\nfirst | after\nsecond | last\n")


def test_follow_waits_for_a_subtask_that_a_directory_is_yet_to_give(pool: Pool, stage: Stage) -> None:
    pool.start("ann")
    task = pool.submit(
        {
            "split": {"outputs": ["parts/"], "run": f"{stage.gate()}; mkdir -p parts; touch parts/a parts/b"},
            "each": {"foreach": "parts/${p}", "run": "echo got $p"},
        }
    )
    stage.wait_for("split")
    following = pool.background("logs", task, "each[b]", "-f")
    assert "nothing has run" in pool.artel("logs", task, "each[b]").stderr
    stage.open()
    assert (following.wait(), following.stdout) == (0, "got b\n")
    pool.finish(task)
    assert pool.artel("logs", task, "each").stdout == "each[a] | got a\neach[b] | got b\n"


def test_each_attempt_has_its_own_log(pool: Pool, stage: Stage) -> None:
    pool.start("ann")
    command = f'echo "on $ARTEL_AGENT"; {stage.gate()}; echo oops >&2; false'
    task = pool.submit({"work": {"run": command, "retries": 1}})
    wait_until(lambda: pool.artel("logs", task).stdout, "the first attempt has printed")
    pool.kill("ann")
    pool.start_agent("bob")
    stage.wait_for("work", 2)
    stage.open()
    assert "oops" in pool.artel("wait", task, expect=1).stderr

    shown = pool.artel("logs", task, "work")
    assert shown.stdout == "on ann\non bob\non bob\n"
    assert shown.stderr.splitlines() == [
        "--- work (attempt 1 on ann) ---",
        "--- work (attempt 2 on bob) ---",
        "oops",
        "--- work (attempt 3 on bob) ---",
        "oops",
    ]
    printed = [(line["attempt"], line["agent"]) for line in records(pool, task) if line["stream"] == "stdout"]
    assert printed == [(1, "ann"), (2, "bob"), (3, "bob")]


def test_a_file_gets_every_byte_and_a_terminal_no_control_byte() -> None:
    artel("run", write_task({"binary": {"run": rf"{EVERY_BYTE}; printf '\ngrün\tzwei\r\n'"}}))
    assert raw("logs", "last", "binary").stdout == bytes(range(256)) + "\ngrün\tzwei\r\n".encode()
    shown = on_a_terminal("logs", "last").decode().replace("\r\n", "\n")
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", shown)
    assert "ABC" in shown
    assert shown.endswith("\ngrün\tzwei\n")


def test_a_long_log_keeps_its_head_and_tail_and_says_what_was_cut() -> None:
    numbers = "".join(f"{number:099}\n" for number in range(1, 70_001)).encode()
    fits = f"head -c {2 * MIB} <(seq -f %099g 70000)"
    artel("run", write_task({"long": {"run": "seq -f %099g 70000"}, "fits": {"run": fits}}))
    whole = raw("logs", "last", "fits")
    assert (whole.stdout, whole.stderr) == (numbers[: 2 * MIB], b"")

    shown = raw("logs", "last", "long")
    tail = len(shown.stdout) - MIB
    assert MIB <= tail < MIB + 32 * 1024
    assert shown.stdout == numbers[:MIB] + numbers[-tail:]
    assert re.fullmatch(rb"--- long: 4\.\d MiB of stdout cut here ---\n", shown.stderr)
    cuts = re.findall(rb'"cut":([1-9]\d*)', raw("logs", "last", "long", "--json").stdout)
    assert cuts == [b"%d" % (len(numbers) - MIB - tail)]


def test_a_flood_costs_bounded_memory_and_disk(pool: Pool, stage: Stage) -> None:
    pool.start("ann")
    flood = f"head -c 1G <(yes out) & head -c 1G /dev/zero >&2; wait $!; echo the end; {stage.gate()}"
    task = pool.submit({"flood": {"run": flood}})
    command = stage.wait_for("flood")[0].pid
    keeper = int(Path(f"/proc/{command}/stat").read_text().rpartition(") ")[2].split()[1])
    assert peak_memory(keeper) < 48 * MIB * SANITIZER_ROOM
    stage.open()
    pool.finish(task)

    assert peak_memory(pool.daemons["ann"].pid) < 64 * MIB * SANITIZER_ROOM
    assert peak_memory(pool.daemons["board"].pid) < 64 * MIB * SANITIZER_ROOM
    assert sum(file.stat().st_size for file in (pool.folder / "board").glob("logs.db*")) < 16 * MIB
    shown = pool.artel("logs", task)
    assert shown.stdout.endswith("out\nthe end\n")
    assert "of stdout cut here" in shown.stderr
    assert "of stderr cut here" in shown.stderr
    assert len(pool.events(task, "started")) == 1


def test_a_flood_times_out_even_while_its_agent_is_stopped(pool: Pool, stage: Stage) -> None:
    pool.start("ann")
    task = pool.submit({"flood": {"run": f"{stage.note}; yes >&2 & yes", "timeout": "2s"}})
    command = stage.wait_for("flood")[0].pid
    pool.daemons["ann"].signal(signal.SIGSTOP)
    wait_until(lambda: not Path(f"/proc/{command}").exists(), "the command is killed")
    pool.daemons["ann"].signal(signal.SIGCONT)
    assert "timed out" in pool.artel("wait", task, expect=1).stderr


def test_floods_on_a_slow_link_leave_room_for_heartbeats(site: Site, stage: Stage) -> None:
    """Sixteen logs want ten times what the link carries, for longer than the board waits for an agent."""
    site.open("board")
    site.hosts.add("slow")
    site.start_agent("slow", cores=8, wrapper=site.hosts.wrapper("slow"))
    site.wait_for_agents("slow")
    site.hosts.throttle("slow", "2mbit")
    floods = f"head -c 3M /dev/zero; head -c 3M /dev/zero >&2; {stage.gate()}"
    task = site.submit({"flood": {"foreach": {"i": "1..8"}, "run": floods}})
    stage.wait_for("flood", 8)

    def has_flooded() -> bool:
        assert site.json("status", task)["state"] == "running"
        return len(site.artel("logs", task).stdout) > 700_000

    wait_until(has_flooded, "much has arrived")


def test_what_is_printed_during_an_outage_arrives_after_it(pool: Pool, stage: Stage) -> None:
    pool.start("ann")
    task = pool.submit(
        {
            "talk": {"run": f"echo 0; {stage.gate('one')}; seq 100000"},
            "next": {"after": ["talk"], "run": stage.gate("two")},
        }
    )
    following = pool.background("logs", task, "-f")
    wait_until(lambda: following.stdout, "the first line is shown")
    pool.kill("board")
    stage.open("one")
    stage.wait_for("next")
    pool.start_board()
    expected = "".join(f"talk | {number}\n" for number in range(100_001))
    wait_until(lambda: len(following.stdout) >= len(expected), "the rest is shown")
    stage.open("two")
    assert following.wait() == 0
    assert following.stdout == expected


def test_logs_come_from_the_board_that_has_them(pool: Pool, stage: Stage) -> None:
    pool.start_boards("one", "two")
    pool.start_agent("ann")
    task = pool.submit({"talk": {"run": f"echo early; {stage.gate()}; echo late"}})
    following = pool.background("logs", task, "-f")
    wait_until(lambda: following.stdout, "the first line is shown")
    pool.kill("one")
    stage.open()
    assert (following.wait(), following.stdout) == (0, "early\nlate\n")

    pool.kill("ann")
    pool.start_board(name="one")
    assert pool.artel("logs", task).stdout == "early\nlate\n"


def test_a_board_forgets_logs_with_their_task(pool: Pool) -> None:
    pool.start("ann")
    pool.finish(pool.submit({"talk": {"run": "seq 200000"}}))
    assert stored_excerpts(pool) > 0
    pool.kill("board")
    pool.start_board(options=["--keep", "1s"])
    wait_until(lambda: not pool.json("list"), "the task is forgotten")
    wait_until(lambda: stored_excerpts(pool) == 0, "its logs are gone")


def test_logs_are_whole_as_soon_as_the_task_has_ended() -> None:
    talk = {"foreach": {"i": "1..200"}, "run": "echo $i"}
    shout = {"foreach": {"i": "1..4"}, "after": ["talk"], "run": "seq 200000"}
    artel("run", write_task({"talk": talk, "shout": shout}), "--agents", 3)
    assert artel("logs", "last", "talk").stdout == "".join(f"talk[{i}] | {i}\n" for i in range(1, 201))
    assert artel("logs", "last", "shout").stdout.count("\n") == 4 * 200_000


def test_silent_commands_send_no_logs() -> None:
    artel("run", write_task({"quiet": {"foreach": {"i": "1..20"}, "run": "/bin/true"}}))
    assert artel("logs", "last").stdout == ""
    assert Path(".artel/board/board.db").exists()
    assert not Path(".artel/board/logs.db").exists()


def test_a_reused_subtask_is_said_to_have_no_log() -> None:
    task = write_task({"make": {"outputs": ["out"], "run": "echo making | tee out"}})
    artel("run", task)
    artel("run", task)
    shown = artel("logs", "last", "make")
    assert shown.stdout == ""
    assert "make was reused from an earlier task" in shown.stderr


def test_a_one_liner_shows_what_its_commands_print() -> None:
    assert raw("run", "--", "bash", "-c", EVERY_BYTE).stdout == bytes(range(256))

    halves = 'printf "half $i"; sleep 0.3; echo ", whole"; echo "warning $i" >&2'
    shown = artel("run", "--cores", 3, "--each", "i=1..3", "--", "sh", "-c", halves)
    assert sorted(shown.stdout.splitlines()) == [f"half {i}, whole" for i in (1, 2, 3)]
    assert "\nwarning 2\n" in shown.stderr

    as_json = artel("run", "--json", "--", "echo", "hello")
    assert json.loads(as_json.stdout)["state"] == "done"
    assert "\nhello\n" in as_json.stderr
