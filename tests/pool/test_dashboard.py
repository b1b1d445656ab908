"""The dashboard in a real browser, from end to end. The files test_dashboard_*.py look at each part."""

from pathlib import Path

from harness import wait_until, write_task
from harness.browser import MARKUP
from harness.volunteers import Crowd
from harness.web import Dashboard, start_with_dashboard


def test_a_loss_a_reshuffle_and_the_finish_appear_with_no_reload(pool, stage, browser):
    dashboard = start_with_dashboard(pool)
    browser.open(dashboard.url)
    browser.see(".empty", "No agent is present")
    for name in ("ann", "bob"):
        pool.start_agent(name)
        browser.see("td", name)

    held = f'echo "<script>alert(2)</script> from $ARTEL_AGENT"; {stage.gate()}'
    work = {"foreach": {"x": [MARKUP, "plain"]}, "run": held}
    task = pool.submit({"work": work, "last": {"after": ["work"], "run": "true"}}, name=MARKUP, reward=10)
    browser.see(".community .chip", "ann")
    browser.click(".community a", MARKUP)
    browser.see(".single.running", "work[plain]")
    browser.see(".single.running", f"work[{MARKUP}]")

    victim = pool.wait_for_event(task, "started", subtask="work[plain]")["agent"]
    survivor = "ann" if victim == "bob" else "bob"
    pool.kill(victim)
    browser.see(".names .lost", victim)
    browser.see(".turns .lost", f"{victim} was lost")
    browser.see(".callout", f"{victim} was lost")
    browser.see(".callout .move", f"{victim} → {survivor}")
    browser.see(".ruler .marker[aria-pressed=true]")
    browser.see(".single.to-redo", "work[plain]")

    stage.open()
    browser.see(".heading .badge", "done")
    browser.see(".tile", "3 of 3")
    assert browser.texts("h1") == [MARKUP]

    browser.click(".single", MARKUP)
    browser.see(".drawer h2", f"work[{MARKUP}]")
    browser.see(".drawer pre", f"<script>alert(2)</script> from {survivor}")
    assert browser.texts("main img, main script") == []
    browser.press("Escape")

    # Wound back to its start by keyboard, nothing has happened yet.
    browser.focus(".replay input")
    browser.press("Home")
    browser.see(".tile", "0 of 3")
    assert browser.texts(".names .lost, .single.done") == []
    browser.press("End")
    browser.see(".names .lost", victim)

    browser.click("nav a", "Pool")
    browser.see("[aria-label=Accounts] tr", "10.00")
    assert browser.do("seen.loads") == 1
    assert {url.startswith(dashboard.url) for url in browser.do("seen.requests")} == {True}


def test_a_large_graph_that_grows_is_folded_and_works_by_keyboard(pool, stage, browser):
    dashboard = start_with_dashboard(pool, "ann")
    task = pool.submit(
        {
            "split": {"outputs": ["parts/"], "run": f"{stage.gate()}; mkdir -p parts; touch parts/{{10..79}}"},
            "each": {"foreach": "parts/$n", "run": 'echo "this is $n"; test $n != 12'},
            "after": {"after": ["each"], "run": "true"},
        }
    )
    browser.open(f"{dashboard.url}#/task/{task}")
    browser.see(".single", "not known yet")
    stage.open()
    browser.see(".heading .badge", "failed")
    browser.see(".fold", "× 70")
    browser.see(".single.skipped", "after")
    browser.see(".turns .failed", "each[12]")

    browser.focus(".fold canvas")
    browser.press("ArrowRight", "ArrowRight")
    browser.see(".tip", "each[12]: failed on ann")
    browser.press("Enter")
    browser.see(".drawer pre", "this is 12")
    browser.press("Escape", "End", "Enter")
    browser.see(".drawer pre", "this is 79")
    browser.press("Escape")

    browser.focus("input[type=search]")
    browser.press("4", "2", "Enter")
    browser.see(".drawer pre", "this is 42")
    browser.press("Escape")
    browser.click("button", "Unfold")
    assert len(browser.texts(".single")) == 72


def test_it_asks_for_the_token_and_outlasts_its_board(pool, stage, browser):
    options = ("--web-token", "token")
    dashboard = start_with_dashboard(pool, "ann", options=options)
    browser.open(dashboard.url)
    browser.see("h2", "needs its token")
    browser.press("x", "Enter")
    browser.see("#trouble", "That is not the token")
    browser.do(f"page.keyboard.type({Path('token').read_text().strip()!r})")
    browser.press("Enter")
    browser.see("td", "ann")

    pool.kill("board")
    browser.see("#link", "Disconnected")
    browser.see("td", "ann")
    pool.start_board(options=("--web", str(dashboard.port), *options))
    browser.see("#link", "Live")
    browser.click("nav a", "Task")
    browser.see(".empty", "This pool has no task yet")
    pool.submit({"one": {"run": stage.gate()}})
    browser.see(".single.running")

    # With somebody following a task, the port is still free at once.
    pool.kill("board")
    pool.start_board(options=("--web", str(dashboard.port), *options))
    stage.open()
    browser.see(".heading .badge", "done")


def test_a_run_stays_until_its_page_has_seen_the_end(stage, background, browser):
    run = background("run", write_task({"one": {"run": stage.gate()}}), "--web", "0")
    dashboard = Dashboard(run)
    browser.open(
        wait_until(lambda: [word for word in run.stderr.split() if word.startswith(dashboard.url)], "a link")[0]
    )
    browser.see(".single.running")
    stage.open()
    assert run.wait() == 0
    browser.see("#link", "Disconnected")
    browser.see(".heading .badge", "done")
    browser.click(".replay button")
    browser.see(".replay button", "Pause")


def test_volunteers_are_shown_with_their_credibility_and_the_blacklist(pool, browser):
    browser.open(start_with_dashboard(pool).url)
    crowd = Crowd(pool)
    crowd.start_verifier("--spot-checks", 0)
    crowd.gather("ann", "eve")
    browser.see("[aria-label=Volunteers] tr", "0.80000")
    run = "case $ARTEL_AGENT in eve) echo wrong;; *) echo right;; esac > "
    pool.finish(pool.submit({name: {"outputs": name, "run": run + name} for name in ("a", "b", "c")}, verify=0.1))
    browser.see("[aria-label=Volunteers] tr", "0.96934")
    browser.see("[aria-label=Volunteers] .badge", "blacklisted")
    pool.kill("eve")
    browser.see("[aria-label=Blacklist] td", "eve")
    assert browser.texts("[aria-label=Agents] b") == ["verifier"]
