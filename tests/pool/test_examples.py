"""The examples give the answers of a plain computation."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from harness import EXAMPLES, artel

SMALL_PLATE = {"steps": "12", "sweeps": "4", "width": "64", "height": "40"}


def test_heat_equals_one_process_with_each_subtask_run_once():
    settings = [word for name, value in SMALL_PLATE.items() for word in ("--set", f"{name}={value}")]
    artel("run", EXAMPLES / "heat" / "task.yaml", "--agents", 4, *settings)
    subprocess.run(["cc", "-ffp-contract=off", "-o", "solver", EXAMPLES / "heat" / "solver.c", "-lm"], check=True)
    subprocess.run(["./solver", "whole", "expected.txt"], env=os.environ | SMALL_PLATE, check=True)
    assert Path("results/heat.txt").read_bytes() == Path("expected.txt").read_bytes()
    assert Path("results/heat.png").read_bytes().startswith(b"\x89PNG")

    events = map(json.loads, artel("events", "last", "--json").stdout.splitlines())
    finished = Counter(event["subtask"] for event in events if event["event"] == "finished")
    assert list(finished.values()) == [1] * (1 + 8 + 12 * 8 + 1)


def test_wordcount_counts_any_folder():
    shutil.copy(EXAMPLES / "wordcount" / "task.yaml", ".")
    Path("books/more").mkdir(parents=True)
    texts = {"it's one.txt": "The crew, the CREW!", "-two": "a crew\nof the few\n", "more/three": "few"}
    for name, text in texts.items():
        Path("books", name).write_text(text)
    artel("run", "task.yaml", "--set", "folder=books", "--agents", 2)
    counted = {word: int(count) for count, word in map(str.split, Path("results/words.txt").read_text().splitlines())}
    assert counted == Counter(re.findall(r"\w+", " ".join(texts.values()).lower()))
