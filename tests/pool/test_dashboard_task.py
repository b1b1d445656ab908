"""The dashboard's Task page: its address, its subtasks and their logs."""

import shlex

import pytest
from harness.browser import MARKUP
from harness.web import start_with_dashboard


def test_the_page_stays_with_its_task_and_the_address_names_what_is_open(pool, browser):
    dashboard = start_with_dashboard(pool, "ann")
    task = pool.submit({"say": {"foreach": {"x": ["a&b #?/%", "c"]}, "run": 'echo "said $x"'}}, name="first")
    browser.open(dashboard.url)
    browser.click("#pages a", "Task")
    browser.see(".heading .badge", "done")
    assert browser.address() == f"{dashboard.url}#/task/{task}"
    browser.click(".single", "say[c]")
    browser.press("Escape")
    browser.click(".single", "say[c]")
    browser.click(".single", "a&b")
    browser.see(".drawer pre", "said a&b #?/%")
    copied = browser.address()
    assert copied.startswith(f"{dashboard.url}#/task/{task}?subtask=say")

    newer = pool.submit({"one": {"run": "true"}}, name="second")
    dashboard.wait_for(newer)
    browser.await_refresh()
    assert (browser.texts("h1"), browser.texts(".drawer h2")) == (["first"], ["say[a&b #?/%]"])
    browser.do("page.goBack().then(() => null)")
    browser.see_none(".drawer")
    assert (browser.texts("h1"), browser.address()) == (["first"], f"{dashboard.url}#/task/{task}")

    browser.click("#pages a", "Task")
    browser.see("h1", "second")
    browser.open("about:blank")
    browser.open(copied)
    browser.see(".drawer pre", "said a&b #?/%")


def test_a_skipped_subtask_names_its_failure_and_that_names_all_it_holds_up(pool, browser):
    dashboard = start_with_dashboard(pool, "ann")
    task = pool.submit(
        {
            "fine": {"run": "true"},
            "bad": {"run": r"printf '50%%\r\e[2K\e[31mno such genome\e[m' >&2; exit 3"},
            "map": {"foreach": {"i": "1..21"}, "after": ["bad"], "run": "true"},
            "sum": {"after": ["map", "fine"], "run": "true"},
        }
    )
    browser.open(f"{dashboard.url}#/task/{task}?subtask=sum")
    browser.see(".heading .badge", "failed")
    (answer,) = (
        each["answer"] for each in pool.json("explain", task, "sum")["findings"] if each["question"] == "waits"
    )
    browser.see_all(".findings li", [answer])
    assert "since bad failed" in answer
    browser.click("[aria-label='Comes after'] .more", "and 12 more")
    assert len(browser.texts("[aria-label='Comes after'] .chip")) == 22

    assert browser.texts("[aria-label='Held up by'] .chip") == ["bad"]
    browser.click("[aria-label='Held up by'] .chip")
    browser.see(".findings", "failed on ann: exit status 3; it last said: no such genome")
    browser.click("[aria-label='Holds up'] .more", "and 12 more")
    assert browser.texts("[aria-label='Holds up'] .chip") == [*(f"map[{i}]" for i in range(1, 22)), "sum"]


def test_a_cancelled_task_has_nothing_pending(pool, stage, browser):
    dashboard = start_with_dashboard(pool, "ann")
    task = pool.submit(
        {
            "held": {"outputs": "d/", "run": stage.gate()},
            "later": {"foreach": {"i": "1..4"}, "after": ["held"], "run": "true"},
            "each": {"foreach": "d/$x", "run": "true"},
        }
    )
    browser.open(f"{dashboard.url}#/task/{task}?subtask=later[1]")
    browser.see("[aria-label='Subtasks done']", "1 running, 4 waiting")
    browser.see(".findings", "Waits for held")
    pool.artel("cancel", task)
    browser.see(".heading .badge", "cancelled")
    browser.see_none(".findings")
    assert browser.texts("[aria-label='Subtasks done'] .remark") == ["1 unfinished, 4 not run"]
    for fold in (False, True):
        if fold:
            browser.press("Escape")
            browser.click("button", "Fold loops")
            browser.see(".fold", "4 not run")
        shown = browser.do("page.innerText('main')").lower()
        assert [words for words in ("waiting", "to redo", "running", " yet", "so far") if words in shown] == []


