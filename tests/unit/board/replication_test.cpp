#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

void part(Story& story, const Machine& one, const Machine& other) {
  story.note_fault();
  story.world.network.cut(one, other);
  story.world.network.cut(other, one);
}

void wait_for_ending(Story& story, const BoardMachine& board) {
  REQUIRE(story.run_until([&] { return board.has_ended(story.task); }, 5min));
}

}  // namespace

TEST_CASE("three boards make one community, and each ends up with the results") {
  Story story(4, {}, 3);
  story.submit(bag(12, {}));
  const Ending& ending = story.finish();
  CHECK(story.runs() == 12);
  CHECK(story.ledger(story.task).endings.size() == 1);
  for (const BoardMachine& board : story.boards) CHECK(board.disk.files.contains(ending.manifest.at(11).blob.digest));
}

TEST_CASE("a task outlives its home board, and takes on newcomers without it") {
  Story story(2, {}, 2);
  story.submit(strips(3, 10, true, {}));
  story.run_for(2500ms);
  story.note_fault();
  story.board.destroy();
  story.start_agents(1);
  story.finish();
  CHECK(story.runs() == 30);
  CHECK(story.runs_on(story.agents[2]) > 0);
}

TEST_CASE("a frozen board holds a task up for seconds") {
  Story story(2, {}, 2);
  story.submit(bag(4, {}));
  story.run_for(1500ms);
  story.note_fault();
  story.board.pause();
  CHECK(story.run_until([&] { return story.boards[1].has_ended(story.task); }, 6s));
  story.heal();
  story.finish();
  CHECK(story.runs() == 4);
}

TEST_CASE("a board that has an ending from its sibling stops offering the task") {
  Story story(1, {}, 2);
  Workload unfit = bag(1, {});
  for (Rule& rule : unfit.task.rules) rule.needs.gpus = 1;
  story.submit(unfit);
  story.run_for(2s);
  story.user.cancel(story.task);
  for (BoardMachine& board : story.boards) wait_for_ending(story, board);
  std::size_t offers = 0;
  story.world.network.filter = [&](const Machine& /*from*/, const Machine& /*to*/, const Message& message) {
    if (const auto* notices = std::get_if<Notices>(&message)) offers += notices->notices.size();
    return true;
  };
  story.start_agents(1, {.cores = 1, .gpus = 1});
  story.run_for(3s);
  CHECK(offers == 0);
}

TEST_CASE("a home board that missed the ending invites nobody when it is back") {
  Story story(2, {}, 2);
  story.submit(bag(6, {}));
  story.run_for(1500ms);
  story.kill(story.board);
  wait_for_ending(story, story.boards[1]);
  story.run_for(5s);
  std::set<std::size_t> notices_sent;
  story.world.network.filter = [&](const Machine& from, const Machine& /*to*/, const Message& message) {
    if (const auto* notices = std::get_if<Notices>(&message); notices != nullptr && &from == &story.board)
      notices_sent.insert(notices->notices.size());
    return true;
  };
  story.board.start();
  story.finish();
  CHECK(notices_sent == std::set<std::size_t>{0});
  CHECK(story.runs() == 6);
}

TEST_CASE("a board that never heard of a task catches up on it, journals and all") {
  Story story(2, {}, 2);
  story.kill(story.board);
  story.submit(bag(6, {}));
  wait_for_ending(story, story.boards[1]);
  story.board.start();
  story.finish();
  CHECK(story.count("finished") == 6);
}

TEST_CASE("two communities, one on each side of a partition, merge when it heals") {
  Story story(0, {}, 2);
  story.submit(bag(40, {}));
  story.run_for(1s);
  AgentMachine& east = story.add_agent();
  AgentMachine& west = story.add_agent();
  for (const Machine* one : std::array<Machine*, 2>{&east, &story.board}) {
    for (const Machine* other : std::array<Machine*, 2>{&west, &story.boards[1]}) part(story, *one, *other);
  }
  east.start();
  west.start();
  story.run_for(10s);
  REQUIRE(story.runs_on(east) > 0);
  REQUIRE(story.runs_on(west) > 0);
  story.heal();
  story.finish();
  CHECK(story.runs() <= 52);  // Apart, they would make 80.
}

