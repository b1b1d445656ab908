"""`plan`: its methods, platform files, deadlines and charts."""

import csv
import re
from pathlib import Path
from statistics import geometric_mean
from xml.etree import ElementTree

import pytest
from harness import artel, artel_json, write_task

WORKFLOWS = Path(__file__).parents[3] / "shared" / "workflows"
with_traces = pytest.mark.skipif(not WORKFLOWS.is_dir(), reason="the public traces are not in ../shared/workflows")
PLATFORMS = ["uniform", "mixed", "slow-net"]
SVG = "{http://www.w3.org/2000/svg}"

NODES = "node\tspeed\tbytes_per_second\nslow\t0.5\t1024\nfast\t2\t2048\n"
FORK = {
    "top": {"outputs": ["a"], "estimate": "2s", "run": "touch ran"},
    "side": {"foreach": {"i": "1..5"}, "inputs": ["a"], "outputs": ["b$i"], "estimate": "4s", "run": "touch ran"},
    "bottom": {"inputs": ["b*"], "estimate": "2s", "run": "touch ran"},
}


def words_for(task, nodes=NODES):
    Path("nodes.tsv").write_bytes(nodes if isinstance(nodes, bytes) else nodes.encode())
    return ["plan", task, "--platform", "nodes.tsv", "--effort", "0.01"]


def runs_of(plan):
    return {run["subtask"]: (run["node"], run["start"], run["end"]) for run in plan["schedule"]}


def expected_rows():
    return list(csv.DictReader((WORKFLOWS / "expected.tsv").read_text().splitlines(), delimiter="\t"))


def plan_trace(row, platform, *words):
    nodes = ["--platform", WORKFLOWS / "platforms.tsv", "--platform-name", platform]
    return artel_json("plan", WORKFLOWS / row["file"], *nodes, *words)


@with_traces
@pytest.mark.parametrize("platform", PLATFORMS)
def test_heft_and_the_bound_match_the_public_figures(platform):
    for row in expected_rows():
        plan = plan_trace(row, platform, "--method", "heft")
        assert plan["makespan"] == pytest.approx(float(row[f"heft_{platform}"]), abs=1e-6), row["file"]
        assert plan["lower_bound"] == pytest.approx(float(row[f"lb_{platform}"]), abs=1e-6), row["file"]
        assert len(runs_of(plan)) == int(row["tasks"])


@with_traces
def test_auto_gains_five_percent_where_heft_is_far_from_the_bound():
    ratios = [
        plan_trace(row, platform, "--effort", "0.2")["makespan"] / float(row[f"heft_{platform}"])
        for row in expected_rows()
        for platform in PLATFORMS
        if float(row[f"heft_{platform}"]) > 1.1 * float(row[f"lb_{platform}"])
    ]
    assert geometric_mean(ratios) <= 0.95


@pytest.mark.parametrize("method", ["auto", "chains", "heft", "descent", "anneal", "exhaustive"])
def test_each_method_shares_out_a_fork_and_runs_nothing(method):
    plan = artel_json(*words_for(write_task(FORK)), "--method", method)
    runs = runs_of(plan)
    assert (plan["makespan"], plan["lower_bound"], plan["nodes"]) == (10, 9.6, 2)
    assert (runs.pop("top"), runs.pop("bottom")) == (("fast", 0, 1), ("fast", 9, 10))
    assert sorted(runs.values()) == [("fast", start, start + 2) for start in (1, 3, 5, 7)] + [("slow", 1, 9)]
    assert sorted(path.name for path in Path().iterdir()) == ["nodes.tsv", "task.yaml"]


def test_large_files_keep_work_on_one_node():
    words = words_for(write_task(FORK))
    assert artel_json(*words, "--file-size", "512")["makespan"] == 11
    plan = artel_json(*words, "--file-size", "1M")
    assert (plan["makespan"], plan["nodes"]) == (12, 1)


def test_a_deadline_takes_the_fewest_nodes_or_says_that_it_cannot_be_met():
    words = words_for(write_task(FORK, deadline="12s"))
    for extra, nodes, is_on_time, verdict in [
        ([], 1, True, "12.000 s: met"),
        (["--deadline", "11"], 2, True, "11.000 s: met"),
        (["--deadline", "9.9"], 2, False, "9.900 s: not met by any plan found"),
        (["--deadline", "5"], 2, False, "5.000 s: cannot be met"),
    ]:
        plan = artel_json(*words, *extra)
        assert (plan["nodes"], plan["on_time"]) == (nodes, is_on_time)
        assert verdict in artel(*words, *extra).stdout


def test_missing_estimates_are_assumed_aloud():
    ended = artel(*words_for(write_task({"one": {"run": "true"}})))
    assert "assuming 1.0s where there is no `estimate`: one" in ended.stderr
    assert re.search(r"^0\.000 +0\.500 +fast +one$", ended.stdout, re.MULTILINE)
    task = write_task({"one": {"run": "true", "estimate": "8s"}, "two": {"run": "true", "after": ["one"]}})
    assert artel_json(*words_for(task))["makespan"] == 8


