"""Tasks whose lists of files are larger than one message."""

import os
from pathlib import Path

from harness.volunteers import Crowd

FOLDER = "/".join(["d" * 250] * 8)


def count_files(folder):
    return sum(name != ".artel-delivered" for _, _, files in os.walk(folder) for name in files)


def test_a_manifest_over_64_mib_reaches_the_user_through_a_second_board(pool):
    pool.start_boards("east", "west")
    pool.start_agent("ann")
    outputs = [f"{FOLDER}/$i-{number}" for number in range(1000)]
    run = f'cd {FOLDER}; seq -f "$i-%g" 0 999 | xargs touch'
    task = pool.submit({"make": {"foreach": {"i": "1..34"}, "outputs": outputs, "run": run}})
    pool.daemons["west"].wait_to_say(f"task {task}: done")
    pool.kill("east")
    pool.artel("get", task)
    assert count_files("results") == 34_000


def test_shipped_files_are_posted_in_parts(pool):
    pool.start_boards("east", "west")
    Path("in").mkdir()
    for number in range(24_000):
        Path(f"in/{number}").write_text(str(number))
    task = pool.submit({"read": {"inputs": ["in/*"], "run": "true"}})
    for board in ["east", "west"]:
        pool.daemons[board].wait_to_say(f"task {task}: posted")


def test_a_command_too_large_for_a_volunteer_fails_with_the_cause(pool):
    pool.start()
    crowd = Crowd(pool)
    crowd.start_verifier()
    crowd.gather("vera")
    env = {f"V{number}": "x" * 129_000 for number in range(530)}
    task = pool.submit({"huge": {"env": env, "run": "true"}}, verify=0.1)
    assert "too much to send to a volunteer" in pool.artel("wait", task, expect=1).stderr
