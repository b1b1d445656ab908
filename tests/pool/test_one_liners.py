"""A command typed after `--`, in place of a task file."""

from pathlib import Path

import pytest
from harness import artel, contents


def write_script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)


def test_arguments_stay_text_but_for_the_loops_variables():
    write_script("show", 'out=$1; shift; printf "%s\\n" "$@" > "$out"')
    literal = ["", "a b", "it's", "$HOME", "$(id)", "$ix", "*", ";", "--json", "--", "[a,b]", "\\"]
    loops = ["--each", "i=1..2", "--each", "x=`id`,* *"]
    artel("run", *loops, "--writes", "out/$i$x", "--", "./show", "out/$i$x", "<${i}0$x>", *literal)
    assert contents() == {
        f"out/{i}{x}": "\n".join([f"<{i}0{x}>", *literal, ""]) for i in (1, 2) for x in ("`id`", "* *")
    }


def test_a_loop_over_files_or_a_sheet_ships_what_it_reads(pool):
    pool.start("ann")
    Path("in").mkdir()
    Path("in/a b.txt").write_text("text")
    Path("copies.csv").write_bytes(b"\xef\xbb\xbfCopy Name;Note\r\none;\r\ntwo;x\r\n")
    options = ["--each", "in/$f.txt", "--each", "copies.csv", "--reads", "in/$f.txt", "--writes", "$copy_name"]
    user = ["--pool", pool.folder / "keys" / "user.pool"]
    task = artel("submit", *user, *options, "--", "cp", "in/$f.txt", "$copy_name").stdout.strip()
    assert pool.finish(task) == {"one": "text", "two": "text"}


def test_a_command_needs_no_loop():
    assert "1 of 1 subtask done" in artel("run", "--", "true").stderr
    artel("run", "--", "false", expect=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--each i=1..3 echo hello", "a command after `--`"),
        ("task.yaml -- true", "give one task file"),
        ("--", "a command after `--`"),
        ("--each i=3..1 -- true", "runs backwards"),
        ("--each i= -- true", "has an empty value"),
        ("--each i=1..2 --writes same -- true", "put every loop variable in the path"),
        ("--reads absent -- true", "'absent'"),
        ("--set n=1 -- true", "--set is for a task file"),
    ],
)
def test_a_slip_is_explained_before_anything_starts(words, message):
    assert message in artel("run", *words.split(), expect=2).stderr
    assert not list(Path().iterdir())
