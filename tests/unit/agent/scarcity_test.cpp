#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

/// Each reads the output of its like among the parents, if there are any.
std::vector<SubtaskId> add_siblings(Workload& workload, std::string name, std::size_t count, Duration work,
                                    Resources needs = {}, const std::vector<SubtaskId>& parents = {}) {
  const RuleId rule = workload.add_rule(std::move(name));
  workload.task.rules[rule].estimate = work;
  workload.task.rules[rule].needs = std::move(needs);
  std::vector<SubtaskId> added;
  for (std::size_t index = 0; index < count; ++index) {
    Subtask subtask{.rule = rule};
    if (!parents.empty()) subtask.inputs = workload.task.subtasks[parents[index]].outputs;
    added.push_back(workload.add(std::move(subtask), 1, {.work = work}));
  }
  return added;
}

std::size_t most_at_once(Story& story) {
  std::size_t most = 0;
  const auto has_ended = [&] {
    most = std::max(most, story.running_in(story.task));
    return story.ledger(story.task).ending.has_value();
  };
  REQUIRE(story.run_until(has_ended, 10min));
  return most;
}

}  // namespace

TEST_CASE("a wide subtask starts as it becomes ready, and narrow ones fill the time until then") {
  Story story(1, {.cores = 4});
  Workload workload;
  const auto wide = add_siblings(workload, "wide", 1, 1s, {.cores = 4}, add_siblings(workload, "first", 1, 1s));
  add_siblings(workload, "tail", 1, 8s, {}, wide);
  add_siblings(workload, "small", 40, 850ms);
  story.submit(std::move(workload));
  CHECK(story.finish().elapsed < 12500ms);
  CHECK(story.runs(1).front().started - story.runs(0).front().started < 1100ms);
}

TEST_CASE("the only GPU node does not begin on work that others could do, whoever founds the community") {
  for (std::size_t place = 0; place < 3; ++place) {
    CAPTURE(place);
    Story story(0);
    Workload workload;
    add_siblings(workload, "train", 4, 4s, {.gpus = 1}, add_siblings(workload, "pre", 4, 1s));
    add_siblings(workload, "cpu", 8, 8s);
    story.submit(std::move(workload));
    for (std::size_t agent = 0; agent < 3; ++agent, story.run_for(2ms))
      story.add_agent(agent == place ? Resources{.gpus = 1} : Resources{.cores = 2}).start();
    CHECK(story.finish().elapsed < 19s);
  }
}

TEST_CASE("cores do not idle behind subtasks that wait for memory") {
  for (const std::size_t agents : {1, 2}) {
    Story story(agents, {.cores = 8, .memory = 10});
    Workload workload;
    add_siblings(workload, "large", 40 * agents, 2s, {.memory = 6});
    add_siblings(workload, "small", 7 * 80 * agents, 1s);
    story.submit(std::move(workload));
    CHECK(story.finish().elapsed < 85s);
  }
}

TEST_CASE("a named resource limits a node's runs") {
  Story story(0);
  story.add_agent({.cores = 4, .named = {{"licence", 2}}}).start();
  story.add_agent({.cores = 4}).start();
  Workload workload;
  add_siblings(workload, "licensed", 8, 1s, {.named = {{"licence", 1}}});
  story.submit(std::move(workload));
  CHECK(most_at_once(story) == 2);
  CHECK(story.runs_on(story.agents[0]) == 8);
}

TEST_CASE("`at_most` holds over the pool, and the permits of a member that dies go to others") {
  Story story(4, {.cores = 2});
  Workload workload = bag(30, {.work = 2s});
  workload.task.rules.front().at_most = 3;
  story.submit(std::move(workload));
  story.run_for(5s);
  CHECK(story.running_in(story.task) == 3);
  story.kill(story.agent(story.events("joined").front().agent));
  CHECK(most_at_once(story) == 3);
  CHECK(story.ledger(story.task).ending->elapsed < 24s);
}

}  // namespace artel::sim
