"""Large inputs are copied, read and sent no more often than they must be."""

import contextlib
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
import vandal
from harness import artel, contents, wait_until, write_task
from harness.processes import ARTEL

MEBIBYTE = 2**20


def make_inputs():
    Path("db/sub").mkdir(parents=True)
    for name in ("ref", "db/a", "db/sub/b"):
        Path(name).write_bytes(os.urandom(MEBIBYTE))
    shutil.copy(vandal.__file__, "vandal.py")


def readers(acts):
    Path("acts.csv").write_text("n,act,victim\n" + "".join(f"{n},{act},{path}\n" for n, (act, path) in enumerate(acts)))
    run = "python3 vandal.py $act $victim > seen/$n"
    return {"read": {"foreach": "acts.csv", "inputs": ["vandal.py", "ref", "db/"], "outputs": "seen/$n", "run": run}}


@pytest.fixture(params=["disk", "tmpfs"])
def agent_folder(request, pool):
    """A write through a mapping leaves no trace in the times of a file on tmpfs."""
    if request.param == "disk":
        yield
        return
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        (pool.folder / "ann").symlink_to(folder)
        yield
        pool.close()


def test_readers_on_one_core_get_the_same_copy(pool, agent_folder):
    make_inputs()
    pool.start("ann")
    seen = pool.finish(pool.submit(readers([("nothing", "ref"), ("add", "ref")] * 3)))
    assert len(seen) == 6
    assert len(set(seen.values())) == 1


def test_no_reader_sees_what_random_vandals_did(pool, agent_folder):
    make_inputs()
    acts = [(act, victim) for act in [*vandal.ACTS, "nothing", "nothing"] for victim in ("ref", "db/a", "db/sub/b")]
    random.Random(1).shuffle(acts)
    pool.start()
    pool.start_agent("ann", cores=2)
    seen = [line.split() for line in pool.finish(pool.submit(readers(acts))).values()]
    assert [content for content, *_ in seen] == [vandal.seen()] * len(acts)
    assert 1 < len({ref for _, ref, _ in seen}) < len(acts)


def test_a_worker_that_keeps_an_input_open_cannot_reach_a_later_run(pool):
    Path("ref").write_bytes(bytes(MEBIBYTE))
    Path("worker.py").write_text(
        "import json, os, socket\n"
        "line = socket.socket(fileno=int(os.environ['ARTEL_WORKER_FD'])).makefile('rw')\n"
        "held = []\n"
        "for request in map(json.loads, line):\n"
        "    os.chdir(request['folder'])\n"
        "    for file in held: os.pwrite(file, b'x', 0)\n"
        "    open('out' + request['env']['i'], 'w').write(str(open('ref', 'rb').read(1)))\n"
        "    held.append(os.open('ref', os.O_RDWR))\n"
        "    print('{\"exit_code\": 0}', file=line, flush=True)\n"
    )
    pool.start("ann")
    rule = {"foreach": {"i": "1..3"}, "inputs": ["worker.py", "ref"], "outputs": "out$i", "worker": "python3 worker.py"}
    assert set(pool.finish(pool.submit({"read": rule})).values()) == {"b'\\x00'"}


def test_idle_copies_go_when_the_agent_has_no_task(pool):
    make_inputs()
    pool.start("ann")
    pool.finish(pool.submit(readers([("nothing", "ref")] * 2)))
    wait_until(lambda: not list((pool.folder / "ann/scratch").glob("*-copies/*")), "the copies are gone")


def bytes_read_by(*words):
    """The kernel adds a child's count to its parent's."""
    script = '"$@" >/dev/null && grep rchar /proc/$$/io'
    done = subprocess.run(["sh", "-c", script, "sh", ARTEL, *map(str, words)], capture_output=True, check=True)
    return int(done.stdout.split()[1])


def make_folder(files=8):
    Path("data").mkdir()
    for number in range(files):
        Path(f"data/{number}").write_bytes(os.urandom(2 * MEBIBYTE))


def wait_until_settled(path):
    """A file that changed a moment ago is read again, since it could change once more with no trace."""
    probe = Path("probe")
    wait_until(lambda: probe.touch() or probe.stat().st_ctime > Path(path).stat().st_ctime + 0.05, "time has passed")


def test_a_second_run_reads_no_unchanged_input_but_sees_a_hidden_edit():
    make_folder()
    Path("big").write_bytes(bytes(16 * MEBIBYTE))
    wait_until_settled("big")
    task = write_task({"sum": {"inputs": ["data/", "big"], "outputs": "sum", "run": "cat big data/* | md5sum > sum"}})
    assert bytes_read_by("run", task) > 64 * MEBIBYTE
    sums = {contents()["sum"]}
    assert bytes_read_by("run", task) < 4 * MEBIBYTE
    for path in ("big", "data/3"):
        vandal.overwrite_and_hide(Path(path))
        artel("run", task)
        sums.add(contents()["sum"])
    assert len(sums) == 3


