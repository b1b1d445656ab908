#include "tests/unit/story.hpp"

namespace artel::sim {

TEST_CASE("a bad node costs no subtask, is given few, and is named") {
  for (const Defect defect : {Defect::fails_at_once, Defect::fails_at_the_end, Defect::cannot_write}) {
    for (const std::uint32_t retries : {0, 3}) {
      for (const std::size_t place : {0, 3}) {
        CAPTURE(defect);
        CAPTURE(retries);
        CAPTURE(place);
        Story story(4);
        AgentMachine& bad = story.agents[place];
        bad.defect = defect;
        Workload workload = bag(200, {.work = 300ms});
        workload.task.rules.front().retries = retries;
        story.submit(std::move(workload));

        CHECK(story.finish().elapsed < 21500ms);
        CHECK(story.runs_on(bad) <= 8);
        REQUIRE(story.count("faulty") == 1);
        CHECK(story.events("faulty").front().agent == bad.name);
      }
    }
  }
}

TEST_CASE("a bad node is found out in a ring, where it gets one step to fail") {
  Story story(4);
  story.agents[1].defect = Defect::fails_at_once;
  story.submit(ring(4, 20, {}));
  story.finish();
  CHECK(story.runs_on(story.agents[1]) <= 3);
}

TEST_CASE("a bad node's place in a ring goes to an agent that the community had no room for") {
  Story story(5);
  story.agents[3].defect = Defect::fails_at_the_end;
  story.submit(strips(4, 60, true, {}));
  CHECK(story.finish().elapsed < 66s);
}

TEST_CASE("a node that goes bad in the middle of a task costs no subtask") {
  Story story(3);
  story.submit(bag(90, {}));
  story.run_for(10s);
  story.agents[1].defect = Defect::fails_at_once;
  story.finish();
  CHECK(story.runs() <= 90 + 8);
}

TEST_CASE("a bad node that is the only member waits for another, rather than fail everything") {
  Story story(4);
  story.agents[0].defect = Defect::fails_at_once;
  Workload workload = bag(10, {});
  workload.task.rules.front().estimate = 1s;
  workload.task.deadline = 1h;
  story.submit(std::move(workload));
  story.finish();
  CHECK(story.runs_on(story.agents[0]) > 0);
}

TEST_CASE("a task that gets only the bad node of a busy pool waits for a second opinion") {
  for (const std::uint32_t cores : {1, 16}) {
    CAPTURE(cores);
    Story story(2);
    story.user.submit(bag(2, {.work = 2min}));
    story.run_for(1s);
    AgentMachine& bad = story.add_agent({.cores = cores});
    bad.defect = Defect::fails_at_once;
    bad.start();
    story.submit(bag(10, {}));
    story.finish();
    CHECK(story.count("faulty") == 1);
  }
}

TEST_CASE("the last retry waits for another agent of a busy pool") {
  Story story(1);
  story.user.submit(bag(1, {.work = 2min}));
  story.run_for(1s);
  story.add_agent().defect = Defect::fails_at_once;
  story.agents[1].start();
  Workload workload = bag(1, {});
  workload.task.rules.front().retries = 1;
  story.submit(std::move(workload));
  story.finish();
  CHECK(story.runs() == 2);
}

TEST_CASE("a wrong rule that one node took whole gets one second opinion") {
  Story story(3, {.cores = 16});
  story.submit(bag(10, {.work = 10ms, .failures = Behaviour::always}));
  CHECK(story.finish(TaskStatus::failed).elapsed < 1s);
  CHECK(story.runs() == 11);
}

TEST_CASE("what a faulty node failed waits for a healthy one that is busy with another task") {
  Story story(2);
  story.agents[1].defect = Defect::fails_at_once;
  story.submit(bag(12, {}));
  REQUIRE(story.run_until([&] { return story.count("faulty") == 1; }, 10s));
  story.agents[0].see_owner(true);
  story.run_for(2min);
  story.agents[0].see_owner(false);
  story.finish();
}

TEST_CASE("what a faulty node failed does not wait long at every retry, and can still be saved after the last") {
  Story story(2);
  story.agents[1].defect = Defect::fails_at_once;
  Workload workload = bag(12, {});
  workload.task.rules.front().retries = 5;
  story.submit(std::move(workload));
  REQUIRE(story.run_until([&] { return story.count("faulty") == 1; }, 10s));
  story.agents[0].see_owner(true);
  const auto is_out_of_retries = [](const std::vector<RunRecord>& runs) { return runs.size() > 5; };
  REQUIRE(
      story.run_until([&] { return std::ranges::any_of(story.ledger(story.task).runs, is_out_of_retries); }, 22min));
  story.run_for(5min);
  story.agents[0].see_owner(false);
  story.finish();
}

TEST_CASE("failures on nodes that were found faulty with another rule settle no doubt") {
  Story story(6);
  for (std::size_t bad = 1; bad < 6; ++bad) story.agents[bad].defect = Defect::fails_at_once;
  Workload workload = bag(12, {});
  std::vector<FileId> inputs;
  for (const Subtask& subtask : workload.task.subtasks) inputs.push_back(subtask.outputs.front());
  const RuleId late = workload.add_rule("late");
  for (int count = 0; count < 4; ++count) workload.add({.rule = late, .inputs = inputs}, 1, {.work = 1min});
  story.submit(std::move(workload));
  story.finish();
  CHECK(std::ranges::any_of(story.ledger(story.task).runs, [](const auto& runs) { return runs.size() > 3; }));
}

TEST_CASE("a subtask that is itself wrong runs once, wherever it stands among its siblings") {
  for (std::size_t wrong = 0; wrong < 20; ++wrong) {
    CAPTURE(wrong);
    Story story(4);
    Workload workload = bag(20, {});
    workload.behaviours[static_cast<SubtaskId>(wrong)] = {.work = 10ms, .failures = Behaviour::always};
    story.submit(std::move(workload));
    story.finish(TaskStatus::failed);
    CHECK(story.runs() == 20);
    CHECK(story.count("faulty") == 0);
  }
}

TEST_CASE("a rule that is wrong everywhere runs each subtask once, and blames nobody") {
  Story story(4);
  story.submit(bag(100, {.work = 10ms, .failures = Behaviour::always}));
  CHECK(story.finish(TaskStatus::failed).elapsed < 1s);
  CHECK(story.runs() == 100);
  CHECK(story.count("faulty") == 0);
}

TEST_CASE("a retry goes to another agent, though the task had no use for one") {
  Story story(3);
  Workload workload;
  workload.add("flaky", {}, {.failures = 2});
  workload.task.rules.front().retries = 2;
  story.submit(std::move(workload));
  CHECK(story.finish().elapsed < 4s);
  for (const AgentMachine& agent : story.agents) CHECK(story.runs_on(agent) == 1);
}

TEST_CASE("commands that fail now and then keep their retries, though they make every node look faulty") {
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Story story(2 + random.below(4), {.cores = static_cast<std::uint32_t>(1 + random.below(3))});
    Workload workload = bag(30, {});
    for (Behaviour& behaviour : workload.behaviours)
      behaviour = {.work = 10ms * (1 + random.below(50)), .failures = static_cast<std::uint32_t>(random.below(4))};
    workload.task.rules.front().retries = 3;
    story.submit(std::move(workload));
    story.finish();
  }
}

