"""Work that lasts: a loop of very many rounds, and long runs on agents that keep dying."""

import json
import random
import sys
import time
from itertools import pairwise
from statistics import median

from .figures import Figure, Sample
from .pool import new_pool
from .uneven import SECONDS_BETWEEN_KILLS, state_of

ROUNDS = 1_000_000
ROUNDS_PER_MARK = 1000
MARKS_COMPARED = 10

# Every so many rounds it notes the time, and the pages that each daemon has in memory.
WORKER = """
import json, os, socket, sys, time
last, every, marks, *daemons = sys.argv[1:]
artel = socket.socket(fileno=int(os.environ["ARTEL_WORKER_FD"]))
for line in artel.makefile("rb"):
    request = json.loads(line)
    os.chdir(request["folder"])
    turn = int(request["env"]["t"])
    with open(f"u{turn - 1}") as before, open(f"u{turn}", "w") as after:
        after.write(str(int(before.read()) + 1))
    if turn == int(last):
        open(f"stop{turn}", "w").close()
    if turn % int(every) == 0:
        pages = [int(open(f"/proc/{pid}/statm").read().split()[1]) for pid in daemons]
        with open(marks, "a") as file:
            print(json.dumps([time.monotonic(), *pages]), file=file)
    artel.sendall(b'{"exit_code": 0}\\n')
"""

COUNTER = """
n=0; if [ -e state ]; then n=$(cat state); fi
while ((n < 20)); do sleep 1; n=$((n + 1)); echo $n > new; mv new state; done
cp state out/$i
"""


def loop(rounds: int) -> Sample:
    with new_pool(agents=2) as pool:
        (pool.folder / "worker.py").write_text(WORKER)
        marks = pool.folder / "marks"
        daemons = " ".join(str(daemon.pid) for daemon in pool.daemons.values())
        step = {
            "foreach": {"t": "1..1000000000"},
            "inputs": ["worker.py", "u$((t-1))"],
            "outputs": ["u$t"],
            "optional_outputs": ["stop$t"],
            "worker": f"{sys.executable} worker.py {rounds} {ROUNDS_PER_MARK} {marks} {daemons}",
        }
        first = {"outputs": ["u0"], "run": "echo 0 > u0"}
        pool.submit({"until": {"t": "stop$t"}, "subtasks": {"first": first, "step": step}, "results": ["u$t"]})
        while json.loads(pool.artel("list", "--json"))[0]["state"] in ("waiting", "running"):
            time.sleep(2)
        pool.artel("get", "last")
        if (pool.folder / "results" / f"u{rounds}").read_text() != str(rounds):
            raise RuntimeError("the loop's count is wrong")
        rows = [json.loads(line) for line in marks.read_text().splitlines()]

    times = [1000 * (after[0] - before[0]) / ROUNDS_PER_MARK for before, after in pairwise(rows)]
    early, late = median(times[:MARKS_COMPARED]), median(times[-MARKS_COMPARED:])
    agent_early, agent_late = (max(row[2:]) / 256 for row in (rows[0], rows[-1]))
    return {
        Figure("loop: a round, early", "ms"): early,
        Figure("loop: a round, at the end / early", at_most=1.2): late / early,
        Figure("loop: an agent, after 1,000 rounds", "MiB"): agent_early,
        Figure("loop: an agent, at the end / then", at_most=1.2): agent_late / agent_early,
        Figure("loop: the board, at most", "MiB"): max(row[1] for row in rows) / 256,
    }


def checkpoints() -> Sample:
    work = {"foreach": {"i": "1..8"}, "checkpoint": "state", "outputs": ["out/$i"], "run": COUNTER}
    with new_pool(agents=4) as pool:
        pool.submit({"subtasks": {"work": work}})
        start, kills = time.monotonic(), 0
        while state_of(pool) in ("waiting", "running"):
            time.sleep(0.2)
            if time.monotonic() >= start + (kills + 1) * SECONDS_BETWEEN_KILLS:
                kills += 1
                pool.kill(random.choice(list(pool.agents())))
                pool.start_agent(f"new-{kills}")
        pool.artel("get", "last")
        if [path.read_text() for path in (pool.folder / "results" / "out").iterdir()] != ["20\n"] * 8:
            raise RuntimeError("a count is wrong")
        elapsed = float(json.loads(pool.artel("status", "last", "--json"))["elapsed"])
    return {Figure("checkpoints: the task", "s", at_most=48): elapsed}
