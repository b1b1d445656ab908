#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "lib/plan/planners/planners.hpp"
#include "lib/task/file/sheet.hpp"
#include "lib/task/import/workflow.hpp"
#include "lib/task/load/local_folder.hpp"
#include "tests/unit/lib/plan/validator.hpp"

namespace artel::planning {
namespace {

std::filesystem::path public_file(const std::string& name) {
  return std::filesystem::path(ARTEL_SOURCE_DIR) / "../shared/workflows" / name;
}

doctest::skip needs_public_files() { return {!std::filesystem::exists(public_file("expected.tsv"))}; }

std::vector<std::vector<std::string>> rows_of(const std::string& name) {
  return task_file::read_sheet(name, task_file::read_whole(public_file(name), "")).rows;
}

TEST_CASE("HEFT gives the schedule of Topcuoglu's example, which ends at 80" * needs_public_files()) {
  const auto example = nlohmann::ordered_json::parse(std::ifstream(public_file("topcuoglu2002.json")));
  Problem problem;
  problem.workers.resize(example["processors"].size(), {1, 1});
  std::map<std::string, JobId> jobs;
  for (const auto& job : example["cost"].items()) {
    Table<WorkerId, Affinity> kind;
    for (const double cost : job.value()) kind.add({1, cost});
    jobs[job.key()] = problem.jobs.add({.work = 1, .kind = problem.kinds.add(kind)});
  }
  for (const auto& edge : example["edges"])
    problem.jobs[jobs.at(edge[1])].parents.push_back({jobs.at(edge[0]), edge[2]});

  const Plan plan = make_plan(problem, {Method::heft});
  CHECK(fault_in(problem, plan) == "");
  CHECK(plan.makespan == doctest::Approx(80));
  for (const auto& job : example["heft"]["schedule"].items()) {
    const Slot& slot = plan.slots[jobs.at(job.key())];
    CHECK(job.value()[0] == example["processors"][index_of(slot.worker)]);
    CHECK(job.value()[1].get<double>() == doctest::Approx(slot.start));
  }
  CHECK(make_plan(problem, {Method::exhaustive}).makespan == doctest::Approx(73));
  CHECK(make_plan(problem, {.steps = 2'000'000}).makespan == doctest::Approx(73));
}

TEST_CASE("on the public traces every plan is sound, and no search is worse than HEFT" * needs_public_files()) {
  std::map<std::string, Table<WorkerId, Worker>> platforms;
  for (const auto& row : rows_of("platforms.tsv")) platforms[row[0]].add({std::stod(row[2]), std::stod(row[3])});
  for (const auto& row : rows_of("expected.tsv")) {
    CAPTURE(row[0]);
    const Workflow trace = read_trace(public_file(row[0])).value_or(Workflow{});
    REQUIRE(trace.jobs.size() == std::stoul(row[2]));
    Problem problem;
    for (const Workflow::Job& job : trace.jobs) problem.jobs.add({.work = job.work});
    for (const Workflow::Edge& edge : trace.edges) {
      problem.jobs[JobId{edge.child}].parents.push_back({JobId{edge.parent}, edge.bytes});
    }
    for (const auto& platform : platforms) {
      problem.workers = platform.second;
      const double heft = make_plan(problem, {Method::heft}).makespan;
      for (const Method method : {Method::heft, Method::chains, Method::descent, Method::anneal, Method::automatic}) {
        const Plan plan = make_plan(problem, {method, 0, 300'000});
        CHECK(fault_in(problem, plan) == "");
        CHECK((method == Method::chains || plan.makespan <= heft));
      }
    }
  }
}

}  // namespace
}  // namespace artel::planning
