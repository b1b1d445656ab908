#include "sim/soak/rerun.hpp"
#include "sim/world/fan_out.hpp"
#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

/// #0 splits, #1 to #6 each read a piece, and #7 gathers what they make.
Workload split_and_merge(Behaviour splitter) {
  Workload workload = fan_out(R"(
subtasks:
  split: {run: x, outputs: chunks/}
  encode: {run: x, foreach: chunks/$c, inputs: chunks/$c, outputs: coded/$c}
  merge: {run: x, inputs: coded/, outputs: all}
results: all
)",
                              6, {});
  workload.behaviours.front() = splitter;
  return workload;
}

/// #0 and #1 are samples, #2 and #3 each read one, and #4 reads those two.
Workload two_samples(Behaviour first) {
  Workload workload;
  const SubtaskId one = workload.add("one", {}, first);
  const SubtaskId two = workload.add("two", {});
  workload.add("merge", {workload.add("align-one", {one}), workload.add("align-two", {two})});
  return workload;
}

void edit_first_rule(Workload& workload) { workload.task.rules.front().run += " --edited"; }

}  // namespace

TEST_CASE("a loop over a directory draws in more members once the directory is made") {
  Story story(3);
  story.submit(split_and_merge({}));

  story.finish();
  CHECK(story.events("finished").back().time - story.events("started")[1].time < 3100ms);
  CHECK(story.runs() == 8);
  CHECK(story.runs(7).front().read.size() == 6);
  CHECK(story.count("reshuffled", "joined") > 0);
}

TEST_CASE("a directory that is lost and made again with other files gives other subtasks") {
  std::size_t changed = 0;
  for (std::size_t agents = 1; agents <= 4; ++agents) {
    Story story(agents);
    story.submit(split_and_merge({.varies = true}));
    REQUIRE(story.run_until([&] { return story.runs() > 1; }, 1min));
    for (AgentMachine& agent : story.agents) story.kill(agent);
    story.start_agents(2);

    story.finish();
    REQUIRE(story.runs(0).size() == 2);
    const Files& listed = story.runs(0).back().wrote;
    CHECK(story.runs(7).back().read.size() == listed.size() - 1);
    changed += listed.size() != story.runs(0).front().wrote.size() ? 1 : 0;
  }
  CHECK(changed > 0);
}

TEST_CASE("what waits on a loop whose directory failed is skipped") {
  Story story(2);
  story.submit(split_and_merge({.failures = Behaviour::always}));
  CHECK(story.finish(TaskStatus::failed).reason == "split failed");
  CHECK(story.runs() == 1);
}

TEST_CASE("a second run does only what changed") {
  Story story(2);
  story.submit(two_samples({}));
  REQUIRE(story.ends_within(1min));
  const TaskId first = story.task;

  SUBCASE("nothing") {
    story.task = rerun(story, first, [](Workload&) {});
    story.finish();
    CHECK(story.runs() == 0);
    CHECK(story.count("reused") == 5);
  }
  SUBCASE("one sample, with the other's file fetched from whoever has it") {
    story.task = rerun(story, first, edit_first_rule);
    CHECK(story.finish().elapsed < 3500ms);
    CHECK(story.runs() == 3);
  }
  SUBCASE("and what nobody has any more") {
    for (AgentMachine& agent : story.agents) story.kill(agent);
    story.start_agents(1);
    story.task = rerun(story, first, edit_first_rule);
    story.finish();
    CHECK(story.runs() == 5);
  }
}

TEST_CASE("an unchanged output stops the ripple") {
  Story story(2);
  story.submit(two_samples({.writes_blank = true}));
  REQUIRE(story.ends_within(1min));

  story.task = rerun(story, story.task, edit_first_rule);

  story.finish();
  CHECK(story.runs() == 1);
  CHECK(story.count("reused") == 4);
}

TEST_CASE("a node that lacks a tool spends no retry, and stops attracting such work") {
  Story story(0);
  AgentMachine& bare = story.add_agent();
  bare.has_tool = false;
  bare.start();
  story.submit(bag(20, {.needs_tool = true}));
  story.start_agents(1);

  story.finish();
  CHECK(story.count("retrying") == 0);
  CHECK(story.runs_on(bare) > 0);
  CHECK(story.runs_on(story.agent("agent-2")) == 20);
  // Until the other joins, it is the only one who could try.
  const Duration joined = story.events("joined").back().time;
  CHECK(story.sum_over_runs(
            [&](const RunRecord& run) { return run.agent == bare.name && run.started > joined + 100ms; }) == 0);
}

TEST_CASE("what several nodes cannot start waits for one that is busy with another task") {
  Story story(1);
  story.user.submit(bag(1, {.work = 2min}));
  story.run_for(1s);
  for (int count = 0; count < 2; ++count) {
    AgentMachine& bare = story.add_agent();
    bare.has_tool = false;
    bare.start();
  }
  story.submit(bag(1, {.needs_tool = true}));
  CHECK(story.finish().elapsed > 100s);
}

TEST_CASE("a command that no node can start fails once, soon, and bans nobody") {
  Story story(0);
  for (int count = 0; count < 3; ++count) story.add_agent().has_tool = false;
  for (AgentMachine& agent : story.agents) agent.start();
  Workload workload = bag(7, {});
  workload.behaviours[SubtaskId{0}].needs_tool = true;
  workload.task.rules.front().retries = 5;
  story.submit(std::move(workload));

  CHECK(story.finish(TaskStatus::failed).elapsed < 5s);
  CHECK(story.count("failed", "each of the 3 agents") == 1);
  CHECK(story.runs() == 3 + 6);
  for (const AgentMachine& agent : story.agents) CHECK(story.runs_on(agent) > 1);
}

TEST_CASE("with fail-fast, the first failure ends the task, after three seconds at most for doubts about its node") {
  std::size_t agents = 1;
  SUBCASE("on one agent") {}
  SUBCASE("on two") { agents = 2; }
  Story story(agents);
  Workload workload = bag(20, {.work = 10s});
  workload.behaviours[SubtaskId{0}] = {.work = 1s, .failures = Behaviour::always};
  workload.task.fail_fast = true;
  story.submit(std::move(workload));

  CHECK(story.finish(TaskStatus::failed).elapsed < (agents == 1 ? 1100ms : 4600ms));
  CHECK(story.runs() == (agents == 1 ? 1 : 3));
}

}  // namespace artel::sim
