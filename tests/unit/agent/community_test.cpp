#include "tests/unit/story.hpp"

namespace artel::sim {

TEST_CASE("a community grows only as far as the task is wide") {
  Story story(8);
  story.submit(strips(3, 5, true, {}));
  CHECK(story.finish().elapsed < 5100ms);
  CHECK(story.count("joined") == 3);
}

TEST_CASE("a member with nothing left to do leaves, and serves the next task") {
  Story story(4);
  Workload workload = bag(4, {});
  workload.add("tail", {SubtaskId{0}, SubtaskId{1}, SubtaskId{2}, SubtaskId{3}}, {.work = 30s});
  story.submit(std::move(workload));
  story.run_for(5s);
  CHECK(story.count("left") == 2);  // One stays with the worker, to hold copies.
  const TaskId next = story.user.submit(bag(3, {}));
  story.finish();
  CHECK(story.ledger(next).ending->elapsed < 1100ms);
}

TEST_CASE("one agent holds seats in several tasks at once") {
  Story story(1, {.cores = 4});
  story.submit(bag(2, {}));
  const TaskId other = story.user.submit(bag(2, {}));
  CHECK(story.finish().elapsed < 1100ms);
  CHECK(story.ledger(other).ending->elapsed < 1100ms);
}

TEST_CASE("a task that waits for a rare node holds no cores meanwhile") {
  Story story(1);
  Workload workload;
  const SubtaskId prepare = workload.add("prepare", {});
  workload.add("report", {workload.add("train", {prepare})});
  workload.task.rules[RuleId{1}].needs.gpus = 1;
  story.submit(std::move(workload));
  story.run_for(3s);
  const TaskId other = story.user.submit(bag(1, {}));
  REQUIRE(story.run_until([&] { return story.ledger(other).ending.has_value(); }, 2s));
  story.start_agents(1, {.gpus = 1});
  story.finish();
}

TEST_CASE("the plan keeps a large file where it was made") {
  Story story(2);
  story.submit(strips(2, 10, false, {.work = 100ms, .output_bytes = 500'000'000}));
  story.finish();
  for (std::size_t subtask = 2; subtask < 20; ++subtask) {
    CHECK(story.runs(subtask).front().agent == story.runs(subtask - 2).front().agent);
  }
}

TEST_CASE("a graph beyond one plan's horizon is planned piece by piece") {
  Story story(4);
  story.submit(strips(4, 8000, false, {.work = 5ms, .writes_blank = true}));
  CHECK(story.finish().elapsed < 41s);
  CHECK(story.count("reshuffled", "running out") > 0);
}

TEST_CASE("a request for work that crosses the plan's hand-over gets no second share") {
  Story story(2);
  std::vector<std::function<void()>> late_asks;
  story.world.network.filter = [&](const Machine& from, const Machine& to, const Message& message) {
    if (!std::holds_alternative<Ask>(message)) return true;
    late_asks.emplace_back([&, message] { story.world.network.send(story.agent(from.name), to.address, message); });
    return false;
  };
  story.submit(bag(12, {.work = 10s}));
  REQUIRE(story.run_until([&] { return story.count("handed-over", "as planned") > 0; }, 5s));
  REQUIRE_FALSE(late_asks.empty());

  story.world.network.filter = {};
  late_asks.front()();

  story.run_for(5s);
  CHECK(story.count("handed-over", "had a free core") == 0);
}

TEST_CASE("a slow link is blamed on its own node, whichever member that is") {
  for (std::size_t slow = 0; slow < 3; ++slow) {
    CAPTURE(slow);
    Story story(3);
    story.agents[slow].bytes_per_second = 1.25e6;
    story.submit(strips(3, 13, true, {.work = 100ms, .output_bytes = 1'250'000}));

    story.finish();
    CHECK(story.runs_on(story.agents[slow]) <= 5);
    for (const TaskEvent& event : story.events("offered")) {
      if (event.reason.find("link") != std::string::npos) CHECK(event.agent == story.agents[slow].name);
    }
  }
}

}  // namespace artel::sim
