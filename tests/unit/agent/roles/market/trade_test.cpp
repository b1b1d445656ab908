#include "tests/unit/agent/roles/market/market_story.hpp"

namespace artel::sim {
namespace {

using market::Policy;
using market::Pricing;

TEST_CASE("a cluster runs its queue as it quoted it") {
  for (const std::size_t first : {0, 1}) {
    Fair fair;
    fair.add_member("east", 1, first == 0 ? 10 : 15);
    fair.add_member("east", 1, first == 0 ? 15 : 10);
    fair.add_provider({{"east"}});
    fair.add_broker();
    fair.start_agents(1, {.cores = 8});  // In no cluster.
    const std::vector<std::vector<double>> works{{40, 90}, {20, 90}, {60, 30}};
    const std::vector<TaskId> tasks = fair.submit_all({job(works[0]), job(works[1]), job(works[2])});
    fair.finish();

    std::map<double, std::vector<double>> by_speed;
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      const Ledger& ledger = fair.ledger(tasks[index]);
      for (const SubtaskId subtask : ledger.runs.ids())
        by_speed[fair.agent(ledger.runs[subtask].front().agent).speed].push_back(works[index][index_of(subtask)]);
      const double end = std::array{6, 12, 14}[index];
      CHECK(std::abs(to_seconds(ledger.sales.front().award->bid.takes) - ((1.1 * end) + 0.5)) < 0.03);
      CHECK(std::abs(to_seconds(ledger.ending->elapsed - ledger.sales.front().at) - end) < 0.1);
    }
    CHECK(by_speed[10] == std::vector{40., 20., 60.});
    CHECK(by_speed[15] == std::vector{90., 90., 30.});
  }
}

TEST_CASE("with true estimates, a long queue on alike machines ends as quoted") {
  Fair fair;
  for (int member = 0; member < 3; ++member) fair.add_member("east", 1);
  fair.add_provider({{"east"}});
  fair.add_broker();
  Random random(1);
  std::vector<Workload> workloads;
  while (workloads.size() < 15) {
    std::vector<double> works(random.between(2, 6));
    for (double& work : works) work = 2 + (6 * random.fraction());
    workloads.push_back(job(works));
  }
  const std::vector<TaskId> tasks = fair.submit_all(workloads);
  fair.finish();
  for (const TaskId task : tasks) {
    const Ending& ending = *fair.ledger(task).ending;
    CHECK(to_seconds(ending.elapsed - ending.sale->at) <
          ((to_seconds(ending.sale->award->bid.takes) - 0.5) / 1.1) + 0.25);
  }
}

TEST_CASE("two providers fill their clusters in the order of their pricing, under every policy") {
  for (const Policy policy : {Policy::deadline, Policy::cost_per_work, Policy::benefit}) {
    for (const Pricing pricing : {Pricing::min, Pricing::max}) {
      Fair fair;
      for (const double price : {3.0, 4.0, 3.5, 4.5}) fair.add_member("c" + std::to_string(fair.agents.size()), price);
      fair.add_provider({{"c0", "c1"}, pricing});
      fair.add_provider({{"c2", "c3"}, pricing});
      fair.add_broker(policy);
      const std::vector<TaskId> tasks = fair.submit_all(std::vector(5, job({10}, 50, 15s)));
      CHECK(fair.finish(TaskStatus::rejected).reason.find("after the deadline") != std::string::npos);
      CHECK(fair.prices_of(tasks) ==
            (pricing == Pricing::min ? std::vector{30., 35., 40., 45., 0.} : std::vector{40., 30., 45., 35., 0.}));
      CHECK(fair.total(Party::user) == credits(200));
      CHECK(fair.total(Party::provider) == credits(150));
      CHECK(fair.total(Party::broker) == credits(50));
    }
  }
}

TEST_CASE("with room for one task, each policy sells its own favourite") {
  for (const Policy policy : {Policy::deadline, Policy::cost_per_work, Policy::benefit}) {
    Fair fair;
    fair.add_member("east", 1, 1, {.tags = {"own"}});
    fair.add_provider({.serves = {"east"}, .rules = {.rents = {{"dear", 30'000}}}});
    fair.add_broker(policy);
    std::vector workloads{job({10}, 20, 14s), job({10}, 60, 16s), job({10}, 50, 15s)};
    workloads[1].task.rules.front().needs.tags = {"dear"};
    const std::vector<TaskId> tasks = fair.submit_all(workloads);
    fair.run_to_the_end();
    std::vector<double> expected(3);
    expected[index_of(policy)] = policy == Policy::cost_per_work ? 40 : 10;
    CHECK(fair.prices_of(tasks) == expected);
  }
}

TEST_CASE("under benefit, only the winner is asked again") {
  Fair fair;
  fair.add_member("east", 1);
  fair.add_member("west", 2);
  fair.add_provider({{"east"}});
  const Machine& loser = fair.add_provider({{"west"}});
  fair.add_broker(Policy::benefit);
  std::size_t tenders = 0;
  fair.world.network.filter = [&](const Machine& /*from*/, const Machine& to, const Message& message) {
    const auto* trade = std::get_if<market::Trade>(&message);
    if (&to == &loser && trade != nullptr && std::holds_alternative<market::Tender>(trade->kind)) ++tenders;
    return true;
  };
  fair.submit_all(std::vector(4, job({1})));
  fair.finish();
  CHECK(tenders == 1);
}

TEST_CASE("an adaptive provider creeps up to its rival's price, and backs off") {
  Fair fair;
  fair.add_member("east", 1);
  fair.add_member("west", 1.05);
  fair.add_provider({{"east"}, Pricing::adaptive});
  fair.add_provider({{"west"}});
  fair.add_broker();
  const std::vector<TaskId> tasks = fair.submit_all(std::vector(9, job({1})));
  fair.finish();
  CHECK(fair.prices_of(tasks) == std::vector{1., 1., 1., 1., 1., 1.05, 1.05, 1.05, 1.});
}

TEST_CASE("a quote counts what is really left of the queue") {
  Fair fair;
  fair.add_member("east", 1);
  fair.add_provider({{"east"}});
  fair.add_broker();
  const std::vector<TaskId> earlier = fair.submit_all({job({10}), job({100})});
  fair.run_for(4s);
  fair.user.cancel(earlier.back());
  fair.submit(job({1}));
  CHECK(std::abs(to_seconds(fair.finish().sale->award->bid.takes) - 8.2) < 0.1);
  CHECK(fair.total(Party::user) == credits(2000));
}

TEST_CASE_FIXTURE(TwoClusters, "a task that misses the deadline that it was sold on is not charged") {
  Workload understated = job({10}, 50, 20s);
  understated.behaviours.front().work = 30s;
  submit(std::move(understated));
  finish();
  CHECK(total(Party::user) == 0);
  CHECK(total(Party::provider) == 0);
}

TEST_CASE_FIXTURE(TwoClusters, "a quote counts the time that inputs take to come") {
  Workload workload = job({10}, 50);
  workload.task.subtasks.front().inputs = {workload.ship(500'000'000)};
  submit(std::move(workload));
  CHECK(to_seconds(finish().sale->award->bid.takes) == doctest::Approx((1.1 * 15) + 0.5).epsilon(0.01));
}

TEST_CASE_FIXTURE(TwoClusters, "a task that fails is not charged") {
  Workload failing = job({1, 1});
  failing.behaviours.back().failures = Behaviour::always;
  submit(failing);
  finish(TaskStatus::failed);
  CHECK(total(Party::user) == 0);
}

TEST_CASE_FIXTURE(TwoClusters, "a task over its budget is rejected with the nearest miss") {
  submit(job({10}, 9.5));
  CHECK(finish(TaskStatus::rejected).reason ==
        "no offer meets its terms; the nearest, cluster east of provider agent-3, costs 10, over the budget of 9.5");
  CHECK(runs() == 0);
}

TEST_CASE_FIXTURE(TwoClusters, "a cluster with no agent is passed over") {
  add_provider({{"north", "west"}});
  submit(job({10}, 15));
  const std::vector<market::Bid> bids = finish().sale->bids;
  REQUIRE(bids.size() == 3);
  CHECK(bids[0].cluster == "east");
  CHECK(bids[1].cluster == "west");
  CHECK(bids[2].hindrance == "has no agent");
}

TEST_CASE("with no broker, a task waits until its deadline") {
  Fair fair;
  fair.add_member("east", 1);
  fair.submit(job({1}, 10, 20s));
  CHECK(fair.finish(TaskStatus::rejected).elapsed >= 20s);
}

TEST_CASE("tasks with no budget cause no trade") {
  TwoClusters fair;
  fair.world.network.filter = [](const Machine& /*from*/, const Machine& /*to*/, const Message& message) {
    if (std::holds_alternative<market::Trade>(message)) FAIL("a message of the market");
    return true;
  };
  fair.submit(bag(3, {}));
  fair.finish();
}

}  // namespace
}  // namespace artel::sim
