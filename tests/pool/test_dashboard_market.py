"""The dashboard's Market page."""

from harness.browser import MARKUP
from harness.web import start_with_dashboard


def test_the_market_page_follows_a_task_from_its_posting_to_the_accounts(pool, stage, browser):
    browser.open(start_with_dashboard(pool).url)
    browser.click("#pages a", "Market")
    browser.see(".empty", "No agent offers its cores")
    pool.start_agent("ann", "--cluster", MARKUP, "--price", 0.25)
    pool.start_agent("acme", "--role", "provider", "--serves", MARKUP, cores=0)
    pool.submit({"work": {"run": stage.gate(), "estimate": 1000}}, budget=400)
    browser.see("[aria-label=Clusters] td", "acme (min)")
    browser.see("[aria-label=Sales] .badge", "for sale")
    pool.start_agent("broker", "--role", "broker", cores=0)
    browser.see("[aria-label=Sales] .badge", "running")
    stage.open()
    browser.see("[aria-label=Sales] .badge", "done")
    browser.see("[aria-label='Brokers kept']", "150")
    assert browser.texts("[aria-label=Sales] td")[3:7] == [f"{MARKUP} of acme", "400", "250", "150"]


def test_a_sold_task_shows_only_what_was_paid_for_it(pool, stage, browser):
    def terms(name):
        return browser.texts(f"[aria-label=Sales] tr:has-text('{name}') td")[5:7]

    browser.open(f"{start_with_dashboard(pool).url}#/market")
    pool.start_agent("ann", "--cluster", "east", "--price", 0.25)
    pool.start_agent("acme", "--role", "provider", "--serves", "east", cores=0)
    pool.start_agent("broker", "--role", "broker", cores=0)
    pool.wait_for_agents("ann", "acme", "broker")
    for name, run, expect in (("paid-for", "true", 0), ("all-reused", "true", 0), ("broken", "false", 1)):
        pool.finish(
            pool.submit({"work": {"outputs": "x", "run": f"touch x; {run}", "estimate": 1000}}, name=name, budget=400),
            expect,
        )
    task = pool.submit({"work": {"run": stage.gate(), "estimate": 1000}}, name="dropped", budget=400)
    browser.see("[aria-label=Sales] tr:has-text('dropped') .badge", "running")
    assert terms("dropped") == ["250", "150"]

    pool.artel("cancel", task)
    browser.see("[aria-label=Sales] .badge", "cancelled")
    assert terms("paid-for") == ["250", "150"]
    assert [terms(name) for name in ("all-reused", "broken", "dropped")] == [["not charged", ""]] * 3
    browser.see("[aria-label='Brokers kept'] .figure", "150")


def test_a_rejected_task_has_nothing_pending(pool, browser):
    dashboard = start_with_dashboard(pool)
    pool.start_agent("ann", "--cluster", "east", "--price", 10, "--role", "provider", "--serves", "east")
    pool.start_agent("broker", "--role", "broker", cores=0)
    pool.wait_for_agents("ann", "broker")
    task = pool.submit({"work": {"foreach": {"i": "1..5"}, "run": "true", "estimate": 1000}}, budget=1)
    browser.open(f"{dashboard.url}#/task/{task}")
    browser.see(".heading .badge", "rejected")
    assert browser.texts("[aria-label='Subtasks done'] .remark") == ["5 not run"]
    assert browser.texts(".single small") == ["not run"] * 5
