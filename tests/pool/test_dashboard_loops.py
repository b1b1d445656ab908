"""Loops with `until`, on the dashboard."""

import pytest
from harness.loop import submit_held_loop
from harness.web import start_with_dashboard


def test_a_long_loop_shows_its_round_and_no_end(pool, stage, browser):
    dashboard = start_with_dashboard(pool, "ann")
    submit_held_loop(pool, stage, 900)
    stage.wait_for("step[900]")
    browser.open(dashboard.url)
    browser.see(".community", "round 900 of at most 5,000, end not yet known")
    browser.click(".community a")
    browser.see(".tile", "Round 900 of at most 5,000, end not yet known")
    stage.open()
    browser.see(".heading .badge", "done")
    browser.see(".tile", "901 of 901")


def test_the_numbers_that_a_judge_prints_are_plotted_by_round(pool, stage, browser):
    def heights():
        return browser.evaluate(".series circle", "(dot) => Number(dot.getAttribute('cy'))")

    dashboard = start_with_dashboard(pool, "ann")
    judge = f"""if ((t == 8)); then {stage.gate()}; touch stop/$t; fi
        echo "warning 404" >&2; echo "round $t: the residual is 1e-$t, gain=$((t * 3))" """
    rounds = {
        "step": {"foreach": {"t": "1..50"}, "optional_outputs": ["note/$t"], "run": "echo noise 7$t"},
        "judge": {"foreach": {"t": "2..50..2"}, "optional_outputs": ["stop/$t"], "run": judge},
    }
    browser.open(f"{dashboard.url}#/task/{pool.submit(rounds, until={'t': 'stop/$t'})}")
    browser.see_all(".series title", ["round 2: 0.01", "round 4: 1e-4", "round 6: 1e-6"])
    browser.see(".loop header", "of at most 50")
    assert browser.texts(".loop button") == ["residual", "gain"]
    first, second, third = heights()
    assert third - second == pytest.approx(second - first)  # Equal factors are equal steps down.
    assert first < second

    stage.open()
    browser.see(".loop header", "ended with round 8")
    browser.see(".loop .said", "judge[8] round 8: the residual is 1e-8, gain=24")
    browser.click(".loop button", "gain")
    assert browser.texts(".series title") == ["round 2: 6", "round 4: 12", "round 6: 18", "round 8: 24"]
    assert browser.texts(".absence .remark") == []
    browser.fill(".replay input", "0")
    assert heights() == []


def test_the_plot_of_a_long_loop_takes_in_its_settled_rounds(pool, browser):
    dashboard = start_with_dashboard(pool, "ann")
    run = "echo $((t * 2)); if ((t == 700)); then touch stop/$t; fi"
    task = pool.submit(
        {"step": {"foreach": {"t": "1..5000"}, "optional_outputs": ["stop/$t"], "run": run}}, until={"t": "stop/$t"}
    )
    pool.artel("wait", task)
    browser.open(f"{dashboard.url}#/task/{task}")
    browser.see(".loop .said", "step[700] 1400")
    assert "step[1]" not in [subtask["name"] for subtask in dashboard.get(f"tasks/{task}/graph")["subtasks"]]
    browser.see(".timeline", "settled rounds are not drawn")
    dots = browser.texts(".series title")
    assert (len(dots), dots[0], dots[-1]) == (500, "round 1: 2", "round 700: 1400")
