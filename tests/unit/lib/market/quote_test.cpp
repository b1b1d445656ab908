#include "lib/market/quote.hpp"

#include "tests/unit/agent/roles/market/market_story.hpp"

namespace artel::market {
namespace {

using sim::credits;
using sim::job;

Machine machine(std::uint64_t instance, double speed, double price = 1, Resources resources = {}) {
  return {instance, "m", {resources, speed}, resources.cores, credits(price), std::vector<Duration>(resources.cores)};
}

Quote book(const sim::Workload& workload, std::vector<Machine>& machines) {
  Quote made = quote(Graph(workload.task), machines);
  for (const Allotment& allotment : made.booking.stints)
    enqueue(*std::ranges::find(machines, allotment.instance, &Machine::instance), allotment);
  return made;
}

sim::Workload estimated_strips(std::size_t width, std::size_t steps) {
  sim::Workload workload = sim::strips(width, steps, true, {});
  workload.task.rules.front().estimate = 1s;
  return workload;
}

TEST_CASE("tasks queue in order, and their subtasks go by MAX-MIN") {
  std::vector machines{machine(10, 10, 1), machine(15, 15, 2)};
  std::map<std::uint64_t, std::vector<double>> runs;
  std::vector<Duration> ends;
  std::vector<Amount> costs;
  for (const std::vector<double>& works : {std::vector{40., 90.}, {20., 90.}, {60., 30.}}) {
    const Quote made = book(job(works), machines);
    for (const Slot& slot : made.booking.slots) runs[slot.instance].push_back(works[index_of(slot.subtask)]);
    ends.push_back(made.bid.takes);
    costs.push_back(made.bid.price);
  }
  CHECK(runs[10] == std::vector{40., 20., 60.});
  CHECK(runs[15] == std::vector{90., 90., 30.});
  CHECK(ends == std::vector<Duration>{6s, 12s, 14s});
  CHECK(costs == std::vector{credits(4 + 12), credits(2 + 12), credits(6 + 4)});
}

TEST_CASE("a subtask pays for the cores that it needs, and waits for those that its memory blocks") {
  std::vector machines{machine(1, 1, 1, {.cores = 4, .memory = 8})};
  sim::Workload workload = job({10, 10, 10});
  for (Rule& rule : workload.task.rules) rule.needs = {.cores = 1, .memory = 4};
  const Quote made = book(workload, machines);
  CHECK(made.bid.takes == 20s);
  CHECK(made.bid.price == credits(30));
  CHECK(book(job({5}), machines).bid.takes == 15s);
}

TEST_CASE("a coupled task is quoted from a plan, and a huge one level by level") {
  std::vector machines{machine(1, 1), machine(2, 1)};
  sim::Workload workload = job({10, 1});
  workload.add("next", {SubtaskId{1}});
  workload.task.rules.back().estimate = 9s;
  CHECK(book(workload, machines).bid.takes == 10s);

  machines = {machine(1, 1), machine(2, 1)};
  const Quote huge = book(estimated_strips(3, 3000), machines);
  CHECK(huge.bid.takes == 6000s);
  CHECK(huge.bid.price == credits(9000));
}

TEST_CASE("a cluster says why it cannot quote, and rents only what it lacks") {
  sim::Workload workload = job({1});
  workload.task.rules.front().needs.tags = {"gpu", "matlab"};
  const Graph graph(workload.task);
  std::vector machines{machine(1, 1, 1, {.tags = {"gpu"}})};
  CHECK(quote(graph, {}).bid.hindrance == "has no agent");
  CHECK(quote(graph, machines).bid.hindrance == "has no agent that fits part0");
  CHECK(quote(graph, machines, {"gpu", "matlab"}).booking.rented == std::vector<std::string>{"matlab"});

  machines.front().offer.resources.cores = 0;
  machines.front().free_in.clear();
  CHECK(quote(graph, machines, {"matlab"}).bid.for_now);
  workload.task.rules.front().estimate.reset();
  CHECK(why_unquotable(workload.task).find("part0 has none") != std::string::npos);
}

TEST_CASE("a queue shortens as a machine works, and lengthens as it overruns or another is lost") {
  const auto wait_after = [](Duration worked) {
    Machine one = machine(1, 1);
    enqueue(one, {1, {10s}}, worked, 1);
    return one.free_in.front();
  };
  CHECK(wait_after(4s) == 6s);
  CHECK(wait_after(13s) == 3s);
  std::vector machines{machine(1, 1), machine(2, 1)};
  share_out(machines, {3, {10s}});
  CHECK(machines.back().free_in.front() == 5s);
}

}  // namespace
}  // namespace artel::market
