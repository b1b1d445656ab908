#include "lib/plan/planners/chains.hpp"

#include <doctest/doctest.h>

#include "tests/unit/lib/plan/problems.hpp"
#include "tests/unit/lib/plan/validator.hpp"

namespace artel::planning {
namespace {

/// Nine subtasks, due at 12. The numbers on edges are their sizes.
///
///   fetch - split - mesh -8- solve - refine - report
///              \8              /4               /4
///               sample - fit -+-------4- check
namespace story {

// The later ones come first, so that what is left keeps its numbers as the others finish.
constexpr JobId report{0};
constexpr JobId refine{1};
constexpr JobId solve{2};
constexpr JobId check{3};
constexpr JobId fit{4};
constexpr JobId sample{5};
constexpr JobId mesh{6};
constexpr JobId split{7};
constexpr JobId fetch{8};
constexpr WorkerId a1{0};
constexpr WorkerId a2{1};
constexpr WorkerId a3{2};
constexpr double deadline = 12;

Problem at_the_start() {
  Problem problem;
  problem.jobs.resize(9);
  problem.jobs[fetch] = {100};
  problem.jobs[split] = {100, {{fetch}}};
  problem.jobs[mesh] = {400, {{split}}};
  problem.jobs[sample] = {200, {{split, 8}}};
  problem.jobs[fit] = {200, {{sample}}};
  problem.jobs[solve] = {100, {{mesh, 8}, {fit, 4}}};
  problem.jobs[refine] = {100, {{solve}}};
  problem.jobs[check] = {200, {{fit, 4}}};
  problem.jobs[report] = {100, {{refine}, {check, 4}}};
  problem.workers.add({100, 4});
  return problem;
}

/// A1 has just ended `mesh`, and A2 runs `fit` until 8.
Problem at_seven() {
  Problem problem = at_the_start();
  problem.jobs.resize(4);
  problem.jobs[solve] = {100, {}, {{{a1}, 8, 7}, {{a2}, 4, 8}}};
  problem.jobs[check] = {200, {}, {{{a2}, 4, 8}}};
  problem.workers = {{80, 4, {7}}, {100, 8, {8}}};
  return problem;
}

TEST_CASE("the story of three agents, a slowdown and a reshuffle") {
  Problem problem = at_the_start();

  // A1 holds the critical path, and has no room for more.
  std::vector<Chain> chains = claim_chains(problem, deadline);
  REQUIRE(chains.size() == 3);
  CHECK(chains[0].jobs == std::vector{fetch, split, mesh, solve, refine, report});
  CHECK(chains[0].starts == std::vector<double>{3, 4, 5, 9, 10, 11});
  CHECK(chains[0].worker == a1);
  CHECK(!chains[1].worker);

  // At 2, A2 finds a chain that takes it 7 with its transfers, and feeds a subtask planned for 9. Any later, it could
  // not.
  problem.workers.add({100, 8, {2}});
  chains = claim_chains(problem, deadline);
  CHECK(chains[1].jobs == std::vector{sample, fit});
  CHECK(chains[1].starts == std::vector<double>{4, 6});
  CHECK(chains[1].worker == a2);
  CHECK(!claim_chains(problem, deadline - 0.01)[1].worker);
  problem.deadline = deadline;
  Plan plan = make_plan(problem, {Method::chains});
  CHECK(plan.slots[mesh] == Slot{a1, 2, 6});
  CHECK(plan.makespan == deadline);

  // A1 drops to 80 as it starts `mesh`, which takes 5 and not 4. Its slack absorbs that, and then it lacks an input.
  problem.jobs[mesh].kind = problem.kinds.add({{1, 100.0 / 80}, {}});
  plan = retime(problem, plan);
  CHECK(plan.slots[mesh] == Slot{a1, 2, 7});
  CHECK(plan.slots[solve].start == 9);
  CHECK(plan.makespan == deadline);

  // In the reshuffle A2, now the stronger, takes the chain that ends at 11, and the last subtask after it.
  problem = at_seven();
  chains = claim_chains(problem, deadline);
  REQUIRE(chains.size() == 2);
  CHECK(chains[0].jobs == std::vector{solve, refine, report});
  CHECK(chains[0].starts == std::vector<double>{9, 10, 11});
  CHECK(chains[0].worker == a2);

  // A1 could deliver the one subtask left only at 12.5, against 11. It takes no chain, and so leaves.
  CHECK(chains[1].jobs == std::vector{check});
  CHECK(!chains[1].worker);
  CHECK(retime(problem, {{{a2}, {a2}, {a2}, {a1}}}).slots[report].start == 12.5);

  // At 9, A3 needs 2 for it: half to fetch the input, 1 to run and half to deliver. It joins.
  problem.workers[a1].cores_free_at.clear();
  problem.workers.add({200, 8, {9}});
  problem.jobs[check].existing_inputs.front().ready_at = 9;
  // A newcomer starts no reshuffle, so A2 keeps its chain.
  problem.jobs[solve].kind = problem.jobs[refine].kind = problem.jobs[report].kind = problem.kinds.add({{0}, {1}, {0}});
  chains = claim_chains(problem, deadline);
  CHECK(chains[1].jobs == std::vector{check});
  CHECK(chains[1].worker == a3);
  problem.deadline = deadline;
  plan = make_plan(problem, {Method::chains});
  CHECK(fault_in(problem, plan) == "");
  CHECK(plan.slots[check] == Slot{a3, 9.5, 10.5});
  CHECK(plan.slots[report] == Slot{a2, 11, 12});
}

}  // namespace story

TEST_CASE("an agent takes further chains while they fit its gaps") {
  std::vector<std::optional<WorkerId>> takers;
  for (const Chain& chain : claim_chains(bag(5, 4, {1, 2}), 6)) takers.push_back(chain.worker);
  CHECK(takers == std::vector<std::optional<WorkerId>>{WorkerId{1}, WorkerId{1}, WorkerId{1}, WorkerId{0}, {}});
}

TEST_CASE("a chain ends where no one agent fits all of it") {
  Problem problem = bag(2, 1, {1, 1});
  problem.jobs[JobId{0}].kind = problem.kinds.add({{1}, {0}});
  problem.jobs[JobId{1}] = {.work = 1, .parents = {{JobId{0}}}, .kind = problem.kinds.add({{0}, {1}})};
  const std::vector<Chain> chains = claim_chains(problem, 2);
  REQUIRE(chains.size() == 2);
  CHECK(chains[0].worker == WorkerId{1});
  CHECK(chains[1].worker == WorkerId{0});
}

}  // namespace
}  // namespace artel::planning
