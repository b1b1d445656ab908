"""The Python package's executor."""

import asyncio
import importlib
import operator
import os
import re
import shutil
import subprocess
import sys
import time
import traceback
import unittest
from concurrent.futures import CancelledError, wait
from pathlib import Path

import pytest
from artel import BrokenPool, Executor, SubtaskError
from harness import wait_until
from harness.processes import ARTEL, PATIENCE, ROOT, processes_marked


@pytest.fixture
def executor():
    with Executor(cores=2) as made:
        yield made


def on(pool, **keys):
    return Executor(pool.folder / "keys/user.pool", **keys)


def gated(stage):
    """A function that goes by value, since no node can import this file."""
    command = stage.gate().replace("$ARTEL_SUBTASK", "call")
    return lambda value=None: (subprocess.run(command, shell=True, check=True), value)[1]


def test_futures_stand_for_their_results_wherever_they_lie(executor):
    large = executor.submit(bytes, 300_000)
    small = executor.submit(lambda a, *, b: a + b, 1, b=2)
    nested = executor.submit(lambda d: (len(d["x"][0]), d["x"][1] + d["y"]), {"x": [large, small], "y": small})
    assert nested.result() == (300_000, 6)
    executor.shutdown()
    assert large.result() == bytes(300_000)
    with pytest.raises(RuntimeError, match="after shutdown"):
        executor.submit(print)


def test_an_exception_comes_with_its_traceback_and_passes_to_dependents(executor):
    class Odd(Exception):
        def __init__(self, one, two):
            super().__init__(one * two)

    def fail(error):
        time.sleep(0.05)
        raise error()

    failed = executor.submit(fail, lambda: KeyError("k" * 100_000))
    early = executor.submit(str, executor.submit(str, failed))
    assert type(early.exception()) is type(executor.submit(str, failed).exception()) is KeyError
    assert re.search(r"on agent-1:.*in fail", "".join(traceback.format_exception(failed.exception())), re.DOTALL)
    assert str(executor.submit(fail, lambda: Odd("a", 2)).exception()) == "Odd: aa"
    assert isinstance(executor.submit(str, (x for x in "")).exception(), TypeError)
    died = executor.submit(os._exit, 3)
    with pytest.raises(SubtaskError, match=r"call\[\d+\] failed on agent-1.* 3"):
        executor.submit(str, died).result()
    assert executor.submit(int, "7").result() == 7


def test_a_call_that_is_cancelled_never_runs_nor_do_its_dependents(stage):
    with Executor(cores=1) as executor:
        futures = [executor.submit(gated(stage), number) for number in range(5)]
        dependent = executor.submit(gated(stage), futures[3])
        assert [future.cancel() for future in futures[:4]] == [False, False, True, True]
        with pytest.raises(TimeoutError):
            futures[0].result(0.01)
        stage.open()
        assert futures[4].result() == 4
        with pytest.raises(CancelledError):
            dependent.result()
    assert len(stage.runs()) == 3


def test_grouped_calls_each_get_their_own_outcome(pool):
    def work(n):
        if n == 2500:
            os._exit(1)
        time.sleep(0.05 if n % 1000 == 700 else 0)
        return bytes(5000) if n % 100 == 1 else 1 // (n % 100) + n

    pool.start("ann")
    with on(pool, logs=False) as executor:
        futures = [executor.submit(work, n) for n in range(4000)]
        sums = [executor.submit(operator.add, futures[n], futures[n + 1]) for n in range(2, 4000, 100)]
        wait(futures)
        assert executor.submit(sum, futures[3002:3100]).result() == sum(range(3002, 3100))
    assert [future.result() for future in sums] == [2 * n + 1 for n in range(2, 4000, 100)]
    for n, future in enumerate(futures):
        if n % 100 == 0:
            assert type(future.exception()) is (SubtaskError if n == 2500 else ZeroDivisionError)
        else:
            assert future.result() == (bytes(5000) if n % 100 == 1 else n)
    assert pool.json("status", executor.task)["subtasks"]["total"] < 3000


def test_a_shared_argument_travels_once_and_a_value_only_when_it_is_asked_for(pool):
    numpy = pytest.importorskip("numpy")
    table = numpy.frombuffer(b"the table " * 100_000, dtype="uint8").copy()
    pool.start("ann", "bob")
    with on(pool) as executor:
        spoil = lambda job: (int(job["table"][job["n"]]), job["table"].fill(0))[0]  # noqa: E731
        assert bytes(executor.map(spoil, [{"n": n, "table": table} for n in range(10)])) == b"the table "
        assert len(pool.stored("board/store-v1", b"the table the")) == 1
        value = executor.submit(lambda: b"the val" + b"ue" * 100_000)
        assert executor.submit(len, value).result() == 200_007
        assert not pool.stored("board", b"the valueue")
        assert len(value.result()) == 200_007


