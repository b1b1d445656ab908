"""Partitions and cut transfers."""

import hashlib
import os
from pathlib import Path

import pytest
from harness import wait_until
from harness.ring import halfway, ring, ring_results

FROM_ANN = [("ann", other) for other in ("bob", "cat", "board")]
TO_ANN = [link[::-1] for link in FROM_ANN]
MEGABYTE = 2**20


@pytest.mark.parametrize("links", [FROM_ANN + TO_ANN, FROM_ANN, TO_ANN], ids=["both-ways", "mute", "deaf"])
def test_the_rest_finish_without_a_member_that_is_cut_off(pool, stage, links):
    pool.start("ann", "bob", "cat", quick=True, proxied=True)
    task = pool.submit(ring(stage))
    halfway(stage, 3)
    pool.network.stall(*links)
    stage.open()
    assert pool.finish(task) == ring_results()
    pool.network.heal()
    pool.finish(pool.submit({"later": {"tags": ["ann"], "run": "true"}}))
    pool.wait_until_idle()


@pytest.mark.parametrize("links", [FROM_ANN + TO_ANN, FROM_ANN], ids=["both-ways", "mute"])
def test_a_partition_heals_in_the_middle_of_a_task(pool, stage, links):
    pool.start("ann", "bob", "cat", quick=True, proxied=True)
    task = pool.submit(ring(stage))
    halfway(stage, 3)
    pool.network.stall(*links)
    pool.wait_for_event(task, "lost", agent="ann")
    pool.network.heal()
    pool.wait_for_event(task, "returned", agent="ann")
    stage.open()
    assert pool.finish(task) == ring_results()


@pytest.mark.parametrize(
    "link", [("user", "board"), ("board", "ann"), ("ann", "bob"), ("bob", "board"), ("board", "user")], ids="-".join
)
def test_a_transfer_cut_halfway_is_made_good(pool, stage, link):
    pool.start("ann", "bob", proxied=True)
    data = os.urandom(4 * MEGABYTE)
    Path("a").write_bytes(data)
    pool.network.cut_after(link, 2 * MEGABYTE)
    task = pool.submit(
        {
            "first": {"tags": ["ann"], "inputs": ["a"], "outputs": ["b"], "run": "echo 1 | cat a - > b"},
            "second": {"tags": ["bob"], "inputs": ["b"], "outputs": ["c"], "run": "echo 2 | cat b - > c"},
        }
    )
    pool.artel("wait", task)
    pool.artel("get", task)
    assert pool.network.has_cut()
    assert hashlib.sha1(Path("results/c").read_bytes()).digest() == hashlib.sha1(data + b"1\n2\n").digest()


def test_a_file_whose_only_holder_dies_halfway_is_made_again(pool, stage):
    pool.start("bob", proxied=True)
    pool.start_agent("ann", "--tag", "maker")
    pool.network.cut_after(("ann", "bob"), 2 * MEGABYTE, then=lambda: pool.kill("ann"))
    task = pool.submit(
        {
            "make": {"tags": ["maker"], "outputs": ["big"], "run": f"{stage.note}; head -c 4M /dev/urandom > big"},
            "read": {"tags": ["bob"], "inputs": ["big"], "outputs": ["size"], "run": "wc -c < big > size"},
        }
    )
    wait_until(pool.network.has_cut, "the transfer is cut")
    pool.start_agent("cat", "--tag", "maker")
    assert pool.finish(task) == {"size": f"{4 * MEGABYTE}\n"}
    assert [run.agent for run in stage.runs()] == ["ann", "cat"]
