#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

AgentMachine& start_guest(Story& story, const OwnerLimits& limits) {
  AgentMachine& agent = story.add_agent();
  agent.limits = limits;
  agent.start();
  return agent;
}

/// Returns how long it took.
Duration wait_until_gone(Story& story, const AgentMachine& agent) {
  const Duration since = story.now();
  REQUIRE(story.run_until([&] { return !agent.is_up(); }, 10min));
  return story.now() - since;
}

}  // namespace

TEST_CASE("a lone agent that is shut down finishes its run, parks what is wanted, and nothing runs twice") {
  Story story(1);
  story.submit(strips(1, 10, false, {.work = 400ms, .output_bytes = 1'000'000}));  // Not dear to make again.
  AgentMachine& agent = story.wait_for_start(4);
  agent.shut_down();
  CHECK(wait_until_gone(story, agent) < 500ms);
  CHECK(story.runs() == 5);
  CHECK(story.board.disk.files.contains(story.runs(4).front().wrote.begin()->second));
  CHECK_FALSE(story.board.disk.files.contains(story.runs(3).front().wrote.begin()->second));
  story.start_agents(1);
  story.finish();
  CHECK(story.runs() == 10);
}

TEST_CASE("an agent parks nothing that a member who stays holds too") {
  Story story(2);
  Workload workload;
  const SubtaskId make = workload.add("make", {});
  workload.add("long", {make}, {.work = 20s});
  workload.add("short", {make}, {.work = 5s});
  story.submit(std::move(workload));
  story.wait_for_start(1);
  AgentMachine& agent = story.wait_for_start(2);
  agent.shut_down();
  CHECK(wait_until_gone(story, agent) < 5100ms);
  story.finish();
  CHECK_FALSE(story.board.disk.files.contains(story.runs(0).front().wrote.begin()->second));
}

TEST_CASE("of agents that all leave at once, none counts on another's copy") {
  Story story(0);
  for (int count = 0; count < 3; ++count) start_guest(story, {.grace = 0s});
  story.world.network.faults.latency = 20ms;
  Workload workload;
  const SubtaskId make = workload.add("make", {});
  for (const char* name : {"a", "b", "c"}) workload.add(name, {make}, {.work = 20s});
  story.submit(std::move(workload));
  for (const std::size_t subtask : {1, 2, 3}) story.wait_for_start(subtask);
  story.run_for(1s);
  story.note_fault();
  for (AgentMachine& agent : story.agents) agent.shut_down();
  for (AgentMachine& agent : story.agents) wait_until_gone(story, agent);
  story.start_agents(3);
  story.finish();
  CHECK(story.runs(0).size() == 1);
}

TEST_CASE("a run that outlasts the grace is stopped, and counts against nothing") {
  Story story(1);
  story.submit(bag(1, {.work = 1min}));
  story.note_fault();
  for (std::size_t attempt = 1; attempt <= 6; ++attempt) {
    AgentMachine& agent = story.wait_for_start(0, attempt);
    agent.shut_down();
    const Duration took = wait_until_gone(story, agent);
    CHECK((took >= 10s && took < 10100ms));
    agent.start();
  }
  story.finish();
  CHECK(story.count("stopped") == 6);
  CHECK(story.count("lost") == 0);
}