TEST_CASE("results on a board that a newcomer cannot reach are fetched by its own, not made again") {
  Story story(1, {}, 2);
  story.submit(bag(6, {}));
  story.wait_for_start(3);
  story.run_for(900ms);
  story.kill(story.agents[0]);
  AgentMachine& newcomer = story.add_agent();
  part(story, newcomer, story.board);
  newcomer.start();
  story.finish();
  CHECK(story.runs() == 7);
}

TEST_CASE("an ending that is lost with its board is made again, though the agents remember it") {
  Story story(3, {}, 2);
  story.submit(bag(9, {}));
  story.run_for(1500ms);
  part(story, story.board, story.boards[1]);
  wait_for_ending(story, story.board);
  story.run_for(10ms);
  story.board.destroy();
  story.heal();
  wait_for_ending(story, story.boards[1]);
  story.finish();
}

TEST_CASE("a board whose copy of the graph goes bad takes its sibling's") {
  Story story(0, {}, 2);
  story.submit(bag(2, {}));
  story.run_for(1s);
  story.board.disk.damaged.insert(story.ledger(story.task).graph_blob.digest);
  story.start_agents(1);
  story.finish();
}

TEST_CASE("a board asks its sibling for a graph again, though the sibling lacked it the time before") {
  Story story(1, {}, 2);
  story.submit(bag(60, {}));
  story.run_for(2s);
  story.note_fault();
  const Digest graph = story.ledger(story.task).graph_blob.digest;
  for (BoardMachine& board : story.boards) board.disk.damaged.insert(graph);
  story.start_agents(1);
  REQUIRE(story.run_until([&] { return story.runs_on(story.agents[1]) > 0; }, 20s));

  for (AgentMachine& agent : story.agents) story.kill(agent);
  story.boards[1].disk.write(graph);
  story.board.disk.damaged.insert(graph);
  story.run_for(10s);
  story.start_agents(1);
  story.finish();
  CHECK(story.board.disk.read(graph));
}

TEST_CASE("a board forgets an ended task in time, with its files, and keeps an open one") {
  Story story(1, {}, 1, 1h);
  Workload unfit = bag(1, {});
  unfit.task.rules[RuleId{0}].needs.gpus = 1;
  const TaskId open = story.user.submit(std::move(unfit));
  story.submit(bag(3, {}));
  wait_for_ending(story, story.board);
  story.run_for(59min);
  CHECK(story.board.record(story.task) != nullptr);
  story.run_for(8min);
  CHECK(story.board.has_forgotten(story.task));
  CHECK(story.board.disk.files == BoardMachine::files_of(*story.board.record(open)));
}

TEST_CASE("a forgotten task does not come back from a board that slept through its ending") {
  Story story(1, {}, 2, 10s);
  story.submit(bag(3, {}));
  story.run_for(1500ms);
  story.kill(story.boards[1]);
  REQUIRE(story.run_until([&] { return story.board.has_forgotten(story.task); }, 1min));
  story.kill(story.board);
  story.heal();
  story.finish();
  CHECK(story.runs() == 3);
  for (const BoardMachine& board : story.boards) CHECK(board.disk.files.empty());
}

TEST_CASE("a file that a leaving agent parked stays until its task ends, and no longer") {
  Story story(1, {}, 1, 20s);
  story.submit(strips(1, 4, false, {.work = 400ms}));  // Not dear to make again.
  story.wait_for_start(1).shut_down();
  story.run_for(7h);
  const Digest parked = story.runs(1).at(0).wrote.begin()->second;
  REQUIRE(story.board.disk.files.contains(parked));
  story.start_agents(1);
  wait_for_ending(story, story.board);
  story.run_for(5s);
  CHECK(story.runs() == 4);
  CHECK(story.board.disk.files == BoardMachine::files_of(*story.board.record(story.task)));
}

}  // namespace artel::sim
