"""The JSON Schema and the reader agree on what a task file is."""

import json
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml
from harness import EXAMPLES, artel
from harness.processes import ARTEL, ROOT

SCHEMA = json.loads((ROOT / "docs" / "task.schema.json").read_text())
SUBTASK = SCHEMA["definitions"]["subtask"]
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)


def task_with(keys, subtask_keys):
    subtasks = {"one": {"run": "true", **subtask_keys}, "other": {"run": "true", "outputs": "made"}}
    return {"vars": {"n": 2}, "subtasks": subtasks, **keys}


def check(task):
    Path("task.json").write_text(json.dumps(task))
    return subprocess.run([ARTEL, "check", "task.json"], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*/task.yaml")), ids=lambda path: path.parent.name)
def test_the_examples_fit(example):
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    VALIDATOR.validate(yaml.safe_load(example.read_text()))
    artel("check", example)


@pytest.mark.parametrize(
    ("schema", "place"),
    [
        (SCHEMA, lambda key: task_with({key: 1}, {})),
        (SUBTASK, lambda key: task_with({}, {key: 1})),
        (SUBTASK["properties"]["prefer"], lambda key: task_with({}, {"prefer": {key: 1}})),
    ],
    ids=["task", "subtask", "prefer"],
)
def test_the_schema_has_the_keys_that_the_reader_accepts(schema, place):
    known = check(place("no such key")).stderr.split("use one of: ")[1].strip().split(", ")
    assert set(schema["properties"]) == set(known)


TASK_VALUES = {
    "name": (["a", 7, None], [["a"]]),
    "env": ([{"A": 1}, None], [{"a-b": 1}, {"A": [1]}, "A=1"]),
    "params": ([{"a": 1, "b": ["x", 2]}, None], [{"a-b": 1}, {"a": [[1]]}, {"a": {"b": 1}}]),
    "shell": (["sh -e", ["sh", "-e"]], [{"sh": 1}]),
    "results": (["made", ["made"], []], [[["made"]]]),
    "deadline": (["1h30m", 90, "${n}m"], ["soon", -1]),
    "reward": ([2.5, "$n"], [-1]),
    "verify": ([0.001, "1e-6", "0.1%"], [0, 1, True, "often"]),
    "subtasks": ([], [{}, None, {"one": {}}, {"one": "true"}]),
}
SUBTASK_VALUES = {
    "foreach": ([{"i": "1..$n", "x": ["a", 1]}, "task.$x", ["task.$x", {"i": [1]}], None], [{"i": 7}, {}, [], [["a"]]]),
    "inputs": (["made", ["made"], None], [{"made": 1}]),
    "after": (["other", ["other"]], [[["other"]]]),
    "worker": ([], ["true"]),
    "cores": ([4, 2.0, "$n"], [0, 1.5, "many", 65537]),
    "memory": (["4G", 512], ["lots"]),
    "retries": ([0, 1000], [-1, 1001]),
    "cache": ([False, "true"], ["maybe", 0]),
}


def test_both_take_and_refuse_the_same_values():
    for values, place in ((TASK_VALUES, lambda keys: (keys, {})), (SUBTASK_VALUES, lambda keys: ({}, keys))):
        for key, (good, bad) in values.items():
            for value, is_good in [(value, True) for value in good] + [(value, False) for value in bad]:
                task = task_with(*place({key: value}))
                assert (VALIDATOR.is_valid(task), check(task).returncode) == (is_good, 0 if is_good else 2), task
