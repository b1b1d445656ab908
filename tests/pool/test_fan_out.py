"""Loops over directories that subtasks make, and globs that many subtasks share."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, write_task


def scatter(make, work="true"):
    """Makes `chunks/`, copies each file in it, and lists the copies."""
    return {
        "split": {"outputs": "chunks/", "run": f"mkdir -p chunks; cd chunks; {make}"},
        "work": {
            "foreach": "chunks/$c",
            "inputs": "chunks/$c",
            "outputs": "done/$c",
            "run": f'{work}; [ "$(find chunks -type f -printf x)" = x ]; cp "chunks/$c" "done/$c"',
        },
        "merge": {"inputs": "done/*", "outputs": "all", "run": "mkdir -p done; find done -type f | sort > all"},
    }


def test_check_says_that_the_count_will_grow():
    task = write_task(scatter("true"))
    assert artel_json("check", task).items() >= {"subtasks": 2, "grows": True}.items()
    assert re.search(r"subtasks +2, which will grow.*work", artel("check", task).stdout)
    assert '"work[...]", style=dashed' in artel("check", task, "--dot").stdout


def test_each_subtask_reads_its_own_piece_whatever_its_name():
    names = ["a b", "-n", "*", "$HOME", "[x]", "it's", "мост", "x,y", "line\nbreak"]
    Path("names").write_text("\0".join(names))
    subtasks = scatter("""xargs -0 -n1 sh -c 'printf %s "$0" > "./$0"' < ../names""")
    subtasks["split"]["inputs"] = "names"
    status = artel_json("run", write_task(subtasks, results=["done/*"]), "--agents", 2)
    assert contents() == {f"done/{name}": name for name in names}
    assert status["subtasks"]["total"] == status["subtasks"]["done"] == len(names) + 2


def test_an_empty_directory_gives_no_subtasks():
    assert artel_json("run", write_task(scatter("true")))["subtasks"]["total"] == 2
    assert contents() == {"all": ""}


def test_a_folder_that_a_loop_left_empty_is_there_for_its_reader(pool):
    pool.start("ann")
    subtasks = scatter("true")
    subtasks["merge"].update(inputs="done/", run="ls done > all")
    task = pool.submit(subtasks)
    assert pool.finish(task) == {"all": ""}
    assert "its loop gave no subtasks" in pool.artel("explain", task, "work").stdout


@pytest.mark.parametrize("pattern", ["d/$a", "d/$a/$b"])
def test_a_loop_takes_links_and_empty_folders_from_a_made_directory_as_from_a_shipped_one(pattern):
    Path("far").write_text("3\n")
    make = "mkdir -p d/empty d/real/none; echo 1 > d/a; echo 2 > d/real/x; ln -s a d/b; ln -s real d/alias; "
    make += f"ln -s x d/real/y; ln -s nothing d/dangling; ln -s {Path('far').resolve()} d/far"
    output = f"o/{pattern}.txt"
    run = f"(find -L {pattern} | sort; find -L {pattern} -type f -exec cat {{}} +) > {output}"
    each = {"foreach": pattern, "inputs": pattern, "outputs": output, "run": run}
    artel("run", write_task({"make": {"outputs": "d/", "run": make}, "each": each}), "-o", "made")
    subprocess.run(["sh", "-c", f"{make}; rm d/dangling"], check=True)
    artel("run", write_task({"each": each}), "-o", "shipped")
    assert len(contents("made")) == 6
    assert contents("made") == contents("shipped")


def test_a_link_to_a_folder_that_holds_it_fails_the_maker_of_a_loop():
    task = write_task(scatter("mkdir a b; ln -s ../b a/next; ln -s ../a b/next"))
    assert "leads to a folder that holds it" in artel("run", task, expect=1).stderr


def nested(split="true", work="true"):
    def fill(folder, count):
        return f'mkdir -p "{folder}"; for i in $(seq {count}); do echo "$i" > "{folder}/$i"; done'

    return {
        "split": {"foreach": {"s": "1..2"}, "outputs": "chunks/$s/", "run": f"{split}; {fill('chunks/$s', '$s')}"},
        "cut": {
            "foreach": "chunks/$s/$c",
            "inputs": "chunks/$s/$c",
            "outputs": "parts/$s/$c/",
            "run": fill("parts/$s/$c", "$(($(cat chunks/$s/$c) + 1))"),
        },
        "work": {
            "foreach": "parts/$s/$c/$p",
            "inputs": "parts/$s/$c/$p",
            "outputs": "out/$s/$c-$p",
            "run": f"{work}; echo $c:$(cat parts/$s/$c/$p) > out/$s/$c-$p",
        },
        "merge": {"foreach": {"s": "1..2"}, "inputs": "out/$s/", "outputs": "$s", "run": "echo $(cat out/$s/*) > $s"},
    }


NESTED_RESULTS = {"1": "1:1 1:2\n", "2": "1:1 1:2 2:1 2:2 2:3\n"}


def test_a_directory_expands_without_waiting_for_the_others(pool, stage):
    pool.start("ann", "bob")
    subtasks = nested(work=stage.note)
    subtasks["split"]["foreach"] = {"s": [1]}
    subtasks["late"] = {**nested(split=stage.gate())["split"], "foreach": {"s": [2]}, "tags": "bob"}
    for name in ("split", "cut", "work", "merge"):
        subtasks[name]["tags"] = "ann"
    task = pool.submit(subtasks)
    pool.wait_for_event(task, "finished", subtask="merge[1]")
    stage.open()
    assert pool.finish(task) == NESTED_RESULTS
    assert list(stage.counts().values()) == [1] * 8


def test_a_failing_maker_holds_up_only_what_depends_on_it():
    artel("run", write_task(nested(split="[ $s = 2 ]")), "--agents", 2, expect=1)
    assert contents() == {"2": NESTED_RESULTS["2"]}


def test_contents_that_make_the_task_wrong_fail_it_by_name():
    subtasks = scatter("touch a")
    subtasks["merge"]["inputs"] = "done/b"
    ended = artel("run", write_task(subtasks), expect=1)
    assert "'done/b' is made by no subtask" in ended.stdout + ended.stderr


def test_the_loop_outlives_every_agent_that_began_it(pool, stage):
    pool.start("ann", "bob")
    task = pool.submit(nested(work=stage.gate()))
    stage.wait_for("work")
    pool.kill("ann", "bob")
    stage.open()
    pool.start_agent("cat")
    assert pool.finish(task) == NESTED_RESULTS


def test_a_shared_glob_reaches_every_reader_and_counts_as_its_edges():
    task = write_task(
        {
            "make": {"foreach": {"i": "1..20"}, "outputs": ["a/$i", "b/$i"], "run": "echo $i | tee a/$i > b/$i"},
            "read": {
                "foreach": {"j": "1..3"},
                "inputs": ["a/*", "b/*", "a/$j"],
                "after": "make",
                "outputs": "$j",
                "run": "cat a/* b/* | wc -l > $j",
            },
        }
    )
    assert artel_json("check", task).items() >= {"subtasks": 23, "edges": 60}.items()
    drawing = artel("check", task, "--dot").stdout
    assert (drawing.count("label="), drawing.count("->")) == (23, 60)
    assert artel_json("run", task, "--agents", 2)["subtasks"]["total"] == 23
    assert contents() == dict.fromkeys("123", "40\n")
