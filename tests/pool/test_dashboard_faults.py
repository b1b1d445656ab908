"""What the dashboard makes of lost, frozen and broken agents."""

import signal

import pytest
from harness import wait_until
from harness.web import Dashboard, start_with_dashboard


def wasted(browser):
    """In seconds, as the figure has it."""
    amount = browser.texts("[aria-label='Useful load'] .remark")[0].split()[0]
    return float(amount[:-2]) / 1000 if amount.endswith("ms") else float(amount[:-1])


def change_timeline(browser, statements):
    """Has some JavaScript change each `page` of a timeline on its way, for what no real pool does on cue."""
    browser.do(
        """page.route(/timeline[?]/, async (route) => {
            const page = await (await route.fetch()).json();"""
        + statements
        + "; await route.fulfill({json: page})})"
    )


def test_a_lost_agents_own_moves_come_first_and_the_rest_can_be_opened(pool, stage, browser):
    dashboard = start_with_dashboard(pool, "ann", "bob", "cat")
    task = pool.submit({"work": {"foreach": {"i": "1..9"}, "run": stage.gate()}})
    stage.wait_for("work", 3)
    pool.wait_for_event(task, "started", agent="cat")
    larger = "[1, 2, 3, 4, 5, 6].map((more) => ({from: 'ann', to: 'bob', subtasks: 50 + more}))"
    change_timeline(browser, f"for (const mark of page.marks) mark.moved?.unshift(...{larger})")
    browser.open(f"{dashboard.url}#/task/{task}")
    pool.kill("cat")
    browser.see(".callout", "cat was lost")

    (moved,) = (each["moved"] for each in pool.events(task, "reshuffled") if "cat was lost" in each["reason"])
    own = sorted(f"cat → {move['to']} {move['subtasks']}" for move in moved if move["from"] == "cat")
    moves = browser.texts(".callout .move")
    assert own
    assert (len(moves), sorted(moves[: len(own)]), moves[len(own)]) == (5, own, "ann → bob 56")
    browser.click(".callout .more", f"and {len(moved) + 1} more")
    assert len(browser.texts(".callout .move")) == len(moved) + 6


def test_a_replay_winds_back_the_reshuffle_box_and_the_subtask(pool, stage, browser):
    def wind_to(time):
        browser.fill(".replay input", str(round(500 * time / pool.json("status", task)["elapsed"])))

    dashboard = start_with_dashboard(pool, "ann", "bob")
    task = pool.submit({"work": {"foreach": {"i": "1..2"}, "run": f"echo on $ARTEL_AGENT; {stage.gate()}"}})
    started = pool.wait_for_event(task, "started", agent="bob")
    stage.wait_for("work", 2)
    browser.open(f"{dashboard.url}#/task/{task}?subtask={started['subtask']}")
    browser.see(".drawer figure", "on bob")
    pool.kill("bob")
    lost = pool.wait_for_event(task, "lost")
    stage.open()
    browser.see(".heading .badge", "done")
    browser.see_all(".drawer figure pre", ["on bob\n", "on ann\n"])
    assert browser.texts(".drawer td .badge") == ["✕lost", "✓done"]
    browser.focus(".turns button", "bob was lost")
    browser.press("Enter")

    wind_to((started["time"] + lost["time"]) / 2)
    assert browser.texts(".drawer .badge") == ["▶running", "▶running"]
    assert browser.texts(".drawer figure, .drawer .note, .findings") == []
    assert "lost" not in browser.texts(".callout")[0]
    assert browser.texts(".heading [role=status]") == ["▶running"]
    wind_to(0)
    browser.see(".drawer", "It has not run so far")
    browser.see(".callout", "No reshuffle so far")
    browser.fill(".replay input", "500")
    browser.see(".callout", "bob was lost")


