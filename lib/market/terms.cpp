#include "lib/market/terms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/text.hpp"

namespace artel::market {
namespace {

/// Above 1 for a miss.
double stretch_of(const Bid& bid, const Terms& terms) {
  const double cost = static_cast<double>(bid.price) / static_cast<double>(std::max<Amount>(terms.budget, 1));
  if (!terms.time_left) return cost;
  return std::max(cost, to_seconds(bid.takes) / to_seconds(std::max<Duration>(*terms.time_left, 1us)));
}

}  // namespace

Terms terms_at(Duration age, Amount budget, std::optional<Duration> deadline) {
  return {budget, deadline ? std::optional(*deadline - age) : std::nullopt};
}

bool is_better(const Bid& one, const Bid& other, const Terms& terms) {
  const auto rank = [&terms](const Bid& bid) {
    const bool misses = !terms.are_met_by(bid);
    return std::tuple(misses, !bid.hindrance.empty(), misses ? stretch_of(bid, terms) : 0, bid.price, bid.takes,
                      std::string_view(bid.provider), std::string_view(bid.cluster));
  };
  return rank(one) < rank(other);
}

std::string describe_miss(const Bid& bid, const Terms& terms) {
  if (!bid.hindrance.empty()) return bid.hindrance;
  std::vector<std::string> faults;
  if (bid.price > terms.budget) {
    faults.push_back(
        fmt::format("costs {}, over the budget of {}", format_amount(bid.price), format_amount(terms.budget)));
  }
  if (terms.time_left && bid.takes > *terms.time_left) {
    faults.push_back(fmt::format("ends {} after the deadline", format_duration(bid.takes - *terms.time_left)));
  }
  return fmt::to_string(fmt::join(faults, ", and "));
}

std::string describe_award(const Sale& sale) {
  const Bid& bid = sale.award->bid;
  return fmt::format("{}to cluster {} of provider {} for {}, to end by {}", sale.number > 1 ? "again, " : "",
                     bid.cluster, bid.provider, format_amount(bid.price), format_duration(sale.at + bid.takes));
}

std::string why_unquotable(const Task& task) {
  std::size_t commands = 0;
  for (const Subtask& subtask : task.subtasks) {
    const Rule& rule = task.rules[subtask.rule];
    if (subtask.kind == SubtaskKind::placeholder) {
      return fmt::format(
          "a task with a budget is priced before it runs, but how often {} runs is known only then; "
          "loop over a list or a range, or remove 'budget'",
          printable(rule.name));
    }
    if (subtask.kind != SubtaskKind::command) continue;
    ++commands;
    if (rule.estimate) continue;
    return fmt::format(
        "a task with a budget needs estimates, and {} has none, nor an earlier run in this pool to learn "
        "from; give it one, like 'estimate: 20s'",
        printable(rule.name));
  }
  if (commands <= quoted_subtasks_max) return {};
  return fmt::format("a task with a budget can have {} subtasks, and this has {}; split it, or give each more work",
                     quoted_subtasks_max, commands);
}

void waive(const std::vector<std::string>& rented, Resources& needs) {
  std::erase_if(needs.tags, [&rented](const std::string& tag) { return std::ranges::binary_search(rented, tag); });
}

}  // namespace artel::market
