"""`sim`, on scenarios whose figures can be worked out on paper."""

import json
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from harness import EXAMPLES, artel, artel_json, write_task

SHARES = ["useful_load", "lost", "transfers", "idle"]
ONE_NODE = "nodes: {pc: {}}\n"
ONE_TASK = "tasks: {job: {}}\n"


def simulate(scheduler="all", **scenario):
    Path("scenario.json").write_text(json.dumps(scenario))
    return artel_json("sim", "scenario.json", "--scheduler", scheduler)["schedulers"]


def makespans(**scenario):
    return [figures["makespan"] for figures in simulate(**scenario)]


def generated(*words):
    return artel_json("sim", "--generate", *words)["schedulers"]


def test_a_lone_subtask_is_fetched_run_and_delivered():
    tasks = {"job": {"at": "5s", "work": "12s", "data": "20M", "deadline": "9s"}}
    for figures in simulate(nodes={"pc": {"cores": 2, "speed": 2, "link": "10M/s"}}, tasks=tasks):
        assert figures["makespan"] == pytest.approx(2 + 6 + 2, abs=0.2)
        assert [figures[share] for share in SHARES] == pytest.approx([0.3, 0, 0.2, 0.5], abs=0.01)
        assert figures["file_bytes"] == pytest.approx(40 << 20, rel=0.001)
        assert (figures["done"], figures["on_time"]) == (1, 0)
        assert figures["timeline"][30]["useful_load"] == pytest.approx(0.5)


def test_transfers_share_the_boards_link():
    scenario = {"nodes": {"pc": {"count": 4}}, "tasks": {"job": {"count": 4, "work": "1s", "data": "10M"}}}
    (classic,) = simulate("classic", boards={"link": "10M"}, **scenario)
    assert classic["makespan"] == pytest.approx(4 + 1 + 4, abs=0.1)


def test_changes_reach_what_is_under_way():
    events = [{"at": "1s", "machine": "pc", "link": "1M"}, {"at": "16s", "machine": "pc-1", "speed": 0.5}]
    found = makespans(nodes={"pc": {"link": "10M"}}, tasks={"job": {"work": "10s", "data": "20M"}}, events=events)
    assert found == pytest.approx([(1 + 10) + (5 + 10) + 20] * 3, abs=0.3)


def test_a_failure_loses_work_and_offline_time_does_not_count():
    events = [{"at": "15s", "machine": "pc-1", "down": "20s"}, {"at": "20s", "machine": "pc-1", "down": "5s"}]
    for figures in simulate(nodes={"pc": {}}, tasks={"job": {"steps": 2}}, events=events):
        assert figures["makespan"] == pytest.approx(35 + 10, abs=1.5)
        assert [figures["useful_load"], figures["lost"]] == pytest.approx([20 / 25, 5 / 25], abs=0.05)


def test_a_pool_with_no_node_left_reports_the_task_not_done():
    events = [{"at": "1s", "machine": "pc", "down": "Forever"}]
    for figures in simulate(nodes={"pc": {}}, tasks={"job": {}}, events=events):
        assert (figures["done"], figures["on_time"], figures["makespan"], figures["useful_load"]) == (0, 0, None, 0)


def test_a_community_works_on_while_the_board_is_down():
    events = [{"at": "5s", "machine": "board", "down": "30s"}]
    found = makespans(nodes={"pc": {}}, tasks={"job": {"steps": 4}}, events=events)
    assert found == pytest.approx([40, 65, 65], abs=1.5)


def test_only_the_classic_dispatcher_sends_a_chains_files_to_the_server():
    found = simulate(nodes={"pc": {}}, tasks={"job": {"steps": 5, "data": "1M"}})
    assert [figures["file_bytes"] >> 20 for figures in found] == [2, 6, 2]


def test_the_modern_scheduler_fetches_while_it_computes_and_remakes_what_is_lost():
    bag = {"job": {"width": 5, "data": "20M"}}
    assert makespans(nodes={"pc": {"link": "10M"}}, tasks=bag)[1:] == pytest.approx([5 * 14, 4 + 50 + 2], abs=0.2)
    nodes = {"fast": {"speed": 2}, "slow": {}}
    events = [{"at": "12s", "machine": "fast", "down": "forever"}]
    (modern,) = simulate("modern", nodes=nodes, tasks={"job": {"steps": 3}}, events=events)
    assert modern["makespan"] == pytest.approx(12 + 3 + 30, abs=0.1)


def test_a_task_file_keeps_its_estimates_needs_and_shipped_sizes():
    Path("genome").write_bytes(bytes(1 << 20))
    subtasks = {
        "part": {"foreach": {"i": "1..40"}, "inputs": ["genome"], "outputs": ["p$i"], "cores": 2, "run": "false"},
        "sum": {"foreach": {"i": "1..40"}, "inputs": ["p*"], "estimate": "2s", "tags": ["big"], "run": "false"},
    }
    tasks = {"job": {"file": str(write_task(subtasks, deadline="1m")), "work": "1s"}}
    for figures in simulate(nodes={"pc": {"cores": 4, "tags": ["big"], "link": "1M"}}, tasks=tasks):
        assert figures["tasks"][0]["deadline"] == 60
        assert 1 + 20 + 20 <= figures["makespan"] < 43


@pytest.mark.parametrize("terms", [{"budget": 100}, {"verify": 0.01}])
def test_a_task_for_the_market_or_for_volunteers_runs_as_any_other(terms):
    task = write_task({"one": {"estimate": "5s", "run": "false"}}, **terms)
    assert makespans(nodes={"pc": {}}, tasks={"job": {"file": str(task)}}) == pytest.approx([5] * 3, abs=0.2)


