"""The market's comparison: its verdicts on given samples, and on a few seeded runs."""

import importlib
import os
import subprocess

import pytest
from harness.processes import ARTEL, ROOT


@pytest.fixture
def comparison(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts" / "lib")
    return importlib.import_module("compare_market")


def verdicts(table):
    """By what the lead is in, for a table with one load."""
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    return {lead: cell.partition(":")[0] for _, lead, cell in rows}


@pytest.mark.parametrize(
    ("leads", "verdict"),
    [([2, 3, 4], "holds"), ([1, 2, 3], "unclear"), ([0, 0, 0], "unclear"), ([-2, -3, -4], "fails")],
)
def test_a_verdict_needs_a_lead_beyond_its_interval(comparison, leads, verdict):
    assert comparison.verdict_on(leads) == verdict


def test_rivals_are_compared_seed_by_seed(comparison):
    def runs(lead):
        return [dict.fromkeys(["done", "profit", "provider income"], seed + lead) for seed in (10, 500, 9000)]

    leads = {
        comparison.Setup(): 0,
        comparison.POLICIES["cost-per-work"]: -1,
        comparison.POLICIES["benefit"]: 1,
        comparison.PRICINGS["adaptive"]: -1,
        comparison.ADMISSIONS["by subtask"]: 0,
    }
    assert verdicts(comparison.judge({(1, setup): runs(lead) for setup, lead in leads.items()}, [1])) == {
        "done, over cost-per-work": "holds",
        "done, over benefit": "fails",
        "profit, over deadline": "holds",
        "profit, over cost-per-work": "holds",
        "provider income, over min": "fails",
        "done, over by subtask": "unclear",
    }


def test_under_overload_the_two_clearest_claims_hold_and_none_fails():
    trial = {"TRIAL": str(ARTEL.with_name("artel-market-trial"))}
    command = [ROOT / "scripts" / "compare-market", "--runs", "4", "--loads", "4"]
    found = verdicts(subprocess.check_output(command, env=os.environ | trial, text=True).strip().split("\n\n")[-1])
    assert found["profit, over deadline"] == found["done, over by subtask"] == "holds"
    assert "fails" not in found.values()
