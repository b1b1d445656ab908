"""What a command does to its own files, or fails to do, harms no other subtask."""

import socket
import sys
from pathlib import Path

from harness import is_alive


def test_a_command_may_do_anything_to_its_inputs(pool, stage):
    pool.start()
    pool.start_agent("ann", cores=2)
    Path("shipped").write_text("shipped\n")
    inputs = ["shipped", "made", "tree/"]
    abuse = "for f in shipped made tree/a; do chmod 777 $f; echo bad 1<> $f; ln $f $f.too; : > $f.too; rm $f; done"
    task = pool.submit(
        {
            "make": {
                "outputs": ["made", "tree/"],
                "run": f"{stage.note}; mkdir -p tree; echo made | tee made > tree/a",
            },
            "beside": {"inputs": inputs, "outputs": ["one"], "run": f"{stage.gate()}; cat shipped made tree/a > one"},
            "vandal": {"inputs": inputs, "run": abuse},
            "later": {
                "inputs": inputs,
                "after": ["vandal"],
                "outputs": ["two"],
                "run": "cat shipped made tree/a > two",
            },
        }
    )
    pool.wait_for_event(task, "finished", subtask="later")
    stage.open()
    assert pool.finish(task) == dict.fromkeys(["one", "two"], "shipped\nmade\nmade\n")
    assert stage.counts()["make"] == 1
    assert pool.events(task, "stopped") == []  # So no copy was found damaged, and replaced.


def test_an_output_cannot_be_changed_once_it_is_stored(pool, stage):
    pool.start("ann")
    outputs = ["inherited", "linked", "pointing", "passed"]
    hand_out = (
        "import socket; s = socket.socket(socket.AF_UNIX); s.connect('\\0$NAME'); socket.send_fds(s, [b'x'], [1])"
    )
    make = (
        f"for f in {' '.join(outputs)}; do echo $f > $f; done; ln linked {stage.path('link')}; "
        f"mv pointing {stage.path('target')}; ln -s {stage.path('target')} pointing; "
        f'"$PYTHON" -c "{hand_out}" >> passed; '
        f"setsid sleep 600 >> inherited & echo $! > {stage.path('daemon')}"
    )
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(f"\0{Path.cwd().parent.name}{pool.daemons['ann'].pid}")
        server.listen()
        task = pool.submit(
            {
                "make": {"outputs": outputs, "run": f"{stage.note}; {make}"},
                "pause": {"after": ["make"], "run": stage.gate()},
                "read": {
                    "after": ["pause"],
                    "inputs": outputs,
                    "outputs": ["all"],
                    "run": f"cat {' '.join(outputs)} > all",
                },
            },
            env={"NAME": server.getsockname()[1:].decode(), "PYTHON": sys.executable},
        )
        stage.wait_for("pause")
        with server.accept()[0] as connection:
            descriptor = socket.recv_fds(connection, 1, 1)[1][0]
    assert not is_alive(int((stage.folder / "daemon").read_text()))
    for place in (descriptor, stage.folder / "link", stage.folder / "target"):
        with open(place, "a") as stream:
            stream.write("changed\n")
    stage.open()
    assert pool.finish(task) == {"all": "".join(f"{name}\n" for name in outputs)}
    assert stage.counts()["make"] == 1


def test_a_subtask_gathers_20000_files_with_few_descriptors(pool):
    few = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh"]
    pool.init()
    pool.start_board(few)
    for name in ("ann", "bob", "cat"):
        pool.start_agent(name, wrapper=few)

    def maker(agent, first):
        numbers = range(first, first + 10_000)
        run = f"for i in $(seq {numbers[0]} {numbers[-1]}); do echo $i > part/$i; done"
        return {"tags": [agent], "outputs": [f"part/{number}" for number in numbers], "run": run}

    gather = {"tags": ["cat"], "inputs": ["part/*"], "outputs": ["all"], "run": "(ulimit -Hn; cat part/*) > all"}
    task = pool.submit({"low": maker("ann", 0), "high": maker("bob", 10_000), "gather": gather})
    limit, *numbers = map(int, pool.finish(task)["all"].split())
    assert (limit, sorted(numbers)) == (256, list(range(20_000)))


def test_a_timeout_ends_all_of_a_run_and_spends_a_retry(pool, stage):
    pool.start("ann")
    run = f"{stage.note}; trap '' TERM; setsid sleep 600 & echo $! >> {stage.path('sleepers')}; wait"
    task = pool.submit({"slow": {"timeout": "1s", "retries": 1, "run": run}})
    assert "slow failed on ann: timed out after 1" in pool.artel("wait", task, expect=1).stderr
    assert stage.counts() == {"slow": 2}
    assert [is_alive(int(pid)) for pid in (stage.folder / "sleepers").read_text().split()] == [False, False]
