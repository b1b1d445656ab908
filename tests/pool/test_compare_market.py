"""The market's comparison, on a few small runs."""

import os
import subprocess

from harness.processes import ARTEL, ROOT


def test_the_comparison_judges_each_claim():
    trial = {"TRIAL": str(ARTEL.with_name("artel-market-trial"))}
    command = [ROOT / "scripts" / "compare-market", "--runs", "2", "--loads", "0.2"]
    *_, admissions, claims = subprocess.check_output(command, env=os.environ | trial, text=True).strip().split("\n\n")
    assert len(claims.splitlines()) == 2 + 6
    posted, done = admissions.splitlines()[2].split("|")[3:5]
    assert float(posted.split()[0]) >= float(done.split()[0]) > 0
