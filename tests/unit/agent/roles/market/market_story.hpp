#pragma once

#include "tests/unit/story.hpp"

namespace artel::sim {

inline constexpr Amount credits(double units) { return static_cast<Amount>(units * amount_unit); }

/// Independent subtasks whose estimates are right.
inline Workload job(const std::vector<double>& works, double budget = 1000, std::optional<Duration> deadline = {}) {
  Workload workload;
  for (const double work : works) {
    workload.add("part" + std::to_string(workload.behaviours.size()), {}, {.work = from_seconds(work)});
    workload.task.rules.back().estimate = from_seconds(work);
  }
  workload.task.budget = credits(budget);
  workload.task.deadline = deadline;
  return workload;
}

/// A simulated pool with a market.
struct Fair : Story {
  explicit Fair(std::size_t board_count = 1) : Story(0, {}, board_count) {}

  AgentMachine& add_member(const std::string& cluster, double price, double speed = 1, Resources resources = {}) {
    AgentMachine& member = add_agent(std::move(resources));
    member.roles.cluster = {cluster, credits(price)};
    member.speed = member.stated_speed = speed;
    member.start();
    return member;
  }
  AgentMachine& add_host(RoleOptions roles) {
    AgentMachine& host = add_agent({.cores = 0});
    host.roles = std::move(roles);
    host.start();
    return host;
  }
  AgentMachine& add_provider(market::ProviderOptions options) { return add_host({.provider = std::move(options)}); }
  AgentMachine& add_broker(market::Policy policy = market::Policy::deadline) {
    return add_host({.broker = market::BrokerOptions{policy}});
  }

  /// A moment apart, so that they have an order, and in one round.
  std::vector<TaskId> submit_all(std::vector<Workload> workloads) {
    std::vector<TaskId> tasks;
    for (Workload& workload : workloads) {
      submit(std::move(workload));
      tasks.push_back(task);
      run_for(10ms);
    }
    return tasks;
  }

  /// Of the last award, or zero if it was rejected.
  double price_of(TaskId sold) const {
    const Ending& ending = *ledger(sold).ending;
    return ending.state == TaskStatus::done ? static_cast<double>(ending.sale->award->bid.price) / amount_unit : 0;
  }
  std::vector<double> prices_of(const std::vector<TaskId>& tasks) const {
    std::vector<double> prices;
    for (const TaskId sold : tasks) prices.push_back(price_of(sold));
    return prices;
  }
  Amount total(Party party) const {
    Amount sum = 0;
    for (const Account& account : boards.back().account_book().accounts().accounts)
      sum += account.party == party ? account.earned + account.paid : 0;
    return sum;
  }
};

/// East is the cheaper.
struct TwoClusters : Fair {
  using Fair::Fair;
  AgentMachine& east = add_member("east", 1);
  AgentMachine& west = add_member("west", 2);
  AgentMachine& provider = add_provider({{"east", "west"}});
  AgentMachine& broker = add_broker();
};

}  // namespace artel::sim
