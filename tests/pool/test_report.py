"""`artel report`: an ended task as one HTML file."""

import re
from pathlib import Path

from harness import artel, write_task
from harness.browser import MARKUP

HOSTILE = f"</script><!--<script>{MARKUP}"


def test_a_report_opens_alone_and_has_the_whole_page(pool, browser):
    pool.start("ann")
    judge = "echo loss 0.$((9 - t)); if ((t == 3)); then touch stop/$t; fi"
    task = pool.submit(
        {
            "judge": {"foreach": {"t": "1..9"}, "optional_outputs": ["stop/$t"], "run": judge},
            "say": {"foreach": {"x": [HOSTILE, "é"]}, "env": {"HIDDEN": "not-for-colleagues"}, "run": 'echo "$x"'},
            "bad": {"inputs": ["stop/$t"], "run": "exit 3"},
            "last": {"after": ["bad"], "run": "true"},
        },
        name=HOSTILE,
        until={"t": "stop/$t"},
    )
    pool.artel("wait", task, expect=1)
    assert "in report.html" in pool.artel("report", task[:8], "-o", "report.html").stderr
    pool.kill("board", "ann")
    html = Path("report.html").read_text()
    keys = [key for file in (pool.folder / "keys").iterdir() for key in re.findall(r"\S{32,}", file.read_text())]
    assert keys
    assert [secret for secret in (*keys, "not-for-colleagues", str(pool.folder)) if secret in html] == []

    url = Path("report.html").resolve().as_uri()
    browser.do("page.context().setOffline(true)")
    browser.open(url)
    browser.see(".heading .badge", "failed")
    assert browser.texts("h1, #link, #pages a") == ["●Report", HOSTILE]
    browser.see(".series polyline")
    assert browser.texts(".series title") == ["round 1: 0.8", "round 2: 0.7", "round 3: 0.6"]
    assert browser.texts("[aria-label=Rules] td:first-child") == ["judge", "say", "bad"]
    assert browser.evaluate(".card.graph", "(card) => getComputedStyle(card).borderRadius") == ["12px"]
    browser.fill("[aria-label='Find a subtask']", "script")
    browser.press("Enter")
    browser.see_all(".drawer figure pre", [f"{HOSTILE}\n"])
    assert browser.texts("main img, main script") == []
    browser.do("page.goBack().then(() => null)")
    browser.see_none(".drawer")
    browser.fill(".replay input", "0")
    browser.see(".tile", "0 of 7")
    browser.click("#theme")
    browser.see("#theme", "Light theme")

    browser.open("about:blank")
    browser.open(f"{url}#/task/{task}?subtask=last")
    browser.see(".findings", "since bad failed")
    assert {each.partition("#")[0] for each in browser.do("seen.requests") if not each.startswith("data:")} == {url}


def test_a_report_keeps_to_its_limit_for_logs_and_puts_failures_first(browser):
    noisy = {"foreach": {"i": "1..140"}, "run": "seq 5000; seq 5000 >&2"}
    artel("run", write_task({"noisy": noisy, "bad": {"after": "noisy", "run": "seq 9000; false"}}), expect=1)
    assert "some logs are left out" in artel("report", "last", "-o", "report.html").stderr
    assert Path("report.html").stat().st_size < 6 << 20

    url = Path("report.html").resolve().as_uri()
    browser.open(f"{url}#/task/last?subtask=bad")
    browser.see_all(".drawer figure pre", ["".join(f"{number}\n" for number in range(1, 9001))[-16384:]])
    browser.see(".drawer figcaption", "before this")
    browser.fill("[aria-label='Find a subtask']", "noisy[140]")
    browser.press("Enter")
    browser.see(".drawer", "The report had no room")


def test_a_report_needs_an_ended_task_of_a_size_that_it_can_hold(pool):
    pool.start()
    task = pool.submit({"one": {"run": "true"}})
    assert "has not ended" in pool.artel("report", task, "-o", "report.html", expect=2).stderr
    pool.artel("cancel", task)
    assert pool.artel("report", task, "-o", "-").stdout.startswith("<!doctype html>")
    assert "cannot write" in pool.artel("report", task, "-o", "absent/report.html", expect=2).stderr

    large = pool.submit({"each": {"foreach": {"i": "1..100001"}, "run": "true"}})
    pool.artel("cancel", large)
    assert "a report holds up to 100000" in pool.artel("report", large, "-o", "report.html", expect=2).stderr
    assert not Path("report.html").exists()
