#include "tests/unit/story.hpp"

namespace artel::sim {

TEST_CASE("results that a power cut damaged on the board are uploaded again") {
  Story story(2);
  story.submit(bag(20, {}));
  story.run_for(8500ms);
  story.note_fault();
  story.board.crash(true);
  REQUIRE_FALSE(story.board.disk.damaged.empty());
  story.board.start();
  for (const ResultFile& result : story.finish().manifest) CHECK(story.board.disk.read(result.blob.digest));
  CHECK(story.runs() == 20);
}

TEST_CASE("boards that have lost a task take it back from its members, with all that is done") {
  for (const std::size_t board_count : {1, 3}) {
    CAPTURE(board_count);
    Story story(3, {}, board_count);
    story.submit(strips(4, 20, true, {}));
    story.run_for(5500ms);
    story.note_fault();
    for (BoardMachine& board : story.boards) board.lose_disk();
    story.heal();
    REQUIRE(story.run_until([&] { return story.board.record(story.task) != nullptr; }, 10s));
    story.start_agents(1);
    story.finish();
    CHECK(story.runs() == 80);
    CHECK(story.runs_on(story.agents[3]) > 0);
  }
}

TEST_CASE("a board that has taken a task back gets its finished results again, while their holders are there") {
  Story story(2);
  story.submit(bag(20, {}));
  story.run_for(3500ms);
  const std::set<Digest> before = story.board.disk.files;
  REQUIRE(before.size() > 4);
  story.note_fault();
  story.board.lose_disk();
  story.board.start();
  CHECK(story.run_until([&] { return std::ranges::includes(story.board.disk.files, before); }, 3s));
  story.finish();
}

TEST_CASE("a lone board whose copy of a graph has gone bad gets it from a member, so that others can join") {
  Story story(1);
  story.submit(bag(60, {}));
  story.run_for(2s);
  story.note_fault();
  story.board.disk.damaged.insert(story.ledger(story.task).graph_blob.digest);
  story.start_agents(1);
  story.finish();
  CHECK(story.runs_on(story.agents[1]) > 10);
}

TEST_CASE("a board past its limit on history keeps a snapshot, on which it restarts and seats a newcomer") {
  const auto plans_kept = [](std::size_t history_bytes) {
    Story story(1);
    story.board.crash(false);
    story.world.history_bytes = history_bytes;
    story.board.start();
    story.submit(bag(200, {.work = 2s}));
    const auto come_and_go = [&story] {
      AgentMachine& guest = story.add_agent();
      guest.start();
      REQUIRE(story.run_until([&] { return guest.is_computing(); }, 10s));
      story.run_for(3s);
      story.kill(guest);
    };
    for (int guest = 0; guest < 40; ++guest) come_and_go();
    story.kill(story.board);
    story.board.start();
    come_and_go();
    const std::size_t plans = story.count("reshuffled");
    CHECK(story.count("joined") == 42);
    story.finish();
    return plans;
  };
  CHECK(plans_kept(0) < plans_kept(history_bytes_default) / 4);
}

TEST_CASE("a board that has not heard of a task waits for the one that has its shipped files") {
  Story story(1, {}, 2);
  Workload workload = strips(1, 30, false, {});
  workload.task.subtasks.back().inputs.push_back(workload.ship(1000));
  story.kill(story.boards[1]);
  story.submit(std::move(workload));
  story.run_for(1500ms);
  story.kill(story.board);
  story.boards[1].start();
  story.run_for(1min);
  CHECK(story.boards[1].record(story.task) == nullptr);
  story.heal();
  story.finish();
  CHECK(story.runs() == 30);
}

}  // namespace artel::sim