def test_wasted_time_is_what_the_timeline_stripes_when_a_frozen_agent_returns(pool, stage, browser):
    def striped():
        runs = dashboard.get(f"tasks/{task}/timeline")["runs"]
        return sum(run["end"] - run["start"] for run in runs if run["outcome"] not in ("running", "done"))

    pool.init(quick=True)
    pool.start_board(options=("--web", "0"))
    dashboard = Dashboard(pool.daemons["board"])
    pool.start_agent("bob", "--tag", "either")
    work = f'if [ "$ARTEL_AGENT" = bob ]; then {stage.gate("first")}; fi; echo $ARTEL_AGENT > made'
    task = pool.submit(
        {
            "work": {"tags": ["either"], "outputs": ["made"], "run": work},
            "hold": {"tags": ["ann"], "run": stage.gate()},
        }
    )
    stage.wait_for("work")
    pool.start_agent("ann", "--tag", "either", cores=2)
    stage.wait_for("hold")
    pool.daemons["bob"].signal(signal.SIGSTOP)
    stage.open("first")
    pool.wait_for_event(task, "finished", subtask="work", agent="ann")
    browser.open(f"{dashboard.url}#/task/{task}")
    browser.see(".names .lost", "bob")
    before = wasted(browser)

    pool.daemons["bob"].signal(signal.SIGCONT)
    browser.see(".turns .returned", "bob")
    wait_until(lambda: pool.events(task, "finished", agent="bob") or pool.events(task, "stopped"), "its run has ended")
    stage.open()
    browser.see(".heading .badge", "done")
    assert wasted(browser) == pytest.approx(striped(), abs=0.051)
    assert wasted(browser) >= before


def test_a_failed_task_has_one_time_for_its_ending(pool, browser):
    dashboard = start_with_dashboard(pool, "ann")
    task = pool.submit({"bad": {"run": "false"}})
    dashboard.wait_for(task, "failed")
    browser.open(dashboard.url)
    browser.see("[aria-label=Tasks] .badge", "failed")
    listed = browser.texts("[aria-label=Tasks] td")[5]
    # The agent's clock is ahead of the board's.
    change_timeline(browser, "for (const mark of page.marks.slice(1)) mark.time += 2; page.runs.at(-1).end += 2")
    browser.click("[aria-label=Tasks] a")
    browser.see(".turns li", "The task failed")
    assert browser.texts("[aria-label=Time] .figure, .turns li:first-child time") == [listed, listed]
    assert browser.evaluate(".replay input", "(slider) => slider.ariaValueText") == [listed]


def test_a_checkpoint_shows_and_what_it_saved_is_not_wasted(pool, stage, browser):
    dashboard = start_with_dashboard(pool, "ann")
    save = f"{stage.gate('save')}; echo a state of its own > new; mv new state; {stage.gate()}"
    task = pool.submit({"solve": {"checkpoint": "state", "run": f"[ -e state ] || {{ {save}; }}"}})
    browser.open(f"{dashboard.url}#/task/{task}?subtask=solve")
    browser.see(".drawer td .badge", "running")
    stage.open("save")
    browser.see(".drawer .note", "saved a checkpoint at")
    browser.see(".timeline .legend", "checkpoint")
    wait_until(lambda: pool.stored("board", b"a state of its own\n"), "the board has it")
    pool.artel("drain", "ann")
    pool.start_agent("bob")
    browser.see(".heading .badge", "done")
    browser.see(".drawer tr:has-text('bob') .note", "from a checkpoint with")

    first, second = dashboard.get(f"tasks/{task}/timeline")["runs"]
    assert first["checkpoints"] == [{"time": first["kept_until"], "saved": second["resumed"]}]
    assert wasted(browser) == pytest.approx(first["end"] - first["kept_until"], abs=0.051)


def test_a_shunned_agent_is_named_with_the_reason(pool, stage, browser):
    dashboard = start_with_dashboard(pool, "broken", "ann")
    run = f'if [ "$ARTEL_AGENT" = broken ]; then echo "its disk is on fire" >&2; exit 1; fi; {stage.gate("work")}'
    task = pool.submit(
        {"work": {"foreach": {"i": "1..30"}, "run": run}, "hold": {"tags": "ann", "after": "work", "run": stage.gate()}}
    )
    browser.open(dashboard.url)
    browser.see(
        "[aria-label=Agents] tr:has-text('broken') .note", "shunned by trial: it keeps failing subtasks such as"
    )
    browser.click(".community a")
    stage.open("work")
    browser.see("[aria-label='Shunned agents']", "broken is kept from work: it failed")
    browser.see("[aria-label='Shunned agents'] pre", "its disk is on fire")
    browser.see(".names .shunned", "broken")
    assert [each["agent"] for each in pool.json("status", task)["faulty"]] == ["broken"]