def test_needs_count_where_the_platform_has_their_columns():
    train = {"foreach": {"i": "1..4"}, "estimate": "2s", "cores": 2, "tags": ["gpu"], "run": "true"}
    task = write_task({"train": train})
    assert artel_json(*words_for(task))["makespan"] == 4
    nodes = "node,speed,bytes_per_second,cores,tags\nplain,9,1e8,64,\nrich,1,1e8,5,ssd gpu\n"
    assert sorted(runs_of(artel_json(*words_for(task, nodes))).values()) == [("rich", 0, 2)] * 2 + [("rich", 2, 4)] * 2
    assert "train needs 2 cores" in artel(*words_for(task, nodes.replace("gpu", "")), expect=2).stderr


def test_shared_inputs_and_loops_that_grow():
    rules = {
        "make": {"foreach": {"i": "1..20"}, "outputs": ["a$i"], "estimate": "1s", "run": "true"},
        "read": {"foreach": {"i": "1..20"}, "inputs": ["a*"], "estimate": "1s", "run": "true"},
        "split": {"outputs": ["parts/"], "estimate": "1s", "run": "true"},
        "each": {"foreach": "parts/$f", "estimate": "1s", "run": "true"},
    }
    words = words_for(write_task(rules))
    runs = runs_of(artel_json(*words))
    assert len(runs) == 41
    assert min(runs[f"read[{i}]"][1] for i in range(1, 21)) >= max(runs[f"make[{i}]"][2] for i in range(1, 21))
    assert "this task grows" in artel(*words).stderr


@pytest.mark.parametrize(
    "nodes",
    [
        b"\xef\xbb\xbfNode,Speed,Bytes per second,Note\r\n\r\nslow,0.5,1024,old\r\nfast,2.0,2.048E+03,\r\n,,,\r\n",
        b'speed;node;bytes_per_second\n0,5;slow;1024\n2;"fast";2048',
        NODES.encode("utf-16"),
    ],
    ids=["csv", "decimal-comma", "utf-16"],
)
def test_a_platform_reads_the_same_however_it_was_saved(nodes):
    task = write_task(FORK)
    clean = artel_json(*words_for(task), "--file-size", "512")
    assert artel_json(*words_for(task, nodes), "--file-size", "512") == clean


@pytest.mark.parametrize(
    ("nodes", "words", "complaint"),
    [
        ("", "", "nodes.tsv:1: the sheet has no rows"),
        (NODES.replace("speed", "pace"), "", "no column is called speed"),
        (NODES.replace("0.5", "0"), "", "node 'slow' has '0' under speed"),
        (NODES.replace("0.5", "nan"), "", "'nan' under speed"),
        (NODES.replace("1024", "1,024"), "", "no marks for thousands"),
        (NODES.replace("1024", "1 MB/s"), "", "no unit"),
        (NODES.replace("slow", "fast"), "", "two nodes are called 'fast'"),
        (NODES + "short\t1\n", "", "nodes.tsv:4: the row ends before"),
        ("node,speed,bytes_per_second,cores\na,1,1,1.5\n", "", "a whole number"),
        ("platform,node,speed,bytes_per_second\nx,a,1,1\ny,a,1,1\n", "", "--platform-name: x, y"),
        ("platform,node,speed,bytes_per_second\nx,a,1,1\n", "--platform-name y", "--platform-name: x"),
        (NODES + "".join(f"n{i}\t1\t1\n" for i in range(9999)), "", "over 10000 nodes"),
        (NODES, "--platform-name x", "no column is called platform"),
        (NODES, "--method best", "expected one of auto, chains"),
        (NODES, "--method exhaustive --set n=13", "at most 12 subtasks"),
        ("node,speed,bytes_per_second,cores\na,1,1,65536\n", "--set n=20000", "too much to plan"),
        (NODES, "--gantt nodes.tsv", "names an input"),
        (NODES, "--gantt absent/plan.svg", "cannot write absent/plan.svg"),
    ],
    ids=lambda text: re.sub(r"\W+", "-", text)[-24:],
)
def test_a_mistake_is_named(nodes, words, complaint):
    task = write_task({"one": {"foreach": {"i": "1..$n"}, "run": "true"}}, vars={"n": 2})
    ended = artel(*words_for(task, nodes), *words.split(), expect=2)
    assert complaint in ended.stderr
    assert ended.stdout == ""


def test_the_chart_draws_each_run_to_scale_and_names_stay_text():
    name = "<script>a&b</script>"
    nodes = f"node,speed,bytes_per_second,cores\n{name},1,1,3\n"
    plan = artel_json(*words_for(write_task(FORK), nodes), "--gantt", "plan.svg", "--deadline", "20")
    chart = ElementTree.parse("plan.svg").getroot()
    assert {name, "deadline"} <= {text.text for text in chart.iter(f"{SVG}text")}
    bars = {bar[0].text.partition(":")[0]: bar for bar in chart.iter(f"{SVG}rect") if len(bar)}
    assert bars.keys() == runs_of(plan).keys()
    origin, second = float(bars["top"].get("x")), float(bars["top"].get("width")) / 2
    for subtask, (_, start, end) in runs_of(plan).items():
        assert float(bars[subtask].get("x")) == pytest.approx(origin + start * second, abs=0.1)
        assert float(bars[subtask].get("width")) == pytest.approx((end - start) * second, abs=0.1)
    assert len({(bar.get("x"), bar.get("y")) for bar in bars.values()}) == len(bars)
