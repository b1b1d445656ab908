"""The dashboard's Pool page, on a pool that several people use."""

from harness import artel, wait_until
from harness.colleague import Colleague
from harness.web import start_with_dashboard

NAMES = "[aria-label=Tasks] td:first-child"


def test_the_running_community_comes_first_and_the_others_say_why_they_wait(pool, stage, browser):
    dashboard = start_with_dashboard(pool, "ann")
    pool.submit({"never": {"tags": ["absent"], "run": "true"}}, name="older")
    sweep = pool.submit({"work": {"run": stage.gate()}}, name="sweep")
    stage.wait_for("work")
    ada = Colleague(pool, "ada")
    for number in range(10):
        ada.submit({"quick": {"run": "true"}}, name=f"queued-{number}")

    browser.open(dashboard.url)
    browser.see_all(".community h3 a", ["sweep", "older", "queued-0", "queued-1", "queued-2", "queued-3"])
    browser.see(".community:has-text('older of') .why", "no agent fits never")
    browser.see(".community:has-text('queued-0 of') .why", f"for cores, behind sweep ({sweep[:8]}) of user on 1 core")
    browser.see("[aria-label=Communities]", "6 more open tasks not shown")
    users = "[aria-label=Users] td:is(:nth-child(-n+3), :nth-child(5), :nth-child(6))"
    browser.see_all(users, ["user", "100%", "1", "1", "1", "ada", "0%", "0", "0", "10"])
    used = wait_until(lambda: [user["name"] for user in dashboard.get("users") if user["recent"] > 0], "a heartbeat")
    assert used == ["user"]

    browser.click("a", "List all open tasks")
    browser.see("[aria-label=Tasks] .pager", "1 to 12 of 12")
    assert browser.address().endswith("?state=open")


def test_a_partly_done_task_says_why_it_waits_and_names_keep_their_case(pool, browser):
    dashboard = start_with_dashboard(pool, "ann")
    task = pool.submit(
        {
            "iFirst": {"outputs": ["x"], "run": "touch x"},
            "iLast": {"inputs": ["x"], "tags": ["gpu-box"], "run": "false"},
        }
    )
    browser.open(dashboard.url)
    browser.see(".community", "1 of 2 done")
    browser.see(".community .why", "no agent fits iLast")

    browser.click(".community a")
    pool.start_agent("cat", "--tag", "gpu-box")
    browser.see(".heading .badge", "failed")
    assert browser.texts(".heading .why") == [pool.json("status", task)["reason"]] == ["iLast failed"]


def test_the_focus_stays_with_a_task_when_another_is_posted(pool, browser):
    browser.open(start_with_dashboard(pool).url)
    first = pool.submit({"one": {"run": "true"}}, name="first")
    second = pool.submit({"one": {"run": "true"}}, name="second")
    browser.focus(f"{NAMES} a", "second")
    pool.submit({"one": {"run": "true"}}, name="third")
    browser.see_all(NAMES, ["third", "second", "first"])
    assert browser.texts(":focus") == ["second"]

    browser.focus(".community a", "second")
    pool.artel("cancel", first)
    browser.see_all(".community a", ["second", "third"])
    browser.press("Enter")
    browser.see("h1", "second")
    assert browser.address().endswith(second)


def test_over_200_tasks_are_paged_and_searched_by_name_user_and_state(pool, browser):
    dashboard = start_with_dashboard(pool)
    ada = Colleague(pool, "ada")
    oldest = ada.submit({"one": {"run": "true"}}, name="Oldest")
    ada.submit({"one": {"run": "true"}}, name="hers")
    artel("cancel", oldest, *ada.pool)
    for number in range(203):
        pool.artel("cancel", pool.submit({"one": {"run": "true"}}, name=f"job-{number}"))

    browser.open(dashboard.url)
    browser.see(".pager", "1 to 25 of 205")
    browser.click(".pager a", "Older")
    browser.see(".pager", "26 to 50 of 205")
    page = browser.texts(NAMES)
    assert page == [f"job-{number}" for number in range(177, 152, -1)]
    pool.submit({"one": {"run": "true"}}, name="newest")
    browser.see(".pager", "27 to 51 of 206")
    assert browser.texts(NAMES) == page
    for first in range(52, 206, 25):
        browser.click(".pager a", "Older")
        browser.see(".pager", f"{first} to")
    assert browser.texts(NAMES)[-2:] == ["hers", "Oldest"]
    browser.click(".pager a", "Newer")
    browser.see(".pager", "177 to 201 of 206")

    browser.select("[aria-label=User]", "ada")
    browser.see_all(NAMES, ["hers", "Oldest"])
    browser.select("[aria-label=State]", "cancelled")
    browser.see_all(NAMES, ["Oldest"])
    browser.do("page.reload().then(() => null)")
    browser.see_all(NAMES, ["Oldest"])
    browser.select("[aria-label=User]", "Any user")
    for text, names in (("JOB-20", ["job-202", "job-201", "job-200", "job-20"]), (oldest[:8], ["Oldest"])):
        browser.fill("[aria-label='Name or id']", text)
        browser.see_all(NAMES, names)
    browser.fill("[aria-label='Name or id']", "nothing & more")
    browser.see(".empty", "No task matches")
