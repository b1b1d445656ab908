// One trial of scripts/compare-market. docs/operating/market.md states these parameters.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "sim/world/cluster.hpp"

namespace artel::sim {
namespace {

constexpr std::string_view usage = "usage: artel-market-trial POLICY PRICING whole|split LOAD SEED\n";

constexpr std::size_t providers = 3;
constexpr std::size_t clusters_per_provider = 2;
constexpr std::size_t agents_per_cluster = 3;
constexpr Duration round_length = 5s;
constexpr Duration arrivals_last = 60s;
constexpr double mean_work = 4 * 5;

struct Trial {
  market::Policy policy{};
  market::Pricing pricing{};
  bool split = false;  // Each subtask is admitted by itself, with its share of the budget.
  double load = 0;
  std::uint64_t seed = 0;
};

double uniform(Random& random, double low, double high) { return low + ((high - low) * random.fraction()); }

/// Returns the work that it can do in a second.
double build_market(Cluster& pool, const Trial& trial, Random& random) {
  double capacity = 0;
  for (std::size_t provider = 0; provider < providers; ++provider) {
    market::ProviderOptions options{.pricing = trial.pricing};
    while (options.serves.size() < clusters_per_provider) {
      const std::string& name =
          options.serves.emplace_back(fmt::format("cluster-{}-{}", provider, options.serves.size()));
      const double speed = uniform(random, 0.75, 1.5);
      const Amount price = to_amount(speed * uniform(random, 0.5, 1.5));
      for (std::size_t count = 0; count < agents_per_cluster; ++count) {
        AgentMachine& agent = pool.add_agent();
        agent.roles.cluster = {name, price};
        capacity += agent.speed = agent.stated_speed = speed;
      }
    }
    pool.add_agent({.cores = 0}).roles.provider = options;
  }
  pool.add_agent({.cores = 0}).roles.broker = {trial.policy, round_length};
  for (AgentMachine& agent : pool.agents) agent.start();
  return capacity;
}

/// A user's task, as one posting or as one for each subtask.
std::vector<TaskId> post_job(Cluster& pool, bool split, Random& random) {
  const double budget_per_work = uniform(random, 1, 3);
  const Duration deadline = from_seconds(uniform(random, 15, 45));
  std::vector<Workload> parts;
  for (std::uint64_t subtasks = random.between(2, 6); subtasks > 0; --subtasks) {
    if (split || parts.empty()) parts.emplace_back();
    const Duration work = from_seconds(uniform(random, 2, 8));
    Task& task = parts.back().task;
    parts.back().add(fmt::format("part-{}", subtasks), {}, {.work = work});
    task.rules.back().estimate = work;
    task.budget = task.budget.value_or(0) + to_amount(budget_per_work * to_seconds(work));
    task.deadline = deadline;
  }
  std::vector<TaskId> job;
  for (Workload& part : parts) job.push_back(pool.user.submit(std::move(part)));
  return job;
}

void run(const Trial& trial) {
  Cluster pool(trial.seed);
  Random random(~trial.seed);  // Apart from the world's, so that a seed gives every trial the same clusters and tasks.
  std::size_t messages = 0;
  std::size_t quotes = 0;
  pool.world.network.filter = [&](const Machine& /*from*/, const Machine& /*to*/, const Message& message) {
    const auto* trade = std::get_if<market::Trade>(&message);
    if (trade != nullptr) ++messages;
    if (const auto* tender = std::get_if<market::Tender>(trade != nullptr ? &trade->kind : nullptr))
      quotes += tender->lots.size();
    return true;
  };
  const double mean_gap = mean_work / (trial.load * build_market(pool, trial, random));
  std::vector<std::vector<TaskId>> jobs;
  for (Duration elapsed{}; elapsed < arrivals_last;) {
    jobs.push_back(post_job(pool, trial.split, random));
    const Duration gap = from_seconds(-mean_gap * std::log(1 - random.fraction()));
    pool.run_for(gap);
    elapsed += gap;
  }
  pool.run_to_the_end();

  const auto count_jobs = [&](auto counts) {
    return std::ranges::count_if(jobs, [&](const auto& job) {
      return std::ranges::all_of(job, [&](TaskId task) { return counts(pool.ledger(task)); });
    });
  };
  const auto is_done = [](const Ledger& ledger) { return ledger.ending->state == TaskStatus::done; };
  const auto is_on_time = [&](const Ledger& ledger) {
    return is_done(ledger) && ledger.ending->elapsed <= ledger.workload.task.deadline;
  };
  Amount revenue = 0;
  Amount profit = 0;
  std::vector<std::string> incomes;
  for (const Account& account : pool.board.account_book().accounts().accounts) {
    revenue += account.paid;
    if (account.party == Party::broker) profit += account.earned;
    if (account.party == Party::provider) incomes.push_back(format_amount(account.earned));
  }
  incomes.resize(providers, "0");
  fmt::print(
      R"({{"posted": {}, "done": {}, "on_time": {}, "revenue": {}, "profit": {}, "incomes": [{}], "messages": {}, "quotes": {}}})"
      "\n",
      jobs.size(), count_jobs(is_done), count_jobs(is_on_time), format_amount(revenue), format_amount(profit),
      fmt::join(incomes, ", "), messages, quotes);
}

std::optional<Trial> parse(std::span<char*> words) {
  if (words.size() != 6) return std::nullopt;
  const auto* const policy = std::ranges::find(market::policy_names, words[1]);
  const auto* const pricing = std::ranges::find(market::pricing_names, words[2]);
  const std::string_view admission = words[3];
  const double load = std::strtod(words[4], nullptr);
  const bool is_known = policy != market::policy_names.end() && pricing != market::pricing_names.end();
  if (!is_known || (admission != "whole" && admission != "split") || !(load >= 0.01 && load <= 100))
    return std::nullopt;
  return Trial{static_cast<market::Policy>(policy - market::policy_names.begin()),
               static_cast<market::Pricing>(pricing - market::pricing_names.begin()), admission == "split", load,
               std::strtoull(words[5], nullptr, 10)};
}

}  // namespace
}  // namespace artel::sim

int main(int argc, char** argv) {
  const auto trial = artel::sim::parse({argv, static_cast<std::size_t>(argc)});
  if (!trial) {
    fmt::print(stderr, "{}", artel::sim::usage);
    return 2;
  }
  artel::sim::run(*trial);
}
