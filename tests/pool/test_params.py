"""A param reaches the commands that name it, and only those run again when it changes."""

import json
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, write_task

SUBTASKS = {
    "each": {"foreach": {"s": "$samples"}, "outputs": ["each/$s"], "run": 'echo "$s $level" > "each/$s"'},
    "count": {"foreach": {"i": "1..$last"}, "outputs": ["count/$i"], "run": "printenv last > count/$i || true"},
}


def ran(*options):
    subtasks = artel_json("run", "task.yaml", *options)["subtasks"]
    return subtasks["total"] - subtasks["reused"]


def test_a_change_runs_only_what_names_the_param():
    write_task(SUBTASKS, params={"samples": ["ash", "elm"], "level": 1, "last": 2})
    assert ran() == 4
    assert contents() == {"each/ash": "ash 1\n", "each/elm": "elm 1\n", "count/1": "", "count/2": ""}
    assert ran("--set", "last=3") == 1
    assert ran("--set", "samples=ash,elm,oak") == 1
    assert ran("--set", "level=2") == 2
    assert ran("--set", "samples=1..3") == 3
    Path("none.yaml").write_text("# level: 2\n")
    assert ran("--params", "none.yaml") == 0


@pytest.mark.parametrize(
    "saved",
    [
        b"samples: [ash, 'elm, old']\nlevel: 2\n",
        b"\xef\xbb\xbfsamples:\r\n  - ash\r\n  - elm, old\r\n\r\nlevel: 2\r\n",
        json.dumps({"samples": ["ash", "elm, old"], "level": 2}, indent="\t").encode(),
    ],
)
def test_a_file_overrides_the_task_and_set_overrides_the_file(saved):
    write_task({"each": SUBTASKS["each"]}, params={"samples": ["oak"], "level": 1})
    Path("site").write_bytes(saved)
    artel("run", "task.yaml", "--set", "level=3", "--params", "site")
    assert contents() == {"each/ash": "ash 3\n", "each/elm, old": "elm, old 3\n"}


def test_agents_that_grow_a_task_have_the_list_from_the_file():
    split = {"outputs": ["parts/"], "run": "mkdir parts; touch parts/a"}
    use = {"foreach": ["parts/$p", {"s": "$samples"}], "outputs": ["$p-$s"], "run": 'echo $samples > "$p-$s"'}
    write_task({"split": split, "use": use}, params={"samples": ["oak"]})
    Path("site.json").write_text('{"samples": ["ash", "elm"]}')
    artel("run", "task.yaml", "--params", "site.json")
    assert contents() == {"a-ash": "ash elm\n", "a-elm": "ash elm\n"}


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("[1, 2]", "site:1: this gives no names"),
        ("levle: 1", "did you mean 'level'"),
        ("params: {level: 1}", "site:1: 'params' holds a map"),
        ("level:", "site:1: 'level' has no value"),
        ("level: [1, 2]", "has one value here"),
    ],
)
def test_a_wrong_file_is_refused(saved, cause):
    write_task({"one": {"run": "true"}}, params={"level": 1})
    Path("site").write_text(saved)
    assert cause in artel("check", "task.yaml", "--params", "site", expect=2).stderr
