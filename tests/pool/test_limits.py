"""An agent offers only what it may use, and holds each subtask to what it asked for."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from harness import Process, is_alive, wait_until

MEGABYTE = 2**20
needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it takes two cores to offer fewer")


@pytest.fixture
def offer(pool):
    """Starts an agent that is told nothing of its size, and gives what it offers."""

    def start(*options, wrapper=()):
        pool.start()
        words = ["agent", "--dir", "ann", "--pool", pool.folder / "keys" / "agent.pool", *options]
        agent = Process(Path("ann"), words, wrapper)
        try:
            return {**wait_until(lambda: pool.json("nodes"), "it is present")[0], "log": agent.stderr}
        finally:
            agent.kill()

    return start


@pytest.fixture
def cpu_cgroup():
    """A real cgroup inside our own, with a quota of one core and a half."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, own = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        cgroup = Path(f"/sys/fs/cgroup/{controllers}{own}")
        if not os.access(cgroup / "cgroup.procs", os.W_OK):
            continue
        cgroup /= f"artel-test-{os.getpid()}"
        cgroup.mkdir()
        try:
            quota = cgroup / ("cpu.cfs_quota_us" if controllers else "cpu.max")
            if quota.exists():
                quota.write_text("150000")
                yield cgroup
                return
        finally:
            wait_until(lambda procs=cgroup / "cgroup.procs": not procs.read_text(), "the cgroup is empty")
            cgroup.rmdir()
    pytest.skip("this user cannot make a cgroup with a CPU quota")


def python(code):
    return shlex.join([sys.executable, "-c", code])


@needs_two_cores
def test_it_offers_the_cores_of_its_affinity(offer):
    assert offer(wrapper=["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))])["cores"] == 1


@needs_two_cores
def test_it_offers_the_whole_cores_of_a_real_quota(cpu_cgroup, offer):
    assert offer(wrapper=["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(cpu_cgroup / "cgroup.procs")])["cores"] == 1


def test_too_much_memory_or_too_many_gpus_are_capped_and_cores_are_not(offer):
    files = {
        "proc/self/cgroup": "0::/job/step",
        "proc/self/mountinfo": "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw",
        "sys/fs/cgroup/job/memory.max": str(300 * MEGABYTE),
        "sys/fs/cgroup/job/cpu.max": "100000 100000",
        "dev/nvidia3": "",
        "dev/nvidiactl": "",
    }
    for name, text in files.items():
        Path("root", name).parent.mkdir(parents=True, exist_ok=True)
        Path("root", name).write_text(text)
    wishes = ["--memory", "1G", "--gpus", 4, "--cores", 9]
    node = offer("--machine-root", "root", *wishes, wrapper=["env", "-u", "CUDA_VISIBLE_DEVICES"])
    assert (node["cores"], node["memory"], node["gpus"]) == (9, 300 * MEGABYTE, 1)
    assert "--memory 1.0 GiB is more" in node["log"]
    assert "--gpus 4 is more" in node["log"]


def test_each_subtask_has_gpus_of_its_own(pool, stage):
    pool.start()
    pool.start_agent("ann", cores=4, wrapper=["env", "CUDA_VISIBLE_DEVICES=5,GPU-8f,2"])
    subtasks = {
        name: {"gpus": gpus, "outputs": [name], "run": f"{stage.gate()}; printenv CUDA_VISIBLE_DEVICES > {name}"}
        for name, gpus in {"none": 0, "one": 1, "two": 2, "all": 3}.items()
    }
    subtasks["all"]["after"] = ["one", "two"]
    task = pool.submit(subtasks, env={"CUDA_VISIBLE_DEVICES": "0"})
    stage.wait_for("", runs=3)
    stage.open()
    seen = {name: text.strip() for name, text in pool.finish(task).items()}
    assert (seen["none"], seen["all"]) == ("", "5,GPU-8f,2")
    assert sorted([seen["one"], *seen["two"].split(",")]) == ["2", "5", "GPU-8f"]


def test_memory_is_limited_across_the_whole_tree(pool, stage):
    pool.start("ann")
    hog = python("import signal; held = b'x' * (40 << 20); signal.pause()")
    run = f"{stage.note}; (setsid {hog} &); {hog} & {hog}"  # No two of them pass the limit, and one is an orphan.
    task = pool.submit({"greedy": {"memory": "110M", "run": run}})
    pool.finish(task, expect=1)
    assert "went over its memory limit of 110" in pool.wait_for_event(task, "failed", subtask="greedy")["reason"]
    assert not is_alive(stage.runs()[0].pid)


@pytest.mark.parametrize(
    "code",
    [
        "space = mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE)",
        "held = b'x' * (60 << 20); os.fork(); os.fork()",
        "file = open('big', 'w+b'); file.truncate(200 << 20); "
        "pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ); pages[::4096]",
    ],
    ids=["reserved", "shared-by-forks", "mapped-file"],
)
def test_memory_that_is_not_held_does_not_count(pool, code):
    pool.start("ann")
    run = python(f"import mmap, os, time; {code}; time.sleep(1)")  # Long enough to be looked at several times.
    task = pool.submit({"modest": {"memory": "110M", "outputs": ["x"], "run": f"{run}; echo fine > x"}})
    assert pool.finish(task) == {"x": "fine\n"}