def test_a_lost_value_is_made_again(pool):
    pool.start("ann")
    with on(pool) as executor:
        value = executor.submit(lambda: os.environ["ARTEL_AGENT"] * 100_000)
        wait([value])
        pool.kill("ann")
        pool.start_agent("bob")
        assert executor.submit(lambda text: text[:3], value).result() == value.result()[:3] == "bob"


def test_a_node_that_lacks_a_module_is_passed_over(pool, tmp_path):
    (tmp_path / "only_here.py").touch()
    pool.start("ann")
    load = lambda name: (__import__(name), os.environ["ARTEL_AGENT"])[1]  # noqa: E731
    pool.start_agent("bob", wrapper=["env", f"PYTHONPATH={tmp_path}"])
    pool.wait_for_agents("bob")
    with on(pool) as executor:
        assert set(executor.map(load, ["only_here"] * 6)) == {"bob"}
        with pytest.raises(ModuleNotFoundError, match="'nowhere', on any node"):
            executor.submit(load, "nowhere").result()


def test_another_python_is_named(pool, monkeypatch):
    monkeypatch.setattr("artel._calls.VERSION", "3.1")
    pool.start("ann")
    with on(pool) as executor, pytest.raises(SubtaskError, match="and the caller has 3.1; put python3.1 on its PATH"):
        executor.submit(int).result()


def test_commands_pass_files_to_each_other_and_to_calls(capfd):
    executor = Executor()
    Path("it's $x*").write_text("shipped\n")
    first = executor.command("mkdir d; cat it* there > d/x; echo said", ["it's $x*", {"there": "it's $x*"}], "d/")
    second = executor.command("wc -l < d/x > n", "d/x", "n", optional_outputs="none", memory="1G")
    assert executor.submit(lambda files: files["n"].read_text(), second).result() == "2\n"
    assert list(second.result()) == ["n"]
    assert (first.result()["d/"].save("out/d") / "x").read_text() == "shipped\n" * 2
    failed = executor.command("echo why >&2; exit 3", outputs="f", name="bad one")
    error = executor.command("true", failed).exception()
    assert (error.subtask, error.exit_code, error.stderr) == ("bad_one", 3, "why\n")
    for keys, said in [
        ({"coers": 1}, "did you mean 'cores'"),
        ({"outputs": "n"}, "already makes n"),
        ({"gpus": 9}, "fits"),
    ]:
        assert said in str(executor.command("true", **keys).exception())
    executor.shutdown()
    assert "said" in capfd.readouterr().err


def test_what_reads_from_a_refused_command_is_refused_alike(executor):
    read = lambda files: files["out"].read_text()  # noqa: E731
    misspelt = executor.command("echo A > out", outputs="out", coers=1)
    error = executor.submit(str, executor.submit(read, misspelt)).exception()
    assert str(error).startswith("unknown key 'coers'")
    executor.command("echo A > out", outputs="out")
    assert executor.command("cp out copy", "out", "copy").result()["copy"].read_text() == "A\n"
    again = executor.command("echo B > out", outputs="out")
    for reader in [executor.submit(read, again), executor.command("true", again), executor.command("true", "out")]:
        assert "already makes out" in str(reader.exception())


