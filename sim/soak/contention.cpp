#include "sim/soak/contention.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "sim/soak/random_workload.hpp"

namespace artel::sim {
namespace {

constexpr int starvation_promise = 10;
constexpr std::size_t flood_tasks = 4;
/// A seat that has just been given its cores keeps them for a turn, and a node may have to drain after that.
constexpr Duration wait_max = 12s;
constexpr int runs_waited_max = 4;

class Contention {
 public:
  explicit Contention(Cluster& cluster) : cluster_(cluster), random_(cluster.world.random) {
    for (std::uint64_t count = random_.between(1, 4); count > 0; --count) {
      nodes_.push_back(random_node(random_));
      cluster.add_agent(nodes_.back()).start();
    }
  }

  void run() {
    flood_until([] { return false; }, from_seconds(1 + (5 * random_.fraction())));
    const bool is_anothers = random_.chance(0.7);
    const std::size_t subtasks = random_.between(1, 3);
    Workload workload = draw_task(subtasks, 0.8);
    if (is_anothers) workload.user = "victim";
    if (!is_anothers) workload.task.priority = 1;
    const Ledger& victim = cluster_.ledger(cluster_.user.submit(std::move(workload)));

    const auto has_started = [&victim] {
      return std::ranges::any_of(victim.runs, [](const auto& runs) { return !runs.empty(); });
    };
    const Duration wait = wait_max + (runs_waited_max * longest_run_);
    require(flood_until(has_started, wait), starvation_promise, "a task has not started after {}",
            format_duration(wait));
    require(flood_until([&victim] { return victim.ending.has_value(); }, 3 * wait * subtasks), starvation_promise,
            "a task has started, and does not end");
    for (const TaskId task : flood_) cluster_.user.cancel(task);
    cluster_.run_to_the_end();
  }

 private:
  Workload draw_task(std::size_t subtasks, double chance_of_needs) {
    Workload workload = bag(subtasks, {});
    for (Behaviour& behaviour : workload.behaviours)
      behaviour.work = from_seconds(to_seconds(longest_run_) * (0.3 + (0.7 * random_.fraction())));
    Rule& rule = workload.task.rules.front();
    rule.run = fmt::format("task {}", cluster_.world.ledgers.size());
    if (random_.chance(0.5)) rule.estimate = longest_run_ * 2 / 3;
    if (random_.chance(chance_of_needs)) rule.needs = needs_within(random_, nodes_[random_.below(nodes_.size())]);
    if (random_.chance(0.2)) workload.give_checkpoint(RuleId{}, 3);
    if (random_.chance(0.2)) workload.task.deadline = from_seconds(5 + (60 * random_.fraction()));
    workload.user = "flood";
    return workload;
  }

  bool flood_until(const std::function<bool()>& condition, Duration limit) {
    for (const Duration end = cluster_.world.events.now() + limit; cluster_.world.events.now() < end;) {
      std::erase_if(flood_, [this](TaskId task) { return cluster_.ledger(task).ending.has_value(); });
      while (flood_.size() < flood_tasks)
        flood_.push_back(cluster_.user.submit(draw_task(random_.chance(0.5) ? 1 : random_.between(2, 100), 0.4)));
      if (cluster_.run_until(condition, 200ms)) return true;
    }
    return false;
  }

  Cluster& cluster_;
  Random& random_;
  Duration longest_run_ = from_seconds(0.3 + (4 * random_.fraction()));
  std::vector<Resources> nodes_;
  std::vector<TaskId> flood_;
};

}  // namespace

Verdict run_contention(std::uint64_t seed, const std::function<void(const std::string& line)>& print) {
  Cluster cluster(seed, 1 + (seed % 2));
  cluster.world.trace.print = print;
  Verdict verdict;
  try {
    Contention(cluster).run();
  } catch (const Violation& violation) {
    verdict.violation = violation.what();
  }
  verdict.add(cluster);
  return verdict;
}

}  // namespace artel::sim
