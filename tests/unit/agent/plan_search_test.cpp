#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

/// Longest first gives two agents 3+2+2 and 3+2, where 3+3 and 2+2+2 is best. A first round lets both join.
Workload awkward_bag(Duration unit) {
  Workload workload;
  const auto add = [&](int units, const std::vector<SubtaskId>& parents) {
    const SubtaskId id =
        workload.add("part" + std::to_string(workload.behaviours.size()), parents, {.work = units * unit});
    workload.task.rules.back().estimate = units * unit;
    return id;
  };
  const std::vector<SubtaskId> first{add(1, {}), add(1, {})};
  for (const int units : {3, 3, 2, 2, 2}) add(units, first);
  return workload;
}

}  // namespace

TEST_CASE("a search improves on the quick plan once, after work has begun") {
  Story story(2);
  story.submit(awkward_bag(10s));
  CHECK(story.finish().elapsed < 71s);
  REQUIRE(story.count("reshuffled", "a search") == 1);
  CHECK(story.events("started").at(1).time < story.events("reshuffled").back().time);
  CHECK(story.runs() == 7);
}

TEST_CASE("a task of short subtasks is not searched") {
  Story story(2);
  story.submit(awkward_bag(90ms));
  CHECK(story.finish().elapsed > 8 * 90ms);
  CHECK(story.count("reshuffled", "a search") == 0);
}

TEST_CASE("large inputs are fetched about once, however often the plan changes") {
  Story story(1);
  Workload workload;
  const RuleId rule = workload.add_rule("part");
  for (int part = 0; part < 24; ++part)
    workload.add({.rule = rule, .inputs = {workload.ship(100'000'000)}}, 1, {.work = 10s});
  story.submit(std::move(workload));
  for (int joins = 0; joins < 5; ++joins) {
    story.run_for(7s);
    story.start_agents(1);
  }
  story.finish();
  std::size_t copies = 0;
  for (const File& file : story.ledger(story.task).workload.task.files) {
    for (const AgentMachine& agent : story.agents)
      copies += file.shipped && agent.disk.files.contains(file.shipped->digest) ? 1 : 0;
  }
  CHECK(copies <= 27);
}

}  // namespace artel::sim