def test_a_module_that_is_reloaded_is_so_for_calls_too(executor, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text("def f(): return 1")
    edited = importlib.import_module("edited")
    assert executor.submit(edited.f).result() == 1
    (tmp_path / "edited.py").write_text("def f(): return 22")
    importlib.reload(edited)
    assert [executor.submit(edited.f).result() for _ in range(4)] == [22] * 4


def test_a_task_that_is_cancelled_breaks_its_executor(pool, stage):
    pool.start("ann")
    with on(pool) as executor:
        futures = [executor.submit(gated(stage)) for _ in range(5)]
        stage.wait_for("call")
        pool.artel("cancel", executor.task)
        assert {type(future.exception()) for future in futures} == {BrokenPool}
        with pytest.raises(BrokenPool, match="cancelled"):
            executor.submit(int)
    with pytest.raises(BrokenPool, match="absent.pool"):
        Executor("absent.pool")


def test_it_rides_out_a_restart_of_the_board(pool):
    pool.start("ann")
    with on(pool) as executor:
        total = executor.submit(int)
        for number in range(300):
            total = executor.submit(operator.add, total, number)
        executor.submit(int).result()
        pool.kill("board")
        pool.start_board()
        assert total.result() == sum(range(300))


@pytest.mark.parametrize("ending", ["os.kill(os.getpid(), 9)", "raise KeyboardInterrupt"])
@pytest.mark.parametrize("start", ["with artel.Executor() as e:", "if e := artel.Executor():"])
def test_a_program_that_dies_leaves_no_process(home, stage, start, ending):
    script = f"import artel, os, sys\n{start}\n e.command(sys.argv[1]); input(); {ending}"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python"), "TMPDIR": home}
    with subprocess.Popen(
        [sys.executable, "-c", script, stage.gate()], stdin=subprocess.PIPE, env=environment
    ) as program:
        stage.wait_for("command")
        program.communicate(b"\n", PATIENCE)
    wait_until(lambda: not processes_marked(home), "all are gone")
    assert not list(Path(home).glob("artel-*"))


def test_it_serves_asyncio_and_dask(executor):
    async def main():
        loop = asyncio.get_running_loop()
        return await asyncio.gather(*(loop.run_in_executor(executor, bytes, size) for size in (1, 100_000)))

    assert list(map(len, asyncio.run(main()))) == [1, 100_000]
    bag = pytest.importorskip("dask.bag")
    assert bag.from_sequence(range(100), npartitions=5).map(lambda x: x * x).sum().compute(scheduler=executor) == 328350


def test_a_grid_search_gives_the_local_scores_though_an_agent_is_killed(pool):
    joblib = pytest.importorskip("joblib")
    pytest.importorskip("sklearn")
    from sklearn import datasets, model_selection, svm

    def scores():
        search = model_selection.GridSearchCV(svm.SVC(), {"C": [0.1, 1, 10], "gamma": [1e-3, 1e-4]}, cv=3)
        return list(search.fit(*datasets.load_digits(return_X_y=True)).cv_results_["mean_test_score"])

    pool.start("ann", "bob")
    watch = f"until [ $({ARTEL} events last | grep -c finished) -ge 6 ]; do sleep 0.05; done; "
    watch += f"kill -9 {pool.daemons['ann'].pid}"
    environment = os.environ | {"ARTEL_POOL": str(pool.folder / "keys/user.pool")}
    with (
        on(pool) as executor,
        subprocess.Popen(watch, shell=True, env=environment),
        joblib.parallel_backend("artel", executor=executor),
    ):
        remote = scores()
    assert remote == scores()
    assert pool.events(executor.task, "lost", agent="ann")


def test_the_generic_cases_of_cpythons_own_tests_pass():
    suite = pytest.importorskip("test.test_concurrent_futures", reason="CPython's own tests are not installed")
    if not hasattr(suite, "ExecutorTest"):
        pytest.skip("these tests are laid out as in Python 3.11")
    # They build a pool of the standard library's by its name.
    inside = {"test_interpreter_shutdown", "test_submit_after_interpreter_shutdown", "test_hang_gh83386"}

    class Cases(
        suite.ExecutorMixin,
        suite.ExecutorTest,
        suite.WaitTests,
        suite.AsCompletedTests,
        suite.ExecutorShutdownTest,
        unittest.TestCase,
    ):
        executor_type = staticmethod(lambda max_workers: Executor(cores=max_workers))

    names = set(unittest.defaultTestLoader.getTestCaseNames(Cases)) - inside - {"test_max_workers_negative"}
    result = unittest.TextTestRunner().run(unittest.TestSuite(map(Cases, sorted(names))))
    assert result.wasSuccessful()
    assert result.testsRun > 20


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_outside_the_checkout_and_runs_the_readmes_example(monkeypatch, source):
    monkeypatch.setenv("ARTEL_PROGRAM", str(ARTEL))
    monkeypatch.delenv("ARTEL")
    if source == "wheel":
        subprocess.run([sys.executable, ROOT / "python/wheel_builder.py", "."], check=True)
    elif not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is no git checkout")
    what = next(Path().glob("*.whl")) if source == "wheel" else f"git+file://{ROOT}"
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", "env"], check=True)
    subprocess.run(["env/bin/pip", "--isolated", "install", "--quiet", "--no-index", what], check=True)
    example, shown = re.findall(
        r"```python\n(import artel.*?# (\d+)\n)```", (ROOT / "README.md").read_text(), re.DOTALL
    )[0]
    assert subprocess.check_output(["env/bin/python", "-c", example], text=True) == shown + "\n"
    assert subprocess.check_output(["env/bin/artel", "--version"]) == subprocess.check_output([ARTEL, "--version"])
