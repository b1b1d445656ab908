#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

Workload due_in(std::optional<Duration> deadline, Workload workload, std::optional<Duration> estimate = 10s) {
  workload.task.deadline = deadline;
  for (Rule& rule : workload.task.rules) rule.estimate = estimate;
  return workload;
}

std::size_t agents_used(const Story& story) {
  return static_cast<std::size_t>(
      std::ranges::count_if(story.agents, [&](const AgentMachine& agent) { return story.runs_on(agent) > 0; }));
}

}  // namespace

TEST_CASE("a task takes the fewest agents that meet its deadline with a margin") {
  for (const auto& [deadline, agents] : std::map<Duration, std::size_t>{{1h, 1}, {160s, 1}, {80s, 2}, {40s, 4}}) {
    Story story(8);
    story.submit(due_in(deadline, bag(12, {.work = 10s})));
    CHECK(story.finish().elapsed < deadline);
    CHECK(story.count("joined") == agents);
  }
}

TEST_CASE("a coupled task with a loose deadline needs no second member") {
  Story story(4);
  story.submit(due_in(1h, strips(4, 5, true, {.work = 10s})));
  story.finish();
  CHECK(story.count("joined") == 1);
}

TEST_CASE("a deadline that cannot be met has the task run as fast as it can") {
  Story story(8);
  story.submit(due_in(15s, strips(4, 3, true, {.work = 10s})));
  CHECK(story.finish().elapsed < 31s);
  CHECK(agents_used(story) == 4);
}

TEST_CASE("a community recruits when its estimates prove too low") {
  Story story(8);
  story.submit(due_in(100s, bag(30, {.work = 10s}), 2s));
  story.run_for(2s);
  CHECK(agents_used(story) == 1);
  CHECK(story.finish().elapsed < 100s);
  CHECK(agents_used(story) < 8);
}

TEST_CASE("a community recruits when its node slows down") {
  Story story(6);
  story.submit(due_in(300s, bag(20, {.work = 10s})));
  story.wait_for_start(5).change_speed(0.25);
  CHECK(story.finish().elapsed < 300s);
  CHECK(agents_used(story) > 1);
}

TEST_CASE("members leave once the times show that the deadline can do without them") {
  Story story(6);
  story.submit(due_in(1h, bag(60, {.work = 10s}), std::nullopt));
  story.run_for(5s);
  CHECK(agents_used(story) == 6);
  story.run_for(25s);
  CHECK(story.count("left") == 5);
  story.finish();
  CHECK(story.runs() == 60);
}

TEST_CASE("with no deadline, a community takes nobody who would not shorten it") {
  Story story(8);
  Workload workload = due_in(std::nullopt, bag(6, {.work = 10s}));
  workload.add("long", {}, {.work = 70s});
  workload.task.rules.back().estimate = 70s;
  story.submit(std::move(workload));
  CHECK(story.finish().elapsed < 71s);
  CHECK(story.count("joined") == 2);
}

TEST_CASE("a deadline that can still be met goes before one that cannot") {
  Story story(0);
  const TaskId lost = story.user.submit(due_in(5s, bag(1, {.work = 10s})));
  story.submit(due_in(15s, bag(1, {.work = 10s})));
  story.run_for(1s);
  story.start_agents(1);
  CHECK(story.finish().elapsed < 15s);
  CHECK(story.ledger(lost).ending->elapsed > 20s);
}

}  // namespace artel::sim
