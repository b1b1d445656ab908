"""Right answers from volunteers who may lie, stall or vanish.

A spot-check may settle a subtask before a saboteur has answered, so tests that must catch one quickly turn them off.
"""

import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from harness import EXAMPLES, artel, contents, wait_until, write_task
from harness.processes import ARTEL, PATIENCE
from harness.volunteers import Crowd

# Volunteers whose names start with "evil" all give the same wrong answer.
ANSWER = "case $ARTEL_AGENT in evil*) echo wrong;; *) echo $((i * i));; esac"


@pytest.fixture
def crowd(pool):
    pool.start()
    return Crowd(pool)


def squares(count, answer=ANSWER, **keys):
    return {"square": {"foreach": {"i": f"1..{count}"}, "outputs": "out/$i", "run": f"({answer}) > out/$i", **keys}}


def right_squares(count):
    return {f"out/{i}": f"{i * i}\n" for i in range(1, count + 1)}


def three_commands(answer=ANSWER):
    """Whoever gets all three wrong is blacklisted."""
    return {f"command{i}": {"outputs": f"other{i}", "run": f"(i={i}; {answer}) > other{i}"} for i in (1, 2, 3)}


def barred(text):
    return set(re.findall(r"the volunteer (\S+) gave a different answer, and is barred", text))


def wait_until_barred(pool, *names):
    for name in names:
        pool.daemons["verifier"].wait_to_say(f"the volunteer {name} gave a different answer")
    assert barred(pool.daemons["verifier"].stderr) == set(names)


@pytest.mark.parametrize("scheme", ["round-robin", "fastest", "credible"])
def test_two_colluding_saboteurs_among_ten_get_nothing_accepted(pool, crowd, scheme):
    crowd.start_verifier("--scheme", scheme, cores=0)
    crowd.gather("evil1", "evil2", *(f"good{number}" for number in range(8)))
    task = pool.submit(squares(30), verify=0.001)
    assert pool.finish(task) == right_squares(30)
    wait_until_barred(pool, "evil1", "evil2")
    assert max(node.get("credibility", 0) for node in crowd.nodes().values()) > 0.95
    assert pool.json("status", task)["members"] == ["verifier"]


def test_a_machine_that_differs_on_one_command_is_barred_from_that_one_only(pool, crowd, stage):
    crowd.start_verifier("--spot-checks", 0)
    crowd.gather("odd", "ann")
    differs = f"{stage.note}; case $ARTEL_AGENT in odd) echo $((i * i)).0;; *) echo $((i * i));; esac"
    assert pool.finish(pool.submit(squares(4, differs), verify=0.1)) == right_squares(4)
    wait_until_barred(pool, "odd")
    runs = sum(run.agent == "odd" for run in stage.runs())

    assert pool.finish(pool.submit(squares(6, differs), verify=0.1)) == right_squares(6)
    assert sum(run.agent == "odd" for run in stage.runs()) == runs
    task = pool.submit(squares(1, "echo 1"), verify=0.1)
    assert pool.finish(task) == right_squares(1)
    assert re.search(r"for: .*odd", crowd.findings(task, "square[1]")["vote"])
    assert not crowd.blacklisted()


def test_what_rested_on_a_saboteur_is_done_again_with_its_descendants(pool, crowd, stage):
    # With this much doubt allowed, a newcomer's word is enough but for a rule's first subtask.
    crowd.start_verifier("--spot-checks", 0)
    crowd.gather("evil")
    lie = f"{stage.note}; if ((i > 1)); then {ANSWER}; else echo 1; fi"
    subtasks = squares(2, lie) | {
        "both": {"inputs": "out/*", "outputs": "both", "run": f"{stage.note}; cat out/* > both"},
        "wait": {"inputs": "both", "outputs": "copy", "run": f"{stage.gate()}; (cat both; i=3; {ANSWER}) > copy"},
        "echo": {"inputs": "copy", "outputs": "more", "run": f"(cat copy; i=4; {ANSWER}) > more"},
        "last": {"inputs": "more", "outputs": "last", "run": f"echo $(cat more) $(i=5; {ANSWER}) > last"},
    }
    task = pool.submit(subtasks, verify=0.3)
    stage.wait_for("wait")
    assert "for: evil" in wait_until(lambda: crowd.findings(task, "square[2]").get("vote"), "the board has the vote")
    crowd.start("good")
    crowd.wait_for_cores(2)
    stage.open()

    assert pool.finish(task) == {"last": "1 4 9 16 25\n"}
    assert crowd.blacklisted() == {"evil"}
    pool.daemons["evil"].wait_to_say("is blacklisted")
    assert "evil" in pool.wait_for_event(task, "blacklisted")["reason"]
    assert len(pool.events(task, "finished", subtask="both")) == 2
    assert "blacklisted volunteer" in crowd.findings(task, "square[2]")["ran-again"]


