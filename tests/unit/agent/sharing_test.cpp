#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

/// Every estimate is right, and no other task has the same commands.
Workload estimated(std::string name, Workload workload, std::optional<Duration> deadline = std::nullopt) {
  workload.task.deadline = deadline;
  for (const SubtaskId subtask : workload.task.subtasks.ids()) {
    Rule& rule = workload.task.rules[workload.task.subtasks[subtask].rule];
    rule.estimate = workload.behaviours[subtask].work;
    rule.run = name + rule.name;
  }
  workload.task.name = std::move(name);
  return workload;
}

/// On two agents, one core waits from the first second to the 30th.
Workload lopsided() {
  Workload workload;
  const std::vector<SubtaskId> roots{workload.add("long", {}, {.work = 30s}), workload.add("short", {}, {.work = 1s})};
  workload.add("left", roots, {.work = 10s});
  workload.add("right", roots, {.work = 10s});
  workload.task.priority = 1;  // An equal would be due one of its cores.
  return estimated("lopsided", std::move(workload));
}

Duration length_of(const Story& story, TaskId task) { return story.ledger(task).ending->elapsed; }

}  // namespace

TEST_CASE("a core that one task leaves waiting serves another meanwhile") {
  Story story(2);
  story.submit(lopsided());
  story.run_for(2s);
  const TaskId other = story.user.submit(estimated("other", bag(4, {.work = 5s})));

  CHECK(story.finish().elapsed < 41s);
  CHECK(length_of(story, other) < 23s);
}

TEST_CASE("a core is not lent for runs that are far longer, or of unknown length") {
  for (const Workload& workload : {estimated("other", bag(1, {.work = 10min})), bag(1, {.work = 10min})}) {
    Story story(2);
    story.submit(lopsided());
    story.run_for(2s);
    story.user.submit(workload);
    CHECK(story.finish().elapsed < 41s);
  }
}

TEST_CASE("a task that needs several cores at once lends none") {
  Story story(2, {.cores = 2});
  Workload wide = lopsided();
  for (Rule& rule : wide.task.rules) rule.needs.cores = 2;
  story.submit(std::move(wide));
  story.run_for(2s);
  Workload staggered = bag(40, {.work = 7s});
  staggered.behaviours[SubtaskId{}].work = 3s;
  story.user.submit(estimated("staggered", std::move(staggered)));

  CHECK(story.finish().elapsed < 41s);
}

TEST_CASE("a seat that a more urgent task shuts out of its core lets its own task look elsewhere") {
  Story story(2);
  story.submit(lopsided());
  story.run_for(2s);
  Workload understated = estimated("urgent", bag(1, {.work = 30s}), 1min);
  understated.behaviours[SubtaskId{}].work = 3min;
  understated.task.priority = 1;
  story.user.submit(std::move(understated));

  CHECK(story.finish().elapsed < 52s);
}

TEST_CASE("tasks with loose deadlines leave a quiet pool's agents free, and share out a busy one's") {
  for (const auto& [agents, at_work] : std::map<std::size_t, std::size_t>{{16, 4}, {6, 6}}) {
    Story story(agents);
    story.submit(estimated("one", bag(24, {.work = 10s}), 200s));
    const TaskId other = story.user.submit(estimated("other", bag(24, {.work = 10s}), 200s));
    story.run_for(15s);
    CHECK(std::min(story.running_in(story.task), story.running_in(other)) >= 2);
    CHECK(story.running_in(story.task) + story.running_in(other) == at_work);
    story.finish();
  }
}

}  // namespace artel::sim
