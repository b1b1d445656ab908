#include <doctest/doctest.h>

#include "lib/plan/planners/planners.hpp"
#include "tests/unit/lib/plan/validator.hpp"

namespace artel::planning {
namespace {

/// A task in the middle of its run on two workers. Each subtask makes one file of 100 bytes, with its own number.
struct Midway {
  Task task;
  Situation situation{.workers = {{{.cores = 4, .memory = 8}, 1, 100}, {{.cores = 1}, 1, 50}}};

  SubtaskId add(Duration work, const std::vector<SubtaskId>& read = {}, const Resources& needs = {}) {
    Subtask subtask{.rule = task.rules.add({.needs = needs})};
    for (const SubtaskId maker : read) subtask.inputs.push_back(static_cast<FileId>(maker));
    subtask.outputs = {task.files.add({.maker = situation.work.add(work)})};
    return task.subtasks.add(subtask);
  }

  Remainder remainder() {
    const Graph graph(task);
    situation.file = [](FileId) { return Situation::FileFacts{100, {WorkerId{1}}}; };
    situation.fits = [&](WorkerId worker, SubtaskId subtask) {
      return satisfies(situation.workers[worker].resources, graph.needs(subtask));
    };
    return remainder_of(graph, situation);
  }
};

TEST_CASE_FIXTURE(Midway, "what is finished or running becomes an existing input, and holds its cores") {
  const SubtaskId finished = add(0s);
  const SubtaskId running = add(9s, {}, {.cores = 1, .memory = 4});
  const SubtaskId next = add(1s, {finished, running});
  const SubtaskId last = add(1s, {next});
  situation.running = {{running, WorkerId{0}, 5s}};

  const Remainder rest = remainder();
  CHECK(rest.subtasks == Table<JobId, SubtaskId>{next, last});
  CHECK(std::ranges::count(rest.problem.workers[WorkerId{0}].cores_free_at, 5) == 1);
  const Plan plan = make_plan(rest.problem, {});
  CHECK(fault_in(rest.problem, plan) == "");
  CHECK(plan.makespan == 7);
  CHECK(lanes_of(rest, plan)[WorkerId{0}] == std::vector{next, last});
}

TEST_CASE_FIXTURE(Midway, "what no worker fits is left out, with all that waits on it") {
  add(1s, {add(1s, {}, {.gpus = 1})});
  const SubtaskId possible = add(1s);
  const Remainder rest = remainder();
  CHECK(rest.subtasks == Table<JobId, SubtaskId>{possible});
}

TEST_CASE_FIXTURE(Midway, "a junction passes on its inputs' time and size, and is in no lane") {
  const SubtaskId junction = add(0s, {add(1s), add(3s)});
  task.subtasks[junction].kind = SubtaskKind::junction;
  task.subtasks[junction].outputs.clear();
  const SubtaskId reader = add(1s);
  task.subtasks[reader].after = {junction};

  const Remainder rest = remainder();
  const Plan plan = make_plan(rest.problem, {});
  CHECK(plan.makespan == doctest::Approx(3 + to_seconds(hop_latency) + 2 + 1));
  CHECK(lanes_of(rest, plan)[WorkerId{0}].size() == 3);
}

}  // namespace
}  // namespace artel::planning