TEST_CASE("parking is bounded in time, and does not wait for a board that is down") {
  for (const bool board_is_down : {false, true}) {
    Story story(1);
    story.submit(strips(1, 3, false, {.output_bytes = 100'000'000'000}));
    AgentMachine& agent = story.wait_for_start(1);
    if (board_is_down) story.kill(story.board);
    agent.shut_down();
    const Duration took = wait_until_gone(story, agent);
    CHECK((board_is_down ? took < 8s : took >= 70s && took < 71s));
  }
}

TEST_CASE("an agent is gone by its time limit, even if the board is silent, and has worked for most of it") {
  for (const bool board_is_silent : {false, true}) {
    Story story(0);
    AgentMachine& agent = start_guest(story, {.time_limit = 40s});
    story.submit(strips(1, 60, false, {.work = 900ms}));
    story.run_for(27s);
    if (board_is_silent) story.isolate(agent);
    wait_until_gone(story, agent);
    CHECK(story.now() < 40s);
    CHECK(story.runs() > 30);
    if (board_is_silent) continue;
    story.start_agents(1);
    story.finish();
    CHECK(story.runs() == 60);
  }
}

TEST_CASE("the idle timeout counts from the last work") {
  Story story(0);
  const AgentMachine& agent = start_guest(story, {.idle_timeout = 5s});
  story.run_for(4s);
  story.submit(bag(1, {.work = 20s}));
  const Duration took = wait_until_gone(story, agent);
  CHECK((took > 24s && took < 26s));
  story.finish();
}

TEST_CASE("an agent works only while its owner is away") {
  Story story(0);
  AgentMachine& agent = start_guest(story, {.when_idle = true});
  story.submit(strips(1, 10, false, {}));
  story.run_for(1min);
  CHECK(story.runs() == 0);
  agent.see_owner(false);
  story.wait_for_start(3);
  agent.see_owner(true);
  story.run_for(4min);
  CHECK(story.count("finished") == 3);
  CHECK(story.count("left") == 0);
  story.run_for(2min);
  CHECK(story.runs() == 4);
  CHECK(story.count("left", "yields to its owner") == 1);
  agent.see_owner(false);
  story.wait_for_start(6);
  agent.see_owner(true);  // Only for a moment, so the seat is kept.
  story.run_for(100ms);
  agent.see_owner(false);
  story.finish();
  CHECK(story.runs() == 10);
  CHECK(story.count("left") == 1);
}

TEST_CASE("an agent keeps to its disk budget, with files that are read or delivered going first") {
  for (const Workload& workload :
       {strips(1, 50, false, {.output_bytes = 1'000'000}), bag(50, {.output_bytes = 1'000'000})}) {
    Story story(0);
    const AgentMachine& agent = start_guest(story, {.disk = 5'500'000});
    story.submit(workload);
    CHECK_FALSE(story.run_until([&] { return agent.disk.files.size() > 7; }, 1min));
    story.finish();
    CHECK(story.runs() == 50);
    CHECK(agent.disk.files.contains(story.runs(49).front().wrote.begin()->second));
  }
}

TEST_CASE("an agent that restarts over its disk budget keeps the files that its task wants") {
  Story story(0);
  AgentMachine& agent = start_guest(story, {.disk = 1});
  story.submit(strips(1, 10, false, {}));
  story.wait_for_start(8);
  story.run_for(500ms);
  story.kill(agent);
  agent.start();
  story.finish();
  CHECK(story.runs() == 11);
}

TEST_CASE("files that are wanted stay whatever the budget, and no copy is fetched ahead beyond it") {
  Story story(1);
  Workload workload = bag(10, {.output_bytes = 1'000'000});
  for (Rule& rule : workload.task.rules) rule.needs.tags = {"maker"};
  std::vector<SubtaskId> all;
  for (const SubtaskId subtask : workload.task.subtasks.ids()) all.push_back(subtask);
  workload.task.rules[workload.task.subtasks[workload.add("gather", all)].rule].needs.tags = {"maker"};
  AgentMachine& spare = story.agents.front();
  spare.limits.disk = 1'500'000;
  spare.crash(false);
  spare.start();
  AgentMachine& maker = story.add_agent({.tags = {"maker"}});
  maker.limits.disk = 1;
  maker.start();
  story.submit(std::move(workload));
  story.wait_for_start(10);
  CHECK(spare.disk.files.contains(story.ledger(story.task).graph_blob.digest));
  CHECK(spare.disk.files.size() == 3);
  story.finish();
  CHECK(story.runs() == 11);
}

}  // namespace artel::sim