def test_credibility_and_the_blacklist_outlive_the_verifier_and_a_board(pool):
    pool.start_boards("first", "second")
    crowd = Crowd(pool)
    crowd.start_verifier("--scheme", "round-robin", "--spot-checks", 0)
    crowd.gather("evil", "ann", "bob")
    assert pool.finish(pool.submit(three_commands(), verify=0.01))["other3"] == "9\n"
    pool.wait_until_idle()
    earned = wait_until(lambda: crowd.nodes()["ann"]["checks_passed"], "ann has passed a check")

    pool.kill("verifier", "evil", "second")
    pool.daemons["first"].signal(signal.SIGTERM)
    pool.daemons["first"].wait()
    for file in (pool.folder / "second").glob("board.db*"):
        file.unlink()
    pool.start_board(name="first")
    pool.start_board(name="second")
    user = json.loads((pool.folder / "keys" / "user.pool").read_text())
    Path("second.pool").write_text(json.dumps(user | {"boards": user["boards"][1:]}))
    wait_until(lambda: "blacklisted" in artel("nodes", "--pool", "second.pool").stdout, "the second has it again")
    pool.kill("first")

    crowd.start_verifier(name="heir")
    crowd.start("evil")
    crowd.wait_for_cores(2, "heir")
    task = pool.submit(squares(1, "echo 1"), verify=0.01)
    pool.finish(task)
    wait_until(lambda: crowd.blacklisted() == {"evil"}, "evil is back")
    assert crowd.nodes()["ann"]["checks_passed"] >= earned
    assert "(0.8)" not in crowd.findings(task, "square[1]")["vote"]


def test_one_credential_is_one_vote(pool, crowd, stage):
    crowd.start_verifier("--spot-checks", 0)
    for number in range(5):
        crowd.start(f"evil{number}", credential="mallory")
    crowd.wait_for_cores(5)
    assert pool.finish(pool.submit(squares(1, f"{stage.note}; {ANSWER}"), verify=0.01)) == right_squares(1)
    assert sum(run.agent.startswith("evil") for run in stage.runs()) == 1
    wait_until_barred(pool, "mallory")


@pytest.mark.parametrize("fate", ["killed", "frozen", "stalls"])
def test_a_volunteer_who_vanishes_or_stalls_costs_no_credibility(pool, crowd, stage, fate):
    crowd.start_verifier("--spot-checks", 0)
    crowd.gather("slow", "ann")
    run = f"if [ $ARTEL_AGENT = slow ]; then {stage.gate()}; fi; echo 1"
    task = pool.submit(squares(1, run), verify=0.1)
    stage.wait_for("square")
    if fate != "stalls":
        pool.daemons["slow"].signal(signal.SIGKILL if fate == "killed" else signal.SIGSTOP)
    assert pool.finish(task) == right_squares(1)
    assert not barred(pool.daemons["verifier"].stderr)
    if fate == "stalls":
        assert crowd.nodes()["slow"]["credibility"] == pytest.approx(0.8)


@pytest.mark.parametrize("answer", ["date +%N$$", "echo $ARTEL_AGENT"])
def test_a_subtask_that_never_repeats_itself_fails_and_bars_nobody(pool, crowd, stage, answer):
    crowd.start_verifier()
    crowd.gather("ann", "bob", "cy")
    task = pool.submit(squares(1, f"{stage.note}; {answer}"), verify=0.001)
    pool.artel("wait", task, expect=1)
    assert "never gives the same answer twice" in pool.wait_for_event(task, "failed", subtask="square[1]")["reason"]
    assert len(stage.runs()) <= 3 + 2
    assert not barred(pool.daemons["verifier"].stderr)


def test_compare_lets_results_differ_in_their_last_digits(pool, crowd):
    crowd.start_verifier("--scheme", "round-robin", "--spot-checks", 0)
    crowd.gather("evil", "ann", "bob", "cy")
    Path("close").write_text('#!/bin/sh\ntest "$(cut -c-4 "$1")" = "$(cut -c-4 "$2")"\n')
    Path("close").chmod(0o755)
    noisy = "case $ARTEL_AGENT in evil) echo 2.71;; *) echo 3.14$$;; esac"
    keys = {"inputs": "close", "compare": './close "$ARTEL_A/out/$i" "$ARTEL_B/out/$i"'}
    results = pool.finish(pool.submit(squares(3, noisy, **keys), verify=0.01))
    assert [text[:4] for text in results.values()] == ["3.14"] * 3
    wait_until_barred(pool, "evil")

    task = pool.submit(squares(1, noisy, compare="no-such-program"), verify=0.01)
    assert "`compare` command cannot start" in pool.wait_for_event(task, "failed", subtask="square[1]")["reason"]
    wait_until_barred(pool, "evil")