TEST_CASE("a task waits long for another agent once, and not at every last retry") {
  Story story(1);
  story.user.submit(bag(1, {.work = 45min}));
  story.run_for(1s);
  story.add_agent().start();
  Workload workload;
  std::vector<SubtaskId> parents;
  for (const char* name : {"first", "second", "third"}) parents = {workload.add(name, parents, {.failures = 1})};
  for (Rule& rule : workload.task.rules) rule.retries = 1;
  story.submit(std::move(workload));
  CHECK(story.ends_within(11min));
  CHECK(story.runs() == 6);
}

TEST_CASE("a backup that fails changes nothing") {
  Story story(4);
  Workload workload = bag(12, {.work = 2s, .holds_lock = true});
  workload.behaviours[SubtaskId{5}].work = 60s;
  story.submit(std::move(workload));
  story.finish();
  REQUIRE(story.runs(5).size() == 2);
  CHECK(story.runs(5).front().outcome == RunOutcome::succeeded);
  CHECK(story.count("stopped", "failed as a backup") == 1);
}

TEST_CASE("no backup starts before the estimate has passed, or with backup: false") {
  const auto runs_with = [](const std::function<void(Rule&)>& change) {
    Story story(4);
    Workload workload = bag(40, {.work = 100ms});
    workload.behaviours[SubtaskId{0}].work = 30s;
    change(workload.task.rules.front());
    story.submit(std::move(workload));
    story.finish();
    return story.runs(0).size();
  };
  CHECK(runs_with([](Rule& rule) { rule.estimate = 20s; }) == 2);
  CHECK(runs_with([](Rule& rule) { rule.estimate = 31s; }) == 1);
  CHECK(runs_with([](Rule& rule) { rule.backup = false; }) == 1);
}

TEST_CASE("random deaths are blamed on a subtask no more often than the odds allow") {
  std::size_t failed = 0;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    Cluster cluster(seed);
    cluster.start_agents(4);
    cluster.note_fault();
    const TaskId task = cluster.user.submit(bag(8, {.work = 20s}));
    while (!cluster.run_until([&] { return cluster.ledger(task).ending.has_value(); }, 10s)) {
      AgentMachine& victim = cluster.agents[cluster.world.random.below(4)];
      victim.crash(false);
      victim.disk = {};
      victim.start();
    }
    if (cluster.ledger(task).ending->state != TaskStatus::done) ++failed;
  }
  CHECK(failed <= 1);  // Six deaths in a row may hit one subtask, which is proof at the stated odds.
}

TEST_CASE("a subtask that kills its agents only after a while still fails by name") {
  Story story(4);
  Workload workload = bag(100, {});
  workload.add("deadly", {}, {.work = 5s, .kills_agent = true});
  story.submit(std::move(workload));
  CHECK(story.finish(TaskStatus::failed).reason == "deadly failed");
  CHECK(story.runs(100).size() <= 7);
}

TEST_CASE("the calm of agents that are no members counts against a deadly subtask") {
  Story story(50);
  story.run_for(1s);
  Workload workload;
  workload.add("deadly", {}, {.work = 1min, .kills_agent = true});
  story.submit(std::move(workload));
  story.finish(TaskStatus::failed);
  CHECK(story.runs() == 3);
}

}  // namespace artel::sim
