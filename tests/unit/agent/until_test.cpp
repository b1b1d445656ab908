#include "sim/world/fan_out.hpp"
#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

Workload solver_until(std::int64_t last_round, Behaviour behaviour = {.work = 10ms}) {
  const std::string source = R"(
until: {t: stop/$t}
subtasks:
  init: {run: init, foreach: {p: 1..2}, inputs: seed, outputs: u/0/$p}
  step: {run: step, foreach: {t: 1..1000000000, p: 1..2}, inputs: 'u/$((t-1))/*', outputs: u/$t/$p}
  judge: {run: judge, foreach: {t: 1..1000000000}, inputs: 'u/$t/*', optional_outputs: stop/$t}
  draw: {run: draw, inputs: 'u/$t/*', outputs: picture}
)";
  return until_loops(source, {last_round}, behaviour);
}

void run_to_subtask(Story& story, std::size_t count) {
  while (story.runs() < count) story.run_for(100ms);
}

void wipe_agents(Story& story) {
  for (AgentMachine& agent : story.agents) {
    story.kill(agent);
    agent.disk.files.clear();
    agent.start();
  }
}

}  // namespace

TEST_CASE("a long loop runs each subtask once, and keeps few files") {
  Story story(2);
  story.submit(solver_until(1500));
  story.finish();
  CHECK(story.runs() == 2 + (3 * 1500) + 1);
  for (const AgentMachine& agent : story.agents) CHECK(agent.disk.files.size() < 800);
  CHECK(story.count("reshuffled") <= 2);
}

TEST_CASE("a loop that loses all its agents goes back no further than its last snapshot") {
  Story story(2);
  story.submit(solver_until(1000, {.work = 10ms, .varies = true}));
  run_to_subtask(story, 2500);
  wipe_agents(story);
  story.finish();
  CHECK(story.runs() < 3003 + 800);
  CHECK(story.count("restarted") == 0);
}

TEST_CASE("a loop whose settled state is lost everywhere begins again") {
  Story story(2);
  story.submit(solver_until(1000, {.work = 10ms, .varies = true}));
  run_to_subtask(story, 2500);
  const Ledger& ledger = story.ledger(story.task);
  for (const std::vector<RunRecord>& runs : ledger.runs) {
    for (const RunRecord& run : runs) {
      for (const auto& [file, digest] : run.wrote) story.boards[0].disk.files.erase(digest);
    }
  }
  story.world.checker.faults.damaged_board = true;
  wipe_agents(story);
  story.finish();
  CHECK(story.count("restarted") == 1);
}

TEST_CASE("a loop runs to its end with the board down") {
  Story story(2);
  story.submit(solver_until(600));
  run_to_subtask(story, 100);
  story.kill(story.boards[0]);
  story.run_for(1min);
  CHECK(story.runs() == 2 + (3 * 600) + 1);
  story.heal();
  story.finish();
}

}  // namespace artel::sim
