"""Symbolic links in directories lead to the same things wherever those go."""

import os
from pathlib import Path

import pytest
from harness import artel, contents, write_task


def look(run):
    return write_task({"look": {"inputs": "data/", "outputs": "out", "run": f"({run}) > out"}})


@pytest.mark.parametrize("relative", [False, True])
def test_a_shipped_folder_brings_what_its_links_lead_to(tmp_path, relative):
    far = tmp_path / "far"
    (far / "folder").mkdir(parents=True)
    Path("data").mkdir()
    for name, target in {"file": far / "file", "folder": far / "folder", "again": far / "folder"}.items():
        Path("data", name).symlink_to(os.path.relpath(target, "data") if relative else target)
    (far / "folder/up").symlink_to("../file")
    (far / "folder/back").symlink_to(Path.cwd() / "data")
    Path("data/near").symlink_to("file")
    Path("data/absolute").symlink_to(Path.cwd() / "data/near")
    task = look("cd data; cat file near absolute folder/up again/back/file; readlink near; find -lname '/*'")
    for text in ("old\n", "new\n"):
        (far / "file").write_text(text)
        artel("run", task)
        assert contents() == {"out": 5 * text + "file\n"}


@pytest.mark.parametrize(("target", "problem"), [("../gone", "which is not there"), ("..", "a folder that holds it")])
def test_a_link_that_cannot_be_shipped_is_refused(target, problem):
    Path("data").mkdir()
    Path("data/link").symlink_to(target)
    assert problem in artel("run", look("true"), expect=2).stderr


def test_a_result_holds_no_link_into_the_folders_of_its_run():
    Path("in").write_text("input\n")
    links = '"$PWD/in" ../sibling "$TMPDIR/temporary" /bin/sh'
    run = f'mkdir d; echo a > sibling; echo b > "$TMPDIR/temporary"; ln -s {links} d; touch d/own; ln -s $PWD/d/own d/l'
    artel("run", write_task({"a": {"inputs": "in", "outputs": "d/", "run": run}}))
    made = Path("results/d")
    assert {path.name: str(path.readlink()) for path in made.iterdir() if path.is_symlink()} == {
        "sh": "/bin/sh",
        "l": "own",
    }
    assert [(made / name).read_text() for name in ("in", "sibling", "temporary")] == ["input\n", "a\n", "b\n"]
    broken = write_task({"a": {"outputs": "d/", "run": 'mkdir d; ln -s "$PWD/gone" d'}})
    assert "which is not there" in artel("run", broken, expect=1).stderr
