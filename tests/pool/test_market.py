"""The market, with real processes. Estimates are long and commands wait at gates, so the pace hardly matters."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import EXAMPLES, artel, wait_until
from harness.processes import ARTEL
from harness.stage import write_task

# A starved machine must not make a provider seem silent.
PATIENT = ("--patience", 40)


def start_market(pool, clusters, providers, *provider_options):
    """Each cluster has one agent, of its own name."""
    pool.start()
    for name, price in clusters.items():
        pool.start_agent(name, "--cluster", name, "--price", price)
    for name, serves in providers.items():
        pool.start_agent(name, "--role", "provider", "--serves", *serves, *provider_options, cores=0)
    pool.wait_for_agents(*clusters, *providers)


def start_broker(pool, name="broker", *options):
    pool.start_agent(name, "--role", "broker", *options, *PATIENT, cores=0)


def work(run="true", estimate=1000, **keys):
    return {"part": {"run": run, "estimate": estimate, **keys}}


def award_of(pool, task):
    return wait_until(lambda: pool.json("status", task).get("award"), "the task is sold")


def books(pool):
    rows = (row for row in pool.json("accounts") if row["earned_millionths"] or row["paid_millionths"])
    return {(row["role"], row["name"]): row["earned_millionths"] - row["paid_millionths"] for row in rows}


def test_a_cluster_quotes_and_runs_its_queue_by_max_min(pool, stage):
    scale = 3
    pool.start("outsider")
    for name, speed in [("slow", 10), ("fast", 15)]:
        pool.start_agent(name, "--cluster", "east", "--price", 1, speed=speed)
    pool.start_agent("acme", "--role", "provider", "--serves", "east", cores=0)
    pool.wait_for_agents("slow", "fast", "acme")
    tasks = []
    for works in [{"a40": 40, "a90": 90}, {"b20": 20, "b90": 90}, {"c60": 60, "c30": 30}]:
        subtasks = {name: {"run": stage.gate(name), "estimate": scale * size} for name, size in works.items()}
        tasks.append(pool.submit(subtasks, budget=100))
    start_broker(pool)
    awards = [award_of(pool, task) for task in tasks]
    assert [award["price"] / scale for award in awards] == [4 + 6, 2 + 6, 6 + 2]
    assert [round((award["finish"] - award["time"]) / 1.1 / scale) for award in awards] == [6, 12, 14]

    # Were the slow machine free much earlier than quoted, it would rightly take the second 90 itself.
    wait_until(lambda: pool.json("status", tasks[0])["elapsed"] > awards[0]["time"] + 3.3 * scale, "40 is nearly due")
    for ends, starts in [("a40", "b20"), ("a90", "b90"), ("b20", "c60"), ("b90", "c30")]:
        stage.open(ends)
        stage.wait_for(starts)
    stage.open_all()
    ran = {name: [run.agent for run in stage.runs(name)] for name in ("a40", "b20", "c60", "a90", "b90", "c30")}
    assert list(ran.values()) == [["slow"]] * 3 + [["fast"]] * 3
    assert all(sorted(pool.json("wait", task)["members"]) == ["fast", "slow"] for task in tasks)


@pytest.mark.parametrize(("pricing", "prices"), [("min", [30, 35, 40, 45]), ("max", [40, 30, 45, 35])])
def test_two_providers_fill_their_clusters_in_the_order_of_their_pricing(pool, stage, pricing, prices):
    clusters = {"c30": 0.03, "c40": 0.04, "c35": 0.035, "c45": 0.045}
    start_market(pool, clusters, {"one": ["c30", "c40"], "two": ["c35", "c45"]}, "--pricing", pricing)
    *sold, extra = (pool.submit(work(stage.gate()), budget=50, deadline=1500) for _ in range(5))
    start_broker(pool)
    assert [award_of(pool, task)["price"] for task in sold] == prices
    refusal = pool.json("wait", extra, expect=1)
    assert refusal["state"] == "rejected"
    assert "after the deadline" in refusal["reason"]
    assert "award" not in refusal
    assert sorted(miss["price"] for miss in pool.json("explain", extra)["offers"]) == sorted(prices)
    assert [offer["verdict"] for offer in pool.json("explain", sold[0])["offers"]] == ["awarded", "outbid"]
    assert f"to cluster c{prices[0]} of provider one for {prices[0]}," in pool.artel("status", sold[0]).stdout
    assert books(pool) == {}

    stage.open()
    assert [pool.json("wait", task)["members"] for task in sold] == [[f"c{price}"] for price in prices]
    balances = {("user", "user"): -200, ("provider", "one"): 70, ("provider", "two"): 80, ("broker", "broker"): 50}
    assert books(pool) == {party: 10**6 * credits for party, credits in balances.items()}


def test_price_rules_apply_and_a_rented_tag_lets_the_task_run(pool):
    start_market(pool, {"east": 6}, {})
    rules = Path("rules.yaml")
    rules.write_text((EXAMPLES / "market" / "rules.yaml").read_text().replace("ann", "user"))
    start_broker(pool, "both", "--role", "provider", "--serves", "east", "--price-rules", rules)
    status = pool.json("run", write_task(work(tags=["matlab"]), budget=5000))
    assert status["award"]["price"] == 4657.5  # 6000, less 25% and 10%, and 15% more.
    assert (
        "has no agent that fits part"
        in pool.json("run", write_task(work(tags=["sas"]), budget=1e6), expect=1)["reason"]
    )


def test_terms_come_from_the_subtasks_and_estimates_from_earlier_runs(pool):
    Path("rules.yaml").write_bytes(b"\xef\xbb\xbf# No rules for now.\r\n")
    start_market(pool, {"east": 1}, {"acme": ["east"]}, "--price-rules", "rules.yaml")
    subtasks = {"a": {"foreach": {"i": "1..3"}, "run": "sleep 0.2; touch $i", "outputs": ["$i"]}}
    assert "needs estimates, and a has none" in pool.artel("submit", write_task(subtasks, budget=9), expect=2).stderr
    pool.artel("run", write_task(subtasks))

    subtasks["a"] |= {"budget": 100.1, "deadline": "1h"}
    subtasks["b"] = {"run": "true", "estimate": 0, "budget": 1, "deadline": "2h"}
    submitted = pool.artel("submit", write_task(subtasks), "--force")
    assert "no broker is in the pool" in submitted.stderr
    assert "no broker" in pool.artel("explain", "last").stdout
    start_broker(pool)
    status = pool.json("wait", "last")
    assert (status["budget"], status["deadline"]) == (301.3, 7200)
    assert 0.6 <= status["award"]["price"] < 100
    assert len(pool.events("last", "sold")) == 1


def test_two_brokers_and_killed_parties_sell_and_charge_each_task_once(pool, stage):
    start_market(pool, {"east": 0.001}, {"acme": ["east"]})
    start_broker(pool, "first", "--round", "0")
    start_broker(pool, "second", "--round", "0", "--policy", "benefit")
    pool.wait_for_agents("first", "second")
    tasks = []
    for victim in ("first", "acme", "board"):
        tasks += [pool.submit(work(stage.gate()), budget=3) for _ in range(3)]
        award_of(pool, tasks[-3])
        pool.kill(victim)
        if victim == "acme":
            pool.start_agent("acme", "--role", "provider", "--serves", "east", cores=0)
    pool.start_board()
    stage.open()
    assert [pool.json("wait", task)["award"]["sale"] for task in tasks] == [1] * 9
    balances = books(pool)
    assert (balances["user", "user"], balances["provider", "acme"]) == (-27 * 10**6, 9 * 10**6)
    assert sum(balances.values()) == 0
    assert len(stage.runs("part")) == 9


def test_a_frozen_provider_does_not_stall_the_round(pool):
    start_market(pool, {"east": 1, "west": 2}, {"frozen": ["east"], "awake": ["west"]})
    tasks = [pool.submit(work(), budget=5000) for _ in range(3)]
    pool.start_agent("broker", "--role", "broker", "--round", "2s", cores=0)
    pool.wait_for_agents("broker")
    os.kill(pool.daemons["frozen"].pid, signal.SIGSTOP)
    assert [pool.json("wait", task)["award"]["provider"] for task in tasks] == ["awake"] * 3
    assert pool.daemons["broker"].stderr.count("frozen does not answer") <= 1


def test_a_task_whose_cluster_is_lost_is_sold_again(pool, stage):
    start_market(pool, {"east": 1, "west": 2}, {"acme": ["east", "west"]})
    start_broker(pool)
    task = pool.submit(work(stage.gate()), budget=5000)
    stage.wait_for("part")
    pool.kill("east")
    stage.wait_for("part", 2)
    stage.open()
    award = pool.json("wait", task)["award"]
    assert (award["cluster"], award["sale"]) == ("west", 2)
    assert books(pool) == {("user", "user"): -5e9, ("provider", "acme"): 2e9, ("broker", "broker"): 3e9}


@pytest.mark.parametrize(
    ("words", "rules", "complaint"),
    [
        ("--cluster east", "", "--cluster and --price go together"),
        ("--cores 0", "", "add --role"),
        ("--role banker", "", "expected one of broker, provider"),
        ("--policy benefit", "", "--policy needs --role broker"),
        ("--role broker --policy greed", "", "deadline, cost-per-work, benefit"),
        ("--role provider", "", "needs --serves"),
        ("--role provider --serves a,b", "", "no comma"),
        ("", "local: {users: [ann], discount: 0.25}", "rules.yaml:1: 'discount' cannot be '0.25'; write a percentage"),
        ("", "\nvolume: {above: 5000, discount: 101%}", "rules.yaml:2: 'discount' cannot be '101%'"),
        ("", "volume: {discount: 10%}", "'volume' lacks 'above'"),
        ("", "local:\n  users: ann, bob\n  discount: 5%", "rules.yaml:2: several users need brackets"),
        ("", "volme: {}", "did you mean 'volume'?"),
    ],
)
def test_mistakes_in_flags_and_price_rules_are_named(words, rules, complaint):
    Path("rules.yaml").write_text(rules)
    words = words or "--role provider --serves east --price-rules rules.yaml"
    assert complaint in artel("agent", "--dir", "agent", *words.split(), expect=2).stderr


def test_a_budget_needs_a_market_and_a_graph_of_known_size(pool):
    assert "needs a pool with a market" in artel("run", write_task(work(), budget=1), expect=2).stderr
    pool.start()
    split = {"run": "mkdir d", "outputs": ["d/"], "estimate": 1}
    growing = write_task({"split": split, **work(foreach="d/${x}")}, budget=1)
    assert "how often part runs is known only then" in pool.artel("submit", growing, expect=2).stderr


def test_nobody_pays_for_work_that_is_reused(pool):
    start_market(pool, {"east": 1}, {"acme": ["east"]})
    start_broker(pool)
    kept = {"run": "echo kept > kept", "outputs": ["kept"], "estimate": 30}
    for text in ("one", "two"):
        pool.finish(pool.submit({"kept": kept, **work(f"echo {text} > new", 10, outputs=["new"])}, budget=100))
    assert books(pool) == {("user", "user"): -125e6, ("provider", "acme"): 50e6, ("broker", "broker"): 75e6}


def test_the_example_sells_two_tasks_and_rejects_a_third():
    shown = subprocess.check_output([EXAMPLES / "market" / "run.sh"], env=os.environ | {"ARTEL": str(ARTEL)}, text=True)
    assert [line.split()[1] for line in shown.splitlines() if line.startswith("state")] == ["done", "done", "rejected"]
    assert re.search(r"^ann +2 +\S+ +0 +200 +user$", shown, re.MULTILINE)
