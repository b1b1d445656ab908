#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

/// Each saves once a second.
Workload saving_bag(std::size_t count, std::uint32_t seconds, Behaviour behaviour = {}) {
  behaviour.work = seconds * 1s;
  Workload workload = bag(count, behaviour);
  workload.give_checkpoint(RuleId{}, seconds);
  return workload;
}

}  // namespace

TEST_CASE("a run that loses its agent goes on from its last checkpoint") {
  for (const std::size_t others : {1, 3}) {
    Story story(2);
    story.submit(saving_bag(1 + others, 20));
    AgentMachine& first = story.wait_for_start(0);
    story.run_for(12500ms);
    story.kill(first);
    story.finish();
    REQUIRE(story.runs(0).size() == 2);
    CHECK(story.runs(0)[1].first_stage == 12);
  }
}

TEST_CASE("a lone agent's checkpoint is on the board, and its older ones are deleted") {
  Story story(1);
  story.submit(saving_bag(1, 100));
  story.wait_for_start(0);
  story.run_for(60500ms);
  CHECK(story.agents[0].disk.files.size() <= 3);
  CHECK(story.boards[0].disk.files.size() <= 15);
  story.kill(story.agents[0]);
  story.add_agent({}).start();
  story.finish();
  CHECK(story.runs(0).back().first_stage == 60);
}

TEST_CASE("a subtask that gains ground between deaths is not blamed for them, and one that does not is") {
  Story story(1);
  SUBCASE("it gains") {
    story.submit(saving_bag(1, 60));
    for (std::size_t attempt = 1; attempt <= 20; ++attempt) {
      AgentMachine& agent = story.wait_for_start(0, attempt);
      story.run_for(2500ms);
      story.kill(agent);
      agent.start();
    }
    story.finish();
  }
  SUBCASE("it kills its agent at the same place") {
    story.submit(saving_bag(1, 5, {.kills_agent = true}));
    story.finish(TaskStatus::failed);
  }
}

TEST_CASE("a time limit that is shorter than the subtask only moves it on") {
  Story story(0);
  Workload workload = saving_bag(1, 100);
  workload.task.rules.front().estimate = 100s;
  AgentMachine& agent = story.add_agent({});
  agent.limits.time_limit = 1min;
  agent.start();
  story.submit(workload);
  story.note_fault();
  story.run_for(61s);
  story.add_agent({}).start();
  story.finish();
  REQUIRE(story.runs(0).size() == 2);
  CHECK(story.runs(0)[1].first_stage > 30);
}

TEST_CASE("the backup of a run on a crawling node starts from its checkpoint") {
  Story story(2);
  Workload workload = saving_bag(1, 20);
  workload.task.rules.front().estimate = 20s;
  story.submit(workload);
  AgentMachine& first = story.wait_for_start(0);
  story.run_for(10500ms);
  first.speed = 0.01;
  story.finish();
  REQUIRE(story.runs(0).size() == 2);
  CHECK(story.runs(0)[1].first_stage >= 10);
}

TEST_CASE("a paused run is given up in time for the deadline") {
  Story story(0);
  AgentMachine& guest = story.add_agent({});
  guest.limits.when_idle = true;
  guest.start();
  guest.see_owner(false);
  Workload workload = bag(1, {.work = 30s});
  workload.task.rules.front().estimate = 30s;
  workload.task.deadline = 70s;
  story.submit(workload);
  story.wait_for_start(0);
  story.add_agent({}).start();
  story.run_for(5s);
  story.note_fault();
  guest.see_owner(true);
  CHECK(story.finish().elapsed <= 70s);
  CHECK(story.runs(0).back().started > 30s);
}

}  // namespace artel::sim