def test_a_trace_is_scaled():
    Path("trace.xml").write_text("""<adag version="2.1" name="pair">
        <job id="b" runtime="30"><uses file="f" link="input" size="1"/>
            <uses file="g" link="output" size="10485760"/></job>
        <job id="a" runtime="10"><uses file="f" link="output" size="1"/></job>
        <job id="c" runtime="20"/>
        <child ref="b"><parent ref="a"/></child><child ref="c"><parent ref="b"/></child></adag>""")
    tasks = {"job": {"trace": "trace.xml", "time_scale": 0.5, "data_scale": 2}}
    found = simulate(nodes={"pc": {}}, tasks=tasks)
    assert [figures["makespan"] for figures in found] == pytest.approx([30] * 3, abs=0.5)
    assert [round(figures["file_bytes"] / (1 << 20)) for figures in found] == [20] * 3


def test_the_classic_dispatcher_shows_the_published_picture():
    def useful_load(coupling):
        runs = [generated("--scheduler", "classic", "--coupling", coupling, "--seed", seed)[0] for seed in range(1, 7)]
        return sum(figures["useful_load"] for figures in runs) / len(runs)

    assert 0.75 <= useful_load(0) <= 0.9
    assert useful_load(5) < 0.4


def test_a_seed_replays_and_every_scheduler_meets_the_same_tasks():
    small = ["--nodes", 4, "--duration", "200s", "--churn", "10s", "--coupling", 3, "--scheduler", "all"]
    first = generated(*small, "--seed", 7)
    assert first == generated(*small, "--seed", 7)
    assert first[2] != generated(*small[:-1], "modern", "--seed", 8)[0]
    assert len({tuple((task["at"], task["deadline"]) for task in figures["tasks"]) for figures in first}) == 1
    for figures in first:
        assert sum(figures[share] for share in SHARES) == pytest.approx(1)
        assert figures["done"] == len(figures["tasks"])
    assert [figures["messages"] is None for figures in first] == [False, True, True]


def test_the_example_gives_a_table_and_a_chart():
    table = artel("sim", EXAMPLES / "scenario" / "scenario.yaml", "--scheduler", "all", "--chart", "load.svg").stdout
    rows = {line.partition("  ")[0]: line.split() for line in table.splitlines()}
    assert rows["done"][1:] == ["4", "of", "4"] * 3
    assert "render-3" in rows
    drawn = "".join(ET.parse("load.svg").getroot().itertext())
    assert [name for name in ("artel", "classic", "modern") if f"{name}: useful load" not in drawn] == []


def test_a_file_from_windows_gives_the_same():
    text = "nodes:\n  pc: {link: 10 MiB/s}\ntasks:\n  job: {data: 1m}\n"
    Path("plain.yaml").write_text(text)
    for encoding in ("utf-8-sig", "utf-16"):
        Path("saved.yaml").write_text(text, encoding=encoding, newline="\r\n")
        assert artel_json("sim", "saved.yaml") == artel_json("sim", "plain.yaml")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("- 1", "a scenario is a map"),
        (ONE_NODE, "has no tasks"),
        (ONE_NODE + "tasks: {job: {widht: 2}}", ":2: unknown key 'widht' in a task; did you mean 'width'"),
        ("nodes: {pc: {speed: 0}}\n" + ONE_TASK, ":1: 'speed' cannot be 0"),
        ("nodes: {pc: {link: 100Mbit}}\n" + ONE_TASK, "write bytes a second"),
        ("nodes: {pc: {count: 2}, pc-2: {}}\n" + ONE_TASK, "two machines would be called 'pc-2'"),
        ("nodes: {pc: {count: 300}}\n" + ONE_TASK, "at most 256 nodes"),
        (ONE_NODE + "tasks: {job: {width: 1000000, steps: 1000000}}", "at most 1000000 subtasks"),
        (ONE_NODE + "tasks: {job: {count: 10000}, more: {}}", "over 10000 tasks"),
        ("nodes: {pc: {speed: 0.001}}\ntasks: {job: {work: 100d}}", "longer 'heartbeat'"),
        (ONE_NODE + "tasks: {job: {file: task.yaml}}", ":2: no node has what 'one' needs"),
        (ONE_NODE + "tasks: {job: {file: task.yaml, width: 2}}", "'width' means nothing beside 'file'"),
        (ONE_NODE + "tasks: {job: {trace: task.yaml}}", "no WfFormat or DAX trace"),
        (ONE_NODE + ONE_TASK + "events: [{at: 1, machine: pc-9, down: 1}]", ":3: no machine is called 'pc-9'"),
        (ONE_NODE + ONE_TASK + "events: [{at: 1, machine: pc}]", "an event needs"),
        (ONE_NODE + ONE_TASK + "latency: 1s", "a heartbeat must outlast"),
    ],
)
def test_a_mistake_is_named(text, complaint):
    write_task({"one": {"gpus": 1, "run": "true"}})
    Path("scenario.yaml").write_text(text)
    assert complaint in artel("sim", "scenario.yaml", "--scheduler", "all", expect=2).stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "SCENARIO file or --generate"),
        ("absent.yaml", "absent.yaml"),
        ("absent.yaml --nodes 3", "--nodes is for --generate"),
        ("--generate --scheduler best", "--scheduler"),
        ("--generate --churn 1ms", "raise --churn"),
        ("--generate --nodes 20000 --load 100", "lower --load"),
        ("--generate --scheduler classic --chart absent/load.svg", "--chart: cannot write"),
    ],
)
def test_bad_usage(words, complaint):
    assert complaint in artel("sim", *words.split(), expect=2).stderr
