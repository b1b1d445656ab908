#include "sim/soak/schedule.hpp"
#include "tests/unit/story.hpp"

namespace artel::sim {

TEST_CASE("a killed agent's subtask runs elsewhere at once, and nothing that had finished is run again") {
  Story story(4);
  story.submit(strips(4, 10, false, {.work = 1s, .output_bytes = 1'000'000}));
  AgentMachine& victim = story.wait_for_start(20);
  story.run_for(500ms);
  story.add_agent().start();

  story.kill(victim);

  const Duration killed = story.now();
  story.wait_for_start(20, 2);
  CHECK(story.now() - killed < 600ms);
  story.finish();
  CHECK(story.runs() == 41);
  CHECK(story.count("reshuffled", victim.name + " was lost") == 1);
}

TEST_CASE("the survivors take turns at a lost member's chain, and end in the fewest whole rounds") {
  Story story(4);
  story.submit(strips(4, 20, false, {.work = 1s, .output_bytes = 1'000'000}));
  AgentMachine& victim = story.wait_for_start(40);
  story.run_for(400ms);

  story.kill(victim);

  CHECK(story.finish().elapsed < 24500ms);  // 10 rounds, and then 14 for 40 steps on 3 cores.
  CHECK(story.runs() == 81);
}

TEST_CASE("a frozen agent is lost within three seconds, and returns when thawed") {
  Story story(3);
  story.submit(bag(60, {}));
  story.run_for(2s);
  story.note_fault();
  story.agents[1].pause();

  CHECK(story.run_until([&] { return story.count("lost") == 1; }, 3100ms));
  story.run_for(2s);
  story.agents[1].resume();

  story.finish();
  CHECK(story.count("lost") == 1);  // It blames nobody for its own pause.
  CHECK(story.count("returned") == 1);
}

TEST_CASE("a member that only one other cannot reach is not lost") {
  Story story(3);
  story.submit(bag(90, {}));
  story.run_for(2s);
  story.world.network.cut(story.agents[0], story.agents[1]);
  story.world.network.cut(story.agents[1], story.agents[0]);
  story.finish();
  CHECK(story.count("lost") == 0);
}

TEST_CASE("a chain, which keeps one agent busy, recruits another to hold copies") {
  Story story(2);
  story.submit(strips(1, 10, false, {}));
  AgentMachine& worker = story.wait_for_start(6);
  story.run_for(500ms);
  story.kill(worker);
  story.finish();
  CHECK(story.runs() == 11);
}

TEST_CASE("a board that is left with a member's journal, and not the founder's, has the community founded again") {
  Story story(1);
  story.note_fault();
  story.world.network.filter = [](const Machine& from, const Machine& to, const Message& /*message*/) {
    return from.role != Role::board || to.role != Role::agent;
  };
  story.submit(bag(3, {}));
  story.run_for(1s);
  const SeatId gone{7};
  const Span joining{.seat = gone, .entries = {Entry{0s, Joined{.agent = "gone", .address = "nowhere"}}}};
  story.world.network.send(story.agents[0], story.board.address,
                           Sync{.task = story.task, .from = gone, .spans = {joining}});
  REQUIRE(story.run_until([&] { return story.count("joined") == 1; }, 1s));

  story.world.network.filter = {};

  story.finish();
  CHECK(story.count("joined", "as founder") == 1);
}

TEST_CASE("when every member dies, newcomers go on from the board's journals and results") {
  Story story(2);
  story.submit(bag(10, {}));
  story.run_for(3500ms);
  for (AgentMachine& agent : story.agents) story.kill(agent);
  story.start_agents(1);
  story.finish();
  CHECK(story.runs() == 12);
}

TEST_CASE("an agent that is restarted on its old folder brings its files back") {
  Story story(1);
  story.submit(strips(1, 10, false, {}));
  AgentMachine& agent = story.wait_for_start(6);
  story.run_for(500ms);
  story.kill(agent);
  agent.start();
  story.finish();
  CHECK(story.runs() == 11);
}

TEST_CASE("a community works on without its board, survives a loss, and delivers when the board is back") {
  Story story(3);
  story.submit(strips(3, 10, true, {}));
  story.run_for(2500ms);
  story.kill(story.board);
  story.kill(story.agents[0]);
  story.run_for(1min);
  CHECK(story.runs(29).back().outcome == RunOutcome::succeeded);
  story.board.start();
  story.finish();
  CHECK(story.runs() == 31);
}

TEST_CASE("a subtask that keeps killing its agents fails by name, and the rest finish") {
  Story story(2, {.cores = 4});
  Workload workload = bag(7, {.work = 2s});
  workload.add("deadly", {}, {.work = 100ms, .kills_agent = true});
  story.submit(std::move(workload));
  const Ending& ending = story.finish(TaskStatus::failed);
  CHECK(ending.reason == "deadly failed");
  CHECK(ending.manifest.size() == 7);
  CHECK(story.count("failed", "agents died while running it") == 1);
  CHECK(story.runs(7).size() <= 6);  // The pool is new, and one death has no member to notice it.
}

TEST_CASE("losing an agent spends none of a subtask's retries") {
  Story story(2);
  Workload workload;
  workload.add("flaky", {}, {.failures = 1});
  workload.task.rules[RuleId{0}].retries = 1;
  story.submit(std::move(workload));
  AgentMachine& agent = story.wait_for_start(0);
  story.run_for(500ms);
  story.kill(agent);
  story.finish();
  CHECK(story.runs() == 3);
}

TEST_CASE("a subtask that fills the disk again and again fails by name") {
  Story story(1);
  story.submit(bag(1, {}));
  for (std::size_t attempt = 1; attempt <= 5; ++attempt) {
    AgentMachine& agent = story.wait_for_start(0, attempt);
    story.note_fault();
    agent.disk.full = true;
    story.run_for(1100ms);
    agent.disk.full = false;
  }
  story.finish(TaskStatus::failed);
  CHECK(story.count("failed", "ran out of disk space 5 times") == 1);
}

TEST_CASE("a slowed node is measured, and sheds work") {
  Story story(3);
  story.submit(strips(6, 40, true, {.work = 300ms}));
  story.run_for(3s);
  AgentMachine& slowed = story.agents[1];
  const std::size_t before = story.runs_on(slowed);
  slowed.speed = 0.2;
  const Ending& ending = story.finish();
  CHECK(story.count("reshuffled", "agent-2 slowed to speed 0.20") == 1);
  CHECK(story.runs_on(slowed) - before < 30);
  CHECK(ending.elapsed < 45s);  // Keeping its share, it would take 105 s.
}

TEST_CASE("a straggler gets a backup, though its community had dwindled to one") {
  Story story(3);
  story.submit(bag(7, {}));
  story.run_for(1500ms);
  for (AgentMachine& agent : story.agents) agent.speed = 0.01;
  AgentMachine* slow = nullptr;
  REQUIRE(story.run_until([&] { return story.runs() == 7; }, 1s));
  for (std::size_t subtask = 0; subtask < 7; ++subtask) {
    if (story.runs(subtask).back().started > 1500ms) slow = &story.agent(story.runs(subtask).back().agent);
  }
  for (AgentMachine& agent : story.agents) agent.speed = &agent == slow ? 0.01 : 1;
  CHECK(story.finish().elapsed < 9s);
  CHECK(story.count("reshuffled", "gets a backup") == 1);
}

TEST_CASE("a run gets one backup, and none for being two seconds late") {
  const auto runs_of_one_that_takes = [](Duration work) {
    Story story(6);
    Workload workload = bag(12, {.work = 100ms});
    workload.behaviours[SubtaskId{0}].work = work;
    story.submit(std::move(workload));
    story.finish();
    CHECK(story.count("offered", "slowed") == 0);
    return story.runs(0).size();
  };
  CHECK(runs_of_one_that_takes(2100ms) == 1);
  CHECK(runs_of_one_that_takes(2min) == 2);
}

TEST_CASE("a schedule replays identically") {
  std::set<std::uint64_t> checksums;
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    const std::uint64_t checksum = run_schedule(seed).checksum;
    CHECK(run_schedule(seed, [](const std::string&) {}).checksum == checksum);
    checksums.insert(checksum);
  }
  CHECK(checksums.size() == 30);
}

TEST_CASE("a history of very short steps outlives every member that first held it") {
  Story story(3);
  Workload workload = strips(3, 100, true, {.work = 1ms});
  std::vector<SubtaskId> all;
  for (const SubtaskId step : workload.task.subtasks.ids()) all.push_back(step);
  for (const char* name : {"long1", "long2", "long3"}) all.push_back(workload.add(name, {all[299]}, {.work = 1min}));
  workload.add("gather", all);
  story.submit(std::move(workload));
  for (std::size_t first = 0; first < 3; ++first) {
    story.run_for(5s);
    story.kill(story.agents[first]);
    story.start_agents(1);
  }
  story.finish();
  CHECK(story.runs() < 320);
}

}  // namespace artel::sim