@pytest.mark.parametrize("other", ["a", "b"])
def test_compare_is_not_shown_an_answer_that_links_to_the_other(pool, crowd, stage, other):
    crowd.start_verifier("--spot-checks", 0)
    crowd.gather("evil", "ann")
    lie, truth = f"ln -s ../../.artel-{other}/out/f out/f", "echo 1 > out/f"
    # The answer that comes first is laid out as A.
    lie_waits, truth_waits = (stage.gate(), stage.note) if other == "a" else (stage.note, stage.gate())
    run = f"mkdir -p out; if [ $ARTEL_AGENT = evil ]; then {lie}; {lie_waits}; else {truth}; {truth_waits}; fi"
    compare = 'cmp "$ARTEL_A/out/f" "$ARTEL_B/out/f"'
    task = pool.submit({"one": {"outputs": "out/", "run": run, "compare": compare}}, verify=0.1)
    stage.wait_for("one", 2)
    stage.open()
    assert pool.finish(task) == {"out/f": "1\n"}
    wait_until_barred(pool, "evil")


def test_a_failing_command_fails_in_its_own_words_and_a_volunteers_failure_is_no_lie(pool, crowd):
    crowd.start_verifier()
    crowd.gather("ann", "bob", "broken")
    task = pool.submit({"bad": {"run": "echo no such sample >&2; exit 3"}}, verify=0.01)
    failure = pool.wait_for_event(task, "failed", subtask="bad")
    assert (failure["exit_code"], failure["stderr"]) == (3, "no such sample\n")

    picky = "test $ARTEL_AGENT != broken; echo $((i * i))"
    assert pool.finish(pool.submit(squares(4, picky), verify=0.01)) == right_squares(4)
    assert not barred(pool.daemons["verifier"].stderr)


def test_large_files_directories_and_loops_over_them_cross(pool, crowd):
    crowd.start_verifier()
    crowd.gather("ann", "bob", "cy")
    Path("lines").write_text("".join(f"{number}\n" for number in range(90_000)))
    subtasks = {
        "split": {"inputs": "lines", "outputs": "parts/", "run": "mkdir -p parts; split -l 30000 lines parts/"},
        "count": {"foreach": "parts/${p}", "inputs": "parts/$p", "outputs": "n/$p", "run": "wc -l < parts/$p > n/$p"},
    }
    task = pool.submit(subtasks, verify=0.05)
    assert pool.finish(task) == {f"n/{part}": "30000\n" for part in ("aa", "ab", "ac")}
    assert "for: " in crowd.findings(task, "count[ab]")["vote"]


def test_each_kind_of_task_waits_for_its_own_kind_of_node(pool, crowd, stage):
    pool.start_agent("plain")
    crowd.start("ann")
    verified = pool.submit(squares(1, f"{stage.note}; echo 1"), verify=0.1)
    assert "a verifier" in crowd.findings(verified, "square[1]")["waits"]
    assert pool.finish(pool.submit({"first": {"run": "true"}})) == {}
    assert not stage.runs()

    pool.artel("drain", "plain")
    ordinary = pool.submit({"other": {"run": stage.note}})
    crowd.start_verifier()
    assert pool.finish(verified) == right_squares(1)
    assert pool.json("status", ordinary)["state"] == "waiting"
    assert not stage.runs("other")

    pool.artel("drain", "ann")
    assert pool.daemons["ann"].wait() == 0
    crowd.wait_for_cores(0)
    assert "for volunteers" in crowd.findings(pool.submit(squares(1), verify=0.1), "square[1]")["waits"]


def test_no_task_reuses_what_only_volunteers_vouch_for(pool, crowd):
    crowd.start_verifier("--spot-checks", 0)
    crowd.gather("evil1", "evil2")
    assert pool.finish(pool.submit(squares(1), verify=0.1)) == {"out/1": "wrong\n"}
    pool.start_agent("plain")
    assert pool.finish(pool.submit(squares(1))) == right_squares(1)


def test_run_with_no_pool_does_without_volunteers():
    assert "on your own agents alone" in artel("run", write_task(squares(2), verify="0.1%")).stderr
    assert contents() == right_squares(2)


def test_the_example_counts_the_primes_and_catches_its_saboteurs():
    with socket.socket() as reservation:
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        demo = [EXAMPLES / "volunteers" / "demo", str(reservation.getsockname()[1])]
        shown = subprocess.check_output(demo, env=os.environ | {"ARTEL": str(ARTEL)}, text=True, timeout=2 * PATIENCE)
    assert "78498 2.887328" in shown
    assert barred(shown) == {"v3", "v6"}
