"""A worker serves many runs, is blamed as a command would be, and does not outlast its work."""

import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from harness import artel, contents, is_alive, wait_until, write_task

LOOP = """
import json, os, socket, subprocess, sys, time
artel = socket.socket(fileno=int(os.environ["ARTEL_WORKER_FD"]))
home, kept, served = os.getcwd(), [], 0
def answer(text='{"exit_code": 0}'):
    artel.sendall(text.encode() + b"\\n")
def write(text=None):
    with open(f"out/{env['i']}", "w") as out:
        out.write(str(os.getpid() if text is None else text))
for line in artel.makefile("rb"):
    request = json.loads(line)
    os.chdir(request["folder"])
    env = request["env"]
    served += 1
"""


def rule(body="write(); answer()", runs=4, **keys):
    """Each of its runs does the body."""
    Path("worker.py").write_text(LOOP + textwrap.indent(textwrap.dedent(body), "    "))
    worker = f"{sys.executable} worker.py"
    return {"foreach": {"i": f"1..{runs}"}, "inputs": ["worker.py"], "outputs": ["out/$i"], "worker": worker, **keys}


def results_of(body, **keys):
    artel("run", write_task({"work": rule(body, **keys)}), "--agents", 1, "--cores", 1)
    return list(contents().values())


def failure_of(body, **keys):
    return artel("run", write_task({"work": rule(body, runs=1, **keys)}), "--agents", 1, expect=1).stderr


def test_one_process_serves_every_run_and_each_has_its_own_log(pool):
    pool.start("ann")
    task = pool.submit({"work": rule("print('run', env['i']); write(); answer()")})
    [pid] = set(pool.finish(task).values())
    assert pool.artel("logs", task, "work[3]").stdout == "run 3\n"
    wait_until(lambda: not is_alive(int(pid)), "the worker has gone with its task")
    wait_until(lambda: not list((pool.folder / "ann" / "scratch").glob("*-warm")), "so has its folder")


def test_it_starts_with_the_shared_inputs_and_no_loop_variables():
    Path("own").mkdir()
    for name in ("own/1", "own/2", "common"):
        Path(name).touch()
    body = "write([sorted(os.listdir(home)), os.listdir('own'), os.getenv('i'), os.environ['v'], env['v']]); answer()"
    seen = results_of(body, runs=2, inputs=["worker.py", "common", "own/$i"], env={"v": 'a "é"\n'})
    assert sorted(seen) == [str([["common", "worker.py"], [i], None, 'a "é"\n', 'a "é"\n']) for i in "12"]


def test_a_step_goes_back_to_the_process_that_ran_the_one_before(pool, stage):
    body = f"""
        if env["t"] == "1":
            subprocess.run({stage.gate()!r}, shell=True, env=env, check=True)
        with open(f"u/{{env['t']}}/{{env['p']}}", "w") as out:
            out.write(str(os.getpid()))
        answer()
    """
    step = rule(body, foreach={"t": "1..30", "p": "1..3"}, inputs=["worker.py", "u/$((t-1))/*"], outputs=["u/$t/$p"])
    start = {"foreach": {"p": "1..3"}, "outputs": ["u/0/$p"], "run": "touch u/0/$p"}
    pool.start()
    pool.start_agent("ann", cores=3)
    task = pool.submit({"start": start, "step": step}, results=["u/*/*"])
    stage.wait_for("step", 3)
    stage.open()
    pids = pool.finish(task)
    assert [len({pids[f"u/{t}/{p}"] for t in range(1, 31)}) for p in (1, 2, 3)] == [1, 1, 1]
    assert len({pids[f"u/30/{p}"] for p in (1, 2, 3)}) == 3


def test_it_ends_when_its_rule_has_no_more_work(pool, stage):
    pool.start("ann")
    pids = stage.path("pid")
    last = {"inputs": ["out/*"], "run": f"cat out/1 > {pids}; {stage.gate()}"}
    pool.submit({"work": rule(), "last": last})
    stage.wait_for("last")
    wait_until(lambda: not is_alive(int(Path(pids).read_text())), "the worker is gone")


def test_it_lasts_while_other_rules_take_their_turns():
    step = rule(inputs=["worker.py", "between/$((i-1))"])
    between = {"foreach": {"i": "1..4"}, "inputs": ["out/$i"], "outputs": ["between/$i"], "run": "cp out/$i between"}
    Path("between").mkdir()
    Path("between/0").touch()
    artel("run", write_task({"step": step, "between": between}, results=["out/*"]), "--agents", 1, "--cores", 1)
    assert len(set(contents().values())) == 1


def test_an_idle_worker_makes_room_for_a_run_that_needs_the_memory(pool, stage):
    pool.start()
    pool.start_agent("ann", "--memory", "1G")
    step = rule(runs=2, memory="600M", inputs=["worker.py", "go/$i"])
    large = {"inputs": ["out/1"], "outputs": ["go/2"], "memory": "600M"}
    large["run"] = "while kill -0 $(cat out/1); do sleep 0.05; done; touch go/2"
    first = {"outputs": ["go/1"], "run": "touch go/1"}
    assert pool.finish(pool.submit({"first": first, "step": step, "large": large})).keys() == {"out/2"}


