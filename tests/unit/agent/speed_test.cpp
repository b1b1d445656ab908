#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

Workload with_a_worker(Workload workload) {
  workload.task.rules.front().is_worker = true;
  return workload;
}

/// A bag of one rule, with so many subtasks of each length in turn.
Workload bag_of(std::initializer_list<std::pair<std::size_t, Duration>> parts) {
  std::vector<Duration> works;
  for (const auto& [count, work] : parts) works.insert(works.end(), count, work);
  Workload workload = bag(works.size(), {});
  for (const SubtaskId subtask : workload.behaviours.ids())
    workload.behaviours[subtask].work = works[index_of(subtask)];
  return workload;
}

/// Until the agents have left it. Another task may follow.
void run_through(Story& story, Workload workload) {
  story.submit(std::move(workload));
  REQUIRE(story.ends_within(10min));
  story.run_for(2s);
}

/// The time of a ring that needs two nodes of one speed to end in 20 s.
Duration time_of_the_next_ring(Story& story) {
  story.submit(ring(2, 20, {}));
  return story.finish().elapsed;
}

}  // namespace

TEST_CASE("a worker's start-up makes no node look fast") {
  for (const std::uint32_t cores : {1, 4}) {
    CAPTURE(cores);
    Story story(2, {.cores = cores});
    story.submit(with_a_worker(ring(std::size_t{2} * cores, 30, {.start_up = 20s})));
    CHECK(story.finish().elapsed < 52s);
    CHECK(story.count("offered", "speed") == 0);
  }
}

TEST_CASE("a newcomer is given the time that a worker took to start, and is not taken for slow") {
  for (const std::uint32_t cores : {1, 4}) {
    CAPTURE(cores);
    Story story(1, {.cores = cores});
    story.submit(with_a_worker(ring(std::size_t{2} * cores, 100, {.start_up = 10s})));
    story.run_for(30s);
    story.start_agents(1, {.cores = cores});
    CHECK(story.finish().elapsed < 135s);  // The first node alone takes 210 s.
    CHECK(story.count("offered", "speed") == 0);
  }
}

TEST_CASE("a node that gets its cores back is given the time to start its workers again") {
  Story story(2, {.cores = 2});
  story.submit(with_a_worker(ring(4, 100, {.start_up = 10s})));
  const TaskId ring = story.task;
  story.run_for(20s);
  Workload others = bag(24, {});
  others.user = "another";
  story.submit(std::move(others));
  story.task = ring;
  CHECK(story.finish().elapsed < 145s);
  CHECK(story.count("offered", "to another task") > 0);
  CHECK(story.count("offered", "speed") == 0);
}

TEST_CASE("a worker that hangs as it starts still gets a backup") {
  Story story(1);
  story.submit(with_a_worker(ring(2, 30, {.start_up = 2s})));
  story.run_for(10s);
  story.start_agents(1);
  story.agents[1].speed = 0.001;
  CHECK(story.finish().elapsed < 75s);
  CHECK(story.runs_on(story.agents[1]) > 0);
}

TEST_CASE("subtasks that grow shorter or longer leave the nodes' speeds as they were") {
  for (const Duration later : {200ms, 2500ms, 10'000ms}) {
    CAPTURE(later.count());
    Story story(1);
    for (int repeat = 0; repeat < 3; ++repeat) run_through(story, bag_of({{10, 5s}, {10, later}}));
    story.start_agents(1);
    CHECK(time_of_the_next_ring(story) < 21s);
  }
}

TEST_CASE("short subtasks that follow long ones do not put one node ahead of another") {
  Story story(2);
  run_through(story, bag_of({{7, 10s}, {40, 200ms}}));
  CHECK(story.count("offered", "sped up") == 0);
  CHECK(time_of_the_next_ring(story) < 21s);
}

TEST_CASE("a ring that was planned for far shorter steps is shared out again") {
  for (const std::size_t width : {2, 4}) {
    CAPTURE(width);
    Story story(width);
    Workload workload = ring(width, 60, {});
    workload.task.rules.front().estimate = 100us;
    story.submit(std::move(workload));
    CHECK(story.finish().elapsed < 66s);
    CHECK(story.count("reshuffled", "longer than was planned") == 1);
  }
}

TEST_CASE("a node that is faster than it said is found out") {
  Story story(6);
  story.agents[0].speed = 2;
  story.submit(bag(120, {}));
  story.finish();
  REQUIRE(story.count("offered", "sped up") == 1);
  CHECK(story.events("offered").front().agent == story.agents[0].name);
}

TEST_CASE("a node that rings have left out for being slow is tried again") {
  Story story(3);
  story.agents[2].speed = 0.4;
  run_through(story, bag(60, {}));
  REQUIRE(story.count("offered", "slowed") == 1);
  story.agents[2].speed = 1;
  story.run_for(150s);
  story.submit(ring(3, 20, {}));
  CHECK(story.finish().elapsed < 21s);
}

TEST_CASE("a node that was slower than the others is known for that in the next task") {
  for (const std::uint32_t cores : {1, 4}) {
    CAPTURE(cores);
    Story story(4, {.cores = cores});
    story.agents[3].speed = 0.5;
    for (const std::size_t findings : {1, 0}) {
      run_through(story, bag(std::size_t{60} * cores, {}));
      CHECK(story.count("offered", "speed") == findings);
    }
  }
}

}  // namespace artel::sim