def test_two_more_bytes_in_a_folder_send_little_more(pool):
    make_folder()
    pool.start("ann", proxied=True)
    count = {"count": {"inputs": "data/", "outputs": "size", "run": "cat data/* | wc -c > size"}}
    assert pool.finish(pool.submit(count)) == {"size": f"{16 * MEBIBYTE}\n"}
    before = pool.network.sent.total()
    assert before > 32 * MEBIBYTE
    Path("data/4a").write_text("ab")
    assert pool.finish(pool.submit(count)) == {"size": f"{16 * MEBIBYTE + 2}\n"}
    assert pool.network.sent.total() - before < MEBIBYTE


def test_a_large_directory_passes_from_subtask_to_subtask_and_to_the_user(pool):
    pool.start("ann", "bob")
    make = "mkdir -p d/sub; seq 300000 > d/a; seq 200000 > d/sub/b; chmod +x d/a; ln -s sub/b d/link"
    task = pool.submit(
        {
            "make": {"tags": ["ann"], "outputs": "d/", "run": make},
            "read": {"tags": ["bob"], "inputs": "d/", "outputs": "n", "run": "test -x d/a; cat d/a d/link | wc -l > n"},
        },
        results=["d/", "n"],
    )
    results = pool.finish(task)
    assert results["n"] == "500000\n"
    assert results["d/link"] == "".join(f"{number}\n" for number in range(1, 200001))


def start_a_stalled_upload(pool, size=12 * MEBIBYTE):
    make_folder()
    pool.start(proxied=True)
    pool.network.stall_after(("user", "board"), size)
    submit = pool.background("submit", write_task({"read": {"inputs": "data/", "run": "true"}}))
    wait_until(lambda: pool.network.sent["user", "board"] >= size, "so much is sent")
    return submit


def test_a_file_that_is_edited_in_a_folder_during_submit_is_noticed(pool):
    submit = start_a_stalled_upload(pool)
    vandal.overwrite(Path("data/0"))
    pool.network.heal()
    assert submit.wait() == 2
    assert "data/0: it changed while it was being sent" in submit.stderr
    assert pool.json("list") == []


def wait_until_written(folder, size):
    """Progress counts what has been received, and a cut drops what is not yet written."""

    def written():
        with contextlib.suppress(FileNotFoundError):  # A file has just been moved into place.
            files = [path.stat() for path in folder.rglob("*") if path.is_file()]
            return sum({file.st_ino: file.st_size for file in files}.values()) >= size

    wait_until(written, "so much is on disk")


def test_an_upload_shows_its_progress_and_goes_on_after_both_sides_were_killed(pool):
    submit = start_a_stalled_upload(pool, 4 * MEBIBYTE)
    wait_until(lambda: "MiB of 16.0 MiB" in submit.stderr, "it tells how far")
    pool.network.stall_after(("user", "board"), 8 * MEBIBYTE)
    pool.network.heal()
    wait_until(lambda: re.search(r"sending 1[12].\d MiB of 16.0 MiB, .*/s, .*s left", submit.stderr), "and how fast")
    wait_until_written(pool.folder / "board/store-v1", 11 * MEBIBYTE)
    submit.kill()
    pool.kill("board")
    pool.network.heal()
    pool.start_board()
    before = pool.network.sent["user", "board"]
    pool.artel("submit", "task.yaml")
    assert pool.network.sent["user", "board"] - before < 6 * MEBIBYTE


def test_a_download_goes_on_where_it_was_interrupted(pool):
    pool.start("ann", proxied=True)
    task = pool.submit({"make": {"outputs": "big", "run": "head -c 16M /dev/urandom > big"}})
    pool.artel("wait", task)
    pool.network.stall_after(("board", "user"), 12 * MEBIBYTE)
    get = pool.background("get", task)
    wait_until(lambda: "fetching 11" in get.stderr or "fetching 12" in get.stderr, "it tells how far")
    wait_until_written(Path("results"), 11 * MEBIBYTE)
    os.kill(get.pid, signal.SIGINT)
    get.wait()
    pool.network.heal()
    before = pool.network.sent["board", "user"]
    pool.artel("get", task)
    assert pool.network.sent["board", "user"] - before < 6 * MEBIBYTE
    assert pool.stored("board", Path("results/big").read_bytes())
    assert sorted(os.listdir("results")) == [".artel-delivered", "big"]
