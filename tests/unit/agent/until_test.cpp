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

TEST_CASE("settling keeps whatever a later round, or what follows the loop, will read") {
  // The checker holds each run's inputs against those that it has in the unrolled task.
  for (const char* reader : {
           "foreach: {t: 300..9999}, inputs: u/$((t-300)), outputs: r/$t",
           "foreach: {t: 1..9999}, inputs: u/$((t/2)), outputs: r/$t",
           "foreach: {t: 7..9999}, inputs: u/$((t%7)), outputs: r/$t",
           "foreach: {t: 1..9999}, inputs: u/1, outputs: r/$t",
           "foreach: {t: 1..9999, lag: 0..1}, inputs: u/$((t-lag*t/3)), outputs: r/$t/$lag",
           "foreach: {t: 400..9999..400}, inputs: 'u/*00', outputs: r/$t",
           "inputs: ['u/*5', u/$((t-500))], outputs: r/all",
           "foreach: {i: 1..$t..100}, inputs: u/$i, outputs: r/$i",
       }) {
    CAPTURE(std::string(reader));
    Story story(2);
    story.submit(until_loops(std::string(R"(
until: {t: stop/$t}
subtasks:
  init: {run: init, inputs: seed, outputs: u/0}
  step: {run: step, foreach: {t: 1..9999}, inputs: u/$((t-1)), outputs: u/$t, optional_outputs: stop/$t}
  read: {run: read, )") + reader +
                                 "}",
                             {1100}, {.work = 10ms}));
    story.finish();
  }
}

TEST_CASE("with the board down, rounds are settled all the same") {
  Story story(2);
  story.submit(solver_until(7500, {.work = 1ms}));
  run_to_subtask(story, 100);
  story.kill(story.boards[0]);
  story.run_for(1min);
  CHECK(story.runs() == 2 + (3 * 7500) + 1);
  for (const AgentMachine& agent : story.agents) CHECK(agent.disk.files.size() < 5000);
  story.heal();
  story.finish();
}

}  // namespace artel::sim