def test_find_steps_through_its_matches(pool, browser):
    dashboard = start_with_dashboard(pool)
    task = pool.submit({"Align": {"foreach": {"s": ["a1", "b1", "c2"]}, "run": "true"}, "n1": {"run": "true"}})
    browser.open(f"{dashboard.url}#/task/{task}")
    browser.fill("[aria-label='Find a subtask']", "1]")
    for key, name, place in (("Enter", "a1", 1), ("Enter", "b1", 2), ("Enter", "a1", 1), ("Shift+Enter", "b1", 2)):
        browser.press(key)
        assert browser.texts(".drawer h2, .matches small") == [f"Align[{name}]", f"Match {place} of 2"]

    browser.fill("[aria-label='Find a subtask']", "align")
    browser.press("Enter")
    browser.click(".matches button", "Previous")
    assert browser.texts(".drawer h2, .matches small") == ["Align[c2]", "Match 3 of 3"]


def test_a_log_looks_as_in_a_terminal_and_stays_text(pool, browser):
    printed_and_shown = [
        (r"\e[1;31mred\e[0m \e[38;5;46mgreen\e[m \e[38;2;0;0;255mblue\e[39m", "red green blue"),
        (r"10%\r50%\r100% done", "100% done"),
        (r"a long line\rshort\e[K", "short"),
        (r"abcdef\rXY", "XYcdef"),
        (r"from windows\r", "from windows"),
        (r"one 0\ntwo 0\n\e[2Aone 9\ntwo 9", "one 9\ntwo 9"),
        (r"\e]0;a title\a\e[?25l\e[2J\e(Bab\bc\a", "ac"),
        (r"\e]8;;http://127.0.0.1:1/\e\\link\e]8;;\e\\ " + MARKUP, f"link {MARKUP}"),
        (r"\e[999999999Cfar", " " * 500 + "far"),
    ]
    dashboard = start_with_dashboard(pool, "ann")
    task = pool.submit({"say": {"run": "printf '%b\\n' " + shlex.join(each[0] for each in printed_and_shown)}})
    browser.open(f"{dashboard.url}#/task/{task}?subtask=say")
    browser.see(".drawer figure pre", "far")
    assert browser.texts(".drawer figure pre") == ["".join(f"{each[1]}\n" for each in printed_and_shown)]
    assert browser.texts(".drawer figure pre *") == ["red", "green", "blue"]
    assert len(set(browser.evaluate(".drawer figure :is(pre, span)", "(each) => getComputedStyle(each).color"))) == 4


def test_each_rule_has_its_memory_and_cpu_as_stats_gives_them(pool, browser):
    dashboard = start_with_dashboard(pool, "ann")
    hungry = "x=$(head -c 20M /dev/zero | tr '\\0' x); echo ${#x}"
    task = pool.submit(
        {"hungry": {"memory": "512M", "run": hungry}, "light": {"foreach": {"i": "1..3"}, "run": "true"}}
    )
    browser.open(f"{dashboard.url}#/task/{task}")
    browser.see(".heading .badge", "done")
    stats = pool.json("stats", task)
    assert dashboard.get(f"tasks/{task}/timeline")["stats"] == stats
    assert browser.texts("[aria-label=Rules] td:nth-child(-n+2)") == ["hungry", "1", "light", "3"]
    cores, memory = browser.texts("[aria-label=Rules] td")[5:7]
    assert cores == f"{stats[0]['cpu'] / stats[0]['wall']:.2f} of 1"
    amount, unit = memory.removesuffix(" of 512.0 MiB").split()
    assert float(amount) == pytest.approx(
        stats[0]["peak_memory"] / {"B": 1, "KiB": 2**10, "MiB": 2**20}[unit], abs=0.051
    )


def test_at_390_px_names_can_be_read_and_nothing_scrolls_sideways(pool, stage, browser):
    def too_wide():
        spills = "(each) => each.scrollWidth > each.clientWidth + 1 && (each.className || each.tagName)"
        return [name for name in browser.evaluate("html, .scroll, .window, .drawer, .names b, td", spills) if name]

    agents = ["agent-with-a-long-name-01.cluster", "agent-with-a-long-name-02.cluster"]
    dashboard = start_with_dashboard(pool, *agents)
    steps = {f"step{i}": {"after": [f"step{i - 1}"] if i else "work", "run": "true"} for i in range(4)}
    task = pool.submit({"work": {"foreach": {"i": "1..6"}, "run": stage.gate()}, **steps}, name="long" * 20)
    browser.do("page.setViewportSize({width: 390, height: 800})")
    for place, part, text in (
        ("pool", ".chip", agents[1]),
        ("market", "h1", "Market"),
        (f"task/{task}", ".names li:nth-child(2)", "agent-with"),
        (f"task/{task}?subtask=work[1]", ".drawer h3", "Runs"),
    ):
        browser.open(f"{dashboard.url}#/{place}")
        browser.see(part, text)
        assert too_wide() == [], place
    assert sorted(browser.texts(".names b")) == agents
