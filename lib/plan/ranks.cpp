#include "lib/plan/ranks.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace artel {
namespace {

/// How many runs with these needs the offers take at once. None if only cores limit that.
std::optional<std::int64_t> scarce_slots(const Resources& needs, std::span<const Offer> offers) {
  std::int64_t slots = 0;
  bool is_scarce = needs.is_special();
  for (const Offer& offer : offers) {
    const std::uint32_t own = slots_for(needs, offer.resources);
    is_scarce |= offer.resources.cores > 0 && (own == 0 || own < offer.resources.cores / needs.cores);
    slots += own;
  }
  return is_scarce ? std::optional(std::max<std::int64_t>(slots, 1)) : std::nullopt;
}

/// For each rule, how long the last of its subtasks would wait if all were ready at once.
Table<RuleId, Duration> queueing_times(const Graph& graph, const Table<SubtaskId, Duration>& work,
                                       std::span<const Offer> offers) {
  struct Total {
    Duration work{};
    std::int64_t runs = 0;
    Duration wait_on(std::int64_t slots) const { return runs > slots ? (work / slots) - (work / runs) : 0s; }
  };
  const Table<RuleId, Rule>& rules = graph.task().rules;
  Table<RuleId, Total> by_rule(rules.size());
  for (const SubtaskId subtask : graph.subtasks()) {
    Total& total = by_rule[graph[subtask].rule];
    if (work[subtask] > 0s) total = {total.work + work[subtask], total.runs + 1};
  }
  std::map<Resources, Total> by_needs;
  for (const RuleId rule : rules.ids()) {
    Total& total = by_needs[rules[rule].needs];
    total = {total.work + by_rule[rule].work, total.runs + by_rule[rule].runs};
  }
  std::map<Resources, Duration> waits;
  for (const auto& [needs, total] : by_needs) {
    if (const auto slots = scarce_slots(needs, offers)) waits[needs] = total.wait_on(*slots);
  }
  Table<RuleId, Duration> times;
  for (const RuleId rule : rules.ids()) {
    const std::optional<std::uint32_t>& at_most = rules[rule].at_most;
    times.push_back(std::max<Duration>(waits[rules[rule].needs], at_most ? by_rule[rule].wait_on(*at_most) : 0s));
  }
  return times;
}

}  // namespace

Table<SubtaskId, Duration> ranks_on(const Graph& graph, const Table<SubtaskId, Duration>& work,
                                    std::span<const Offer> offers) {
  Table<SubtaskId, Duration> ranks = upward_ranks(graph, work);
  const Table<RuleId, Duration> times = queueing_times(graph, work, offers);
  if (std::ranges::adjacent_find(times, std::not_equal_to{}) == times.end()) return ranks;
  Table<SubtaskId, Duration> raises(graph.size());
  for (const SubtaskId subtask : std::views::reverse(graph.subtasks())) {
    if (work[subtask] > 0s) raises[subtask] = std::max(raises[subtask], times[graph[subtask].rule]);
    ranks[subtask] += raises[subtask];
    graph.for_each_parent(subtask,
                          [&](SubtaskId parent) { raises[parent] = std::max(raises[parent], raises[subtask]); });
  }
  return ranks;
}

}  // namespace artel
