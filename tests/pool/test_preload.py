"""With `preload`, a script does what it would in an interpreter of its own."""

import sys
import textwrap
from pathlib import Path

import pytest
from harness import artel, contents, write_task

PYTHON = sys.executable


def run(script, words="step.py $i", preload=("json",), runs=2, expect=0, options=(), **keys):
    Path("step.py").write_text(textwrap.dedent(script))
    step = {"foreach": {"i": f"1..{runs}"}, "inputs": ["*.py"], "outputs": ["out/$i"], "run": f"{PYTHON} {words}"}
    task = write_task({"step": {**step, "preload": list(preload), **keys}})
    return artel("run", task, "--agents", 1, "--cores", 1, "--force", *options, expect=expect)


def test_a_module_is_imported_once_and_no_run_sees_anothers_changes():
    Path("model.py").write_text("import os\nimporter = os.getpid()\nchanges = []")
    script = "import model, os, sys; model.changes.append(1); print(model.importer, len(model.changes), os.getpid())"
    run(script, "step.py > out/$i", ["model"], runs=3)
    importers, changes, processes = map(set, zip(*map(str.split, contents().values()), strict=True))
    assert (len(importers), changes, len(processes - importers)) == (1, {"1"}, 3)


SELF_PORTRAIT = """
    import os, sys, tempfile
    here = lambda path: os.path.relpath(path) if path.startswith(os.getcwd()) else path
    print(__name__, here(__file__), list(map(here, sys.argv)), list(map(here, sys.path)), sys.flags, sys.stdin.read())
    print(sys.modules["__main__"].here is here, tempfile.gettempdir() == os.environ["TMPDIR"])
    print(os.listdir("/proc/self/fd"))
    unlike = {"PWD", "TMPDIR", "ARTEL_TASK", "_", "SHLVL"}
    print(sorted(item for item in os.environ.items() if item[0] not in unlike), os.environ["PWD"] == os.getcwd())
"""


@pytest.mark.parametrize(
    "words",
    [
        """step.py $i "$two" $two '$two' $none "$none" $((i * 2 - 1)) a\\ b""",
        "-O -W error ./step.py --n=${i}",
        "-I step.py",
        "-m step $i",
        """-c 'import runpy; runpy.run_path("step.py", run_name="__main__")' $i""",
        "step.py $unset",
    ],
)
def test_a_script_sees_what_it_would_without(words):
    def portrait(preload):
        env = {"two": "a  b", "none": "", "PYTHONPATH": "lib"}
        run(SELF_PORTRAIT, f"{words} > out/$i", preload, env=env)
        return contents()

    assert portrait(["json", "tempfile"]) == portrait([])


@pytest.mark.parametrize(
    "script",
    [
        "out = open(path, 'w'); out.write('whole')",
        "import json; json.out = open(path, 'w'); json.out.write('whole')",
        "import atexit; atexit.register(lambda: open(path, 'w').write('whole'))",
        "import threading, time; threading.Timer(0.1, lambda: open(path, 'w').write('whole')).start()",
        "class Last:\n def __del__(self, open=open):\n  open(path, 'w').write('whole')\nlast = Last()",
        "import ctypes, os; os.dup2(out := os.open(path, os.O_WRONLY | os.O_CREAT), 1); os.close(out)\n"
        "ctypes.CDLL(None).printf(b'whole'); sys.exit()",
        "import subprocess; subprocess.Popen(f'exec > {path}; sleep 0.2; printf whole', shell=True)",
    ],
    ids=["open file", "in a preloaded module", "atexit", "thread", "destructor", "C's buffer", "background"],
)
def test_what_is_left_for_the_end_is_written(script):
    run(f"import sys; path = 'out/' + sys.argv[1]\n{script}")
    assert contents() == {"out/1": "whole", "out/2": "whole"}


@pytest.mark.parametrize(
    ("module", "script", "hazard"),
    [
        ("table = open('model.py')", "print(model.table.read())", "keeps a file open"),
        ("import random; random.seed(1)", "print(model.random.random())", "random generator"),
        ("import numpy; numpy.random.seed(1)", "print(model.numpy.random.rand())", "random generator"),
        ("import numpy; own = numpy.random.default_rng(1)", "print(model.own.random())", "random generator"),
        ("import os; os.mkdir('work')", "print(model.os.listdir('work'))", "writes a file"),
        ("import tempfile; kept = tempfile.mkdtemp()", "import os; os.rmdir(model.kept)", "writes a file"),
        ("print('header')", "print('row')", "prints"),
        ("import os; i = os.getenv('i')", "print(model.i)", "reads a loop variable"),
        ("import sys; words = sys.argv[1:]", "print(model.words)", "reads the arguments"),
        ("import sys; i = int(sys.argv[1])", "print(model.i)", "fails"),
        ("import threading, time; threading.Thread(target=time.sleep, args=[9], daemon=True).start()", "", "a thread"),
        ("import os; here = os.path.dirname(__file__)", "print(model.os.listdir(model.here + '/out'))", None),
        ("class Rows:\n def __del__(self, print=print):\n  print('last')\nrows = Rows()", "", None),
        ("import logging, numpy, os, random; cores = os.getenv('ARTEL_CORES')", "print(model.cores)", None),
    ],
)
def test_what_a_module_does_as_it_is_imported_changes_no_result(module, script, hazard):
    Path("model.py").write_text(module)
    run(f"import model; {script}", "step.py $i > out/$i", [])
    expected = contents()
    said = run(f"import model; {script}", "step.py $i > out/$i", ["model"]).stderr
    assert contents() == expected
    assert f"{hazard};" in said if hazard else "is not used" not in said


def test_each_run_has_its_own_random_numbers():
    script = "import numpy, random; print(numpy.random.random(), random.random())"
    run(script, "step.py > out/$i", ["numpy.random", "random"], runs=3)
    assert len({number for text in contents().values() for number in text.split()}) == 6


@pytest.mark.parametrize(
    ("script", "keys", "cause"),
    [
        ("import sys; sys.exit(3)", {}, "exit status 3"),
        ("import sys; sys.exit('no luck')", {}, "no luck"),
        ("import os; os.abort()", {}, "killed by signal 6"),
        ("1 / 0", {}, "ZeroDivisionError"),
        ("import time; time.sleep(60)", {"timeout": "1s"}, "timed out"),
        ("import time; held = b'x' * 200_000_000; time.sleep(60)", {"memory": "100M"}, "went over its memory limit"),
        ("", {"preload": ["no_such_module"]}, "No module named 'no_such_module'"),
        ("", {"words": "absent.py"}, "can't open file"),
    ],
)
def test_a_failure_is_told_as_it_would_be_without(script, keys, cause):
    assert cause in run(script, runs=1, expect=1, **keys).stderr


def test_a_traceback_shows_only_the_script():
    assert "<string>" not in run("1 / 0", runs=1, expect=1).stderr
