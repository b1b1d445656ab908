"""The board dies, and comes back on its old folder."""

import signal

from harness import contents, wait_until, write_task
from harness.ring import CELLS, STEPS, halfway, ring, ring_results


def test_work_goes_on_without_the_board_and_run_rides_it_out(pool, stage):
    pool.start("ann", "bob")
    running = pool.background("run", write_task(ring(stage)))
    halfway(stage, 2)
    pool.kill("board")
    running.wait_to_say("does not answer")
    stage.open()
    wait_until(lambda: len(stage.counts()) == CELLS + CELLS * STEPS, "every subtask has started, with no board")
    pool.start_board()
    assert running.wait() == 0
    assert "the board is back" in running.stderr
    assert contents() == ring_results()
    assert set(stage.counts().values()) == {1}


def test_postings_and_results_survive_a_restart(pool):
    pool.start("ann")
    done = pool.submit({"old": {"outputs": ["x"], "run": "echo old > x"}})
    pool.artel("wait", done)
    story = pool.events(done, "finished")
    waiting = pool.submit({"new": {"tags": ["bob"], "outputs": ["x"], "run": "echo new > x"}})
    pool.kill("board", "ann")
    pool.start_board()
    assert pool.finish(done) == {"x": "old\n"}
    assert pool.events(done, "finished") == story
    pool.start_agent("bob")
    assert pool.finish(waiting) == {"x": "new\n"}


def test_everything_dies_at_once(pool, stage):
    pool.start("ann", "bob", quick=True)
    task = pool.submit(ring(stage))
    halfway(stage, 2)
    pool.kill("board", "ann", "bob")
    stage.open()
    pool.start_agent("cat")
    pool.start_board()
    assert pool.finish(task) == ring_results()


def test_a_timeout_holds_while_the_board_is_frozen(pool):
    pool.start()
    waiting = pool.background("wait", pool.submit({"one": {"run": "true"}}), "--timeout", "4s")
    waiting.wait_to_say("no agent")
    pool.daemons["board"].signal(signal.SIGSTOP)
    assert waiting.wait() == 124
