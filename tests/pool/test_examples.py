"""The examples give the answers of a plain computation."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import EXAMPLES, artel, artel_json, wait_until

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


def test_the_turbine_gives_the_numbers_of_one_process_though_agents_are_killed(pool):
    task = EXAMPLES / "turbine" / "task.yaml"
    pool.start("ann", "bob", "cid")
    run = pool.background("run", task, "--set", "steps=300")
    wait_until(lambda: pool.json("list"), "it is posted")
    for victim in ("ann", "bob"):
        pool.wait_for_event("last", "finished", agent=victim)
        pool.kill(victim)
    assert run.wait() == 0, run.stderr
    whole = subprocess.check_output(["python3", task.with_name("turbine.py"), "whole", "300"], text=True)
    assert Path("results/turbine.csv").read_text() == whole
    assert Path("results/turbine.svg").read_text().count("<polyline") == 5
    speeds = [float(row.split(",")[4]) for row in whole.splitlines()[1:]]
    assert speeds[100] == 1
    assert 1.02 < speeds[300] < 1.05, "it speeds up with less load"


def test_poisson_converges_to_the_numbers_of_one_process_though_agents_are_killed(pool, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")  # Its Python has numpy.
    task = EXAMPLES / "poisson" / "task.yaml"
    pool.start("ann", "bob", "cid")
    run = pool.background("run", task, "--set", "size=24", "--set", "strips=3")
    wait_until(lambda: pool.json("list"), "it is posted")
    for victim in ("ann", "bob"):
        pool.wait_for_event("last", "finished", agent=victim)
        pool.kill(victim)
    assert run.wait() == 0, run.stderr
    whole = subprocess.check_output(["python3", task.with_name("poisson.py"), "whole", "24", "3", "1e-6"], text=True)
    assert Path("results/solution.csv").read_text() == whole
    grid = [[float(cell) for cell in row.split(",")] for row in whole.splitlines()]
    around_heater = grid[6][7] + grid[8][7] + grid[7][6] + grid[7][8]
    assert (4 * grid[7][7] - around_heater) * 25**2 == pytest.approx(100, rel=1e-5)


def test_the_workers_in_python_and_c_find_the_longest_collatz_sequence():
    artel("run", EXAMPLES / "workers" / "task.yaml", "--agents", 2, "--set", "last=99")
    assert Path("results/longest.txt").read_text() == "c/97:118\n"


def test_wordcount_counts_any_folder():
    shutil.copy(EXAMPLES / "wordcount" / "task.yaml", ".")
    Path("books/more").mkdir(parents=True)
    texts = {"it's one.txt": "The crew, the CREW!", "-two": "a crew\nof the few\n", "more/three": "few"}
    for name, text in texts.items():
        Path("books", name).write_text(text)
    artel("run", "task.yaml", "--set", "folder=books", "--agents", 2)
    counted = {word: int(count) for count, word in map(str.split, Path("results/words.txt").read_text().splitlines())}
    assert counted == Counter(re.findall(r"\w+", " ".join(texts.values()).lower()))


def test_video_has_every_frame_and_is_the_same_each_time():
    task = [EXAMPLES / "video" / "task.yaml", "--set", "seconds=3"]
    assert artel_json("run", *task, "--agents", 3)["subtasks"]["done"] == 4 + 3
    count = "ffprobe -v error -count_frames -show_entries stream=codec_name,nb_read_frames -of csv results/video.mp4"
    assert subprocess.check_output(count.split(), text=True).strip() == "stream,h264,30"
    assert artel_json("run", *task)["subtasks"]["reused"] == 4 + 3
    artel("run", *task, "--force", "-o", "again")
    assert Path("again/video.mp4").read_bytes() == Path("results/video.mp4").read_bytes()


def test_align_finds_each_mutation_and_redoes_only_what_changed():
    shutil.copytree(EXAMPLES / "align", ".", dirs_exist_ok=True)
    sheet = Path("units.csv")
    Path("environment/conda-meta").mkdir(parents=True)  # An empty one, so this machine's matplotlib draws.
    os.symlink("/usr/bin", "environment/bin")

    def run(*options):
        plotting = f"plotting={Path.cwd()}/environment"
        subtasks = artel_json("run", "task.yaml", "--agents", 3, "--set", plotting, *options)["subtasks"]
        planted = {(row[0], row[3]) for row in (line.split(",") for line in sheet.read_text().splitlines()[2:])}
        found = Path("results/variants.tsv").read_text().splitlines()[1:]
        assert [tuple(line.split()[:2]) for line in found] == sorted(planted)
        return subtasks["total"] - subtasks["reused"]

    assert run() == 4 + 2 * 5 + 2 * 3
    plot = Path("results/depth.svg").read_text()
    assert run() == 0
    assert run("--set", "bins=7") == 1
    assert len(Path("results/depth.svg").read_text()) < len(plot) * 0.8
    sheet.write_text(sheet.read_text().replace("9400", "777"))
    assert run() == 4 + 2
