#include "lib/plan/planners/planners.hpp"

#include <doctest/doctest.h>

#include "lib/base/error.hpp"
#include "tests/unit/lib/plan/problems.hpp"
#include "tests/unit/lib/plan/validator.hpp"

namespace artel::planning {
namespace {

constexpr double rounding = 1e-6;

Plan sound_plan(const Problem& problem, const Search& search) {
  Plan plan = make_plan(problem, search);
  REQUIRE(fault_in(problem, plan) == "");
  return plan;
}

/// Tries every order and every worker, with no bound. For plain problems.
double optimum_of(const Problem& problem, Table<JobId, std::optional<Slot>>& slots) {
  std::optional<double> best;
  double makespan = 0;
  for (const JobId job : problem.jobs.ids()) {
    const std::vector<Edge>& parents = problem.jobs[job].parents;
    if (slots[job]) makespan = std::max(makespan, slots[job]->end);
    if (slots[job] || std::ranges::any_of(parents, [&](const Edge& edge) { return !slots[edge.parent]; })) continue;
    for (const WorkerId id : problem.workers.ids()) {
      double start = 0;
      for (const std::optional<Slot>& slot : slots) {
        if (slot && slot->worker == id) start = std::max(start, slot->end);
      }
      for (const Edge& edge : parents) {
        const Slot parent = slots[edge.parent].value_or(Slot{});
        const double rate =
            std::min(problem.workers[id].bytes_per_second, problem.workers[parent.worker].bytes_per_second);
        if (parent.worker != id) start = std::max(start, parent.end + (static_cast<double>(edge.bytes) / rate));
      }
      slots[job] = Slot{id, start, start + (problem.jobs[job].work / problem.workers[id].speed)};
      const double found = optimum_of(problem, slots);
      best = std::min(found, best.value_or(found));
      slots[job].reset();
    }
  }
  return best.value_or(makespan);
}

TEST_CASE("the validator notices each broken rule") {
  Problem problem = bag(3, 10, {1, 1});
  problem.workers[WorkerId{1}].bytes_per_second = 2;
  problem.jobs[JobId{1}].parents = {{JobId{0}, 4}};
  const Plan sound{{{WorkerId{0}, 0, 10}, {WorkerId{1}, 12, 22}, {WorkerId{0}, 10, 20}}, 22};
  const auto fault_with = [&](std::uint32_t job, Slot slot) {
    Plan plan = sound;
    plan.slots[JobId{job}] = slot;
    return fault_in(problem, plan);
  };
  CHECK(fault_in(problem, sound) == "");
  CHECK(fault_with(1, {WorkerId{1}, 11, 21}) == "a job starts before its inputs arrive");
  CHECK(fault_with(2, {WorkerId{0}, 9, 19}) == "a worker has too few cores");
  CHECK(fault_with(2, {WorkerId{0}, 10, 19}) == "a job has the wrong length");
  CHECK(fault_with(2, {WorkerId{2}, 10, 20}) == "a worker does not fit");
  CHECK(fault_with(1, {WorkerId{1}, 13, 23}) == "the makespan is not the latest end");
  problem.jobs[JobId{2}].work = 0;
  CHECK(fault_with(2, {WorkerId{0}, 10, 10}) == "");
  CHECK(fault_with(2, {WorkerId{0}, 5, 5}) == "a worker has too few cores");
  problem.workers[WorkerId{0}].cores_free_at = {1};
  CHECK(fault_with(2, {WorkerId{0}, 10, 10}) == "a worker has too few cores");
}

TEST_CASE("every method gives a sound plan, and no search ends worse than it began") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::size_t jobs = random.between(1, 25);
    const Problem problem = tangled_problem(random, jobs, random.between(1, 5));
    const Plan heft = sound_plan(problem, {Method::heft});
    const Plan chains = sound_plan(problem, {Method::chains});
    const double bound = lower_bound(problem) - rounding;
    CHECK(chains.makespan >= bound);
    for (const Method method : {Method::automatic, Method::descent, Method::anneal}) {
      const double makespan = sound_plan(problem, {method, seed, 20'000}).makespan;
      CHECK(makespan <= heft.makespan + rounding);
      CHECK(makespan >= bound);
      CHECK(sound_plan(problem, {method, seed, 5000, chains}).makespan <= chains.makespan + rounding);
    }
    const Staffing staffing = fewest_workers(problem, {.steps = 5000});
    CHECK(fault_in(problem, staffing.plan) == "");
    CHECK(staffing.is_on_time == (!problem.deadline || staffing.plan.makespan <= *problem.deadline + rounding));
    CHECK((staffing.is_on_time || staffing.plan.makespan <= heft.makespan + rounding));
  }
}

TEST_CASE("a problem with no jobs has an empty plan") {
  Problem problem = bag(0, 0, {1});
  problem.deadline = 1;
  CHECK(sound_plan(problem, {.steps = 1000}).makespan == 0);
  CHECK(fewest_workers(problem, {}).workers.empty());
}

TEST_CASE("a seed replays its search, and other seeds search elsewhere") {
  Random random(1);
  const Problem problem = plain_problem(random, 30, 4);
  const Plan plan = sound_plan(problem, {Method::anneal, 1, 1'000'000});
  CHECK(sound_plan(problem, {Method::anneal, 1, 1'000'000}).slots == plan.slots);
  CHECK(sound_plan(problem, {Method::anneal, 2, 1'000'000}).slots != plan.slots);
}

TEST_CASE("descent moves work to an idle worker until that no longer helps") {
  const Problem problem = bag(6, 10, {1, 2});
  const Plan all_on_one{.slots = Table<JobId, Slot>(6)};
  CHECK(retime(problem, all_on_one).makespan == 60);
  CHECK(sound_plan(problem, {Method::descent, 0, 100'000, all_on_one}).makespan == 20);
}

TEST_CASE("a stale plan is timed afresh, and a lost worker's jobs go elsewhere") {
  Problem problem = bag(4, 10, {1, 1});
  const Plan plan = sound_plan(problem, {});
  problem.workers[WorkerId{1}].speed = 0.1;
  CHECK(retime(problem, plan).makespan == doctest::Approx(200));
  problem.workers.pop_back();
  CHECK(fault_in(problem, retime(problem, plan)) == "");
}

TEST_CASE("exhaustive finds what plain enumeration does") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Problem problem = plain_problem(random, 5, 2 + (seed % 2));
    if (seed % 4 == 0) problem.jobs[JobId{2}].work = 0;
    if (seed % 4 == 1) problem.jobs[JobId{4}] = problem.jobs[JobId{3}];
    if (seed % 3 == 0) problem.workers[WorkerId{1}] = problem.workers[WorkerId{0}];
    Table<JobId, std::optional<Slot>> slots(problem.jobs.size());
    const Plan poor{.slots = Table<JobId, Slot>(problem.jobs.size())};
    CHECK(sound_plan(problem, {.method = Method::exhaustive, .from = poor}).makespan ==
          doctest::Approx(optimum_of(problem, slots)));
  }
}

TEST_CASE("on small graphs auto averages within 2% of exhaustive, and never beats it") {
  constexpr std::uint64_t graphs = 60;
  double excess = 0;
  double heft_excess = 0;
  for (std::uint64_t seed = 0; seed < graphs; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Problem problem = seed % 3 == 0 ? tangled_problem(random, 7, 3) : plain_problem(random, 8, 3);
    const double optimum = sound_plan(problem, {Method::exhaustive}).makespan;
    const double found = sound_plan(problem, {.steps = 200'000}).makespan;
    CHECK(found >= optimum - rounding);
    excess += (found / optimum) - 1;
    heft_excess += (sound_plan(problem, {Method::heft}).makespan / optimum) - 1;
  }
  CHECK(excess / graphs < 0.02);
  CHECK(excess < heft_excess / 4);
}

TEST_CASE("exhaustive refuses a graph past its limit") {
  CHECK_THROWS_AS(make_plan(bag(exhaustive_jobs_max + 1, 1, {1}), {Method::exhaustive}), InputError);
}

TEST_CASE("a deadline takes the fewest workers that meet it, the strongest first") {
  Problem problem = bag(24, 1, {1, 1, 2, 1, 1, 1, 1});
  for (const Method method : {Method::automatic, Method::heft, Method::chains}) {
    for (const auto& [deadline, workers] : {std::pair(100, 1), {12, 1}, {11, 2}, {6, 3}, {5, 4}, {4, 5}, {3, 7}}) {
      CAPTURE(deadline);
      problem.deadline = deadline;
      const Staffing staffing = fewest_workers(problem, {method});
      CHECK(staffing.is_on_time);
      CHECK(staffing.workers.size() == workers);
      CHECK(std::ranges::count(staffing.workers, WorkerId{2}) == 1);
    }
    problem.deadline = 2;
    const Staffing late = fewest_workers(problem, {method});
    CHECK(!late.is_on_time);
    CHECK(late.plan.makespan == 3);
  }
}

TEST_CASE("the fewest workers are those that the jobs need") {
  Problem problem = bag(4, 8, {1, 4, 1});
  problem.workers[WorkerId{0}].cores_free_at.resize(16);
  problem.deadline = 9;
  SUBCASE("one fast core for a chain") {
    for (const std::uint32_t job : {1U, 2U, 3U}) problem.jobs[JobId{job}].parents = {{JobId{job - 1}}};
    CHECK(fewest_workers(problem, {}).workers == std::vector{WorkerId{1}});
  }
  SUBCASE("a weak worker that alone fits a job") {
    problem.jobs[JobId{0}].kind = problem.kinds.add({{0}, {0}, {1}});
    problem.deadline = 32;
    CHECK(fewest_workers(problem, {}).workers == std::vector{WorkerId{2}});
  }
}

}  // namespace
}  // namespace artel::planning