def test_it_ends_with_an_agent_that_is_killed(pool, stage):
    pool.start("ann")
    pool.submit({"work": rule(f"subprocess.run({stage.gate()!r}, shell=True, env=env)")})
    [run] = stage.wait_for("work")
    pool.kill("ann")
    wait_until(lambda: not is_alive(run.pid), "what the worker started is gone")
    wait_until(lambda: not list((pool.folder / "ann" / "scratch").iterdir()), "so are the folders")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("print('no luck', file=sys.stderr); answer('{\"exit_code\": 3}')", "exit status 3"),
        ("os.abort()", "its worker ended before it answered: killed by signal 6"),
        ("sys.exit(0)", "its worker ended before it answered: exit status 0"),
        ("write(); answer('done')", "its worker answered 'done"),
        ('write(); answer(\'{"exit_code": "0"}\')', "its worker answered"),
        ("write(); answer('[0]')", "its worker answered"),
        ("write(); artel.sendall(b'x' * 100_000); time.sleep(60)", "its worker answered 'xxx"),
        ("os.close(artel.detach()); time.sleep(60)", "its worker closed its socket"),
        ("answer()", "did not make its output out/1"),
        ("out = open('out/1', 'w'); out.write('half'); answer()", "while out/1 was open for writing"),
    ],
)
def test_a_fault_fails_the_run_and_is_named(body, cause):
    assert cause in failure_of(body)


@pytest.mark.parametrize("ending", ["pass", "time.sleep(0.02); artel.sendall(b'\\r\\n')"])
def test_an_answer_counts_whether_its_newline_is_late_or_missing(ending):
    assert len(set(results_of(f"write(); artel.sendall(b'{{\"exit_code\": 0}}'); {ending}"))) == 1


def test_timeout_and_memory_hold():
    assert "timed out after 1" in failure_of("time.sleep(60)", timeout="1s")
    assert "went over its memory limit" in failure_of("kept.append(b'x' * 200_000_000); time.sleep(60)", memory="100M")


def test_a_crash_spends_a_retry_and_the_next_run_has_a_new_process():
    body = """
        if (env["i"], env["ARTEL_ATTEMPT"]) == ("2", "1"):
            os.abort()
        write(); answer()
    """
    assert len(set(results_of(body, retries=1))) == 2


@pytest.mark.parametrize("farewell", ["break", "time.sleep(0.05); os._exit(1)"])
def test_a_worker_that_exits_after_its_answer_fails_nothing(farewell):
    assert len(set(results_of(f"write(); answer(); {farewell}", runs=10))) == 10


def test_a_leak_past_the_memory_limit_fails_nothing():
    body = "kept.append(b'x' * 40_000_000); time.sleep(0.2); write(served); answer()"
    assert max(map(int, results_of(body, runs=8, memory="100M"))) == 2


def test_a_leak_of_descriptors_is_ended_before_it_fails_a_run():
    body = "kept += [os.dup(0), os.dup(0)]; write(len(kept)); answer()"
    assert 256 < max(map(int, results_of(body, runs=600))) < 512


def test_a_run_is_not_reused_if_a_file_has_changed_since_its_worker_started(pool, stage):
    setting = stage.folder / "setting"
    setting.write_text("old")
    body = """
        kept = kept or [open(sys.argv[1]).read()]
        write(kept[0]); answer()
    """
    step = rule(body, runs=2, inputs=["worker.py", "go/$i"], worker=f"{sys.executable} worker.py {setting}")
    first = {"outputs": ["go/1"], "run": "touch go/1"}
    second = {"inputs": ["out/1"], "outputs": ["go/2"], "run": f"{stage.gate()}; touch go/2"}
    subtasks = {"first": first, "step": step, "second": second}
    pool.start("ann")
    task = pool.submit(subtasks)
    stage.wait_for("second")
    setting.write_text("new")
    stage.open()
    pool.finish(task)
    assert pool.finish(pool.submit(subtasks)) == {"out/2": "new"}


def test_in_the_sandbox_each_run_has_a_worker_of_its_own(pool):
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not shutil.which("bwrap") or subprocess.run(trial, capture_output=True, check=False).returncode != 0:
        pytest.skip("bubblewrap is missing, or this user cannot make namespaces")
    pool.start()
    pool.start_agent("ann", "--sandbox")
    body = f"write([served, os.path.exists({str(pool.folder / 'keys')!r}), sys.stdin.read()]); answer()"
    work = rule(body, worker="/usr/bin/python3 worker.py")
    assert list(pool.finish(pool.submit({"work": work})).values()) == [str([1, False, ""])] * 4


def test_a_loop_variable_in_the_command_gets_a_warning():
    write_task({"work": rule(worker="python3 worker.py $i")})
    assert "read it from each request" in artel("check", "task.yaml").stderr


def test_no_run_sees_what_an_earlier_one_did_to_its_folder():
    Path("data").mkdir()
    Path("data/common").write_text("as shipped")
    Path("elsewhere").mkdir()
    Path("elsewhere/common").write_text("not its own")
    body = f"""
        write([open("data/common").read(), sorted(os.listdir("data")), os.listdir("out"), os.stat("data").st_mode & 7])
        if served == 2:
            open("data/common", "r+").write("AS")
        if served == 3:
            os.chmod("data", 0o700)
        if served == 4:
            open("data/stray", "w").close()
        if served == 5:
            os.rename("data", "moved")
            os.symlink({str(Path("elsewhere").resolve())!r}, "data")
        answer()
    """
    seen = results_of(body, runs=7, inputs=["worker.py", "data/common"])
    assert len(set(seen)) == 1
    assert seen[0].startswith("['as shipped', ['common'], [], ")
    assert Path("elsewhere/common").exists()
