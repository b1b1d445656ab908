#include "lib/plan/outlook.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>
#include <unordered_map>

#include "lib/plan/demand.hpp"

namespace artel {
namespace {

constexpr std::size_t played_edges_max = 20'000;
constexpr std::uint64_t width_max = 1U << 30U;

double mean_speed(std::span<const Offer> offers, std::uint32_t cores) {
  double power = 0;
  std::uint32_t counted = 0;
  for (const Offer& offer : offers) {
    const std::uint32_t taken = std::min(offer.resources.cores, cores - counted);
    power += taken * offer.speed;
    counted += taken;
  }
  return power > 0 ? power / counted : 1;
}

}  // namespace

Outlook::Outlook(const Graph& graph, const Table<SubtaskId, Duration>& work, std::span<const SubtaskId> running,
                 const std::function<Duration(FileId)>& crossing) {
  Table<SubtaskId, std::uint32_t> depth(graph.size());
  Table<RuleId, double> by_rule(graph.task().rules.size());
  Table<SubtaskId, std::uint32_t> runs(graph.size());
  std::size_t pending = 0;
  std::size_t edges = 0;
  for (const SubtaskId subtask : graph.subtasks()) {
    if (work[subtask] == 0s && graph.is_command(subtask)) continue;
    graph.for_each_parent(subtask, [&](SubtaskId parent) {
      depth[subtask] = std::max(depth[subtask], depth[parent]);
      ++edges;
    });
    if (!graph.is_command(subtask)) continue;
    const std::size_t level = depth[subtask]++;
    levels_.resize(std::max(levels_.size(), level + 1));
    const std::uint32_t cores = graph.needs(subtask).cores;
    const double seconds = to_seconds(work[subtask]);
    levels_[level] = {levels_[level].core_seconds + (cores * seconds), std::max(levels_[level].longest, seconds)};
    by_rule[graph[subtask].rule] += cores * seconds;
    if (graph[subtask].settings) core_seconds_[graph.needs(subtask)] += cores * seconds;
    runs[subtask] = 1;
    ++pending;
  }
  if (pending == 0) return;

  for (const RuleId rule : by_rule.ids()) {
    const Rule& facts = graph.task().rules[rule];
    if (by_rule[rule] > 0 && !facts.needs_vary) core_seconds_[facts.needs] += by_rule[rule];
    if (facts.at_most)
      limited_seconds_ = std::max(limited_seconds_, by_rule[rule] / facts.needs.cores / *facts.at_most);
  }
  width_ = std::max(demand_of(graph, runs).cores, 1U);
  const Table<SubtaskId, Duration> ranks = upward_ranks(graph, work);
  path_seconds_ = to_seconds(std::ranges::max(ranks));
  if (pending <= played_subtasks_max && edges <= played_edges_max) list_steps(graph, work, ranks, running, crossing);
}

void Outlook::list_steps(const Graph& graph, const Table<SubtaskId, Duration>& work,
                         const Table<SubtaskId, Duration>& ranks, std::span<const SubtaskId> running,
                         const std::function<Duration(FileId)>& crossing) {
  std::unordered_map<SubtaskId, std::size_t> step_of;
  for (const SubtaskId subtask : graph.subtasks()) {
    const bool is_command = graph.is_command(subtask);
    if (work[subtask] == 0s && is_command) continue;
    std::map<std::size_t, double> parents;
    graph.for_each_parent(subtask, [&](SubtaskId parent) {
      if (step_of.contains(parent)) parents.emplace(step_of[parent], 0);
    });
    if (parents.empty() && !is_command) continue;
    for (const FileId input : graph[subtask].inputs) {
      const std::optional<SubtaskId>& maker = graph.task().files[input].maker;
      if (maker && step_of.contains(*maker)) parents[step_of[*maker]] += to_seconds(crossing(input));
    }
    // It can run where most of its input is made.
    if (!parents.empty())
      std::ranges::max_element(parents, {}, [](const auto& edge) { return edge.second; })->second = 0;
    for (const auto& [parent, seconds] : parents) steps_[parent].children.push_back({steps_.size(), seconds});
    step_of[subtask] = steps_.size();
    steps_.push_back({.seconds = to_seconds(work[subtask]),
                      .cores = is_command ? graph.needs(subtask).cores : 0,
                      .urgency = is_command ? to_seconds(ranks[subtask]) : std::numeric_limits<double>::max(),
                      .parents = static_cast<std::uint32_t>(parents.size())});
  }
  for (const SubtaskId subtask : running) {
    if (step_of.contains(subtask)) steps_[step_of[subtask]].urgency += path_seconds_;
  }
}

Duration Outlook::time_on(std::uint32_t cores, std::span<const Offer> offers) const {
  return from_seconds(seconds_on(cores, mean_speed(offers, cores)));
}

double Outlook::useful_load_on(std::uint32_t cores, std::span<const Offer> offers) const {
  const double speed = mean_speed(offers, cores);
  return seconds_on(1, speed) / (cores * seconds_on(cores, speed));
}

std::optional<Duration> Outlook::time_with(std::vector<Offer> offers) const {
  double seconds = 0;
  for (const auto& [needs, core_seconds] : core_seconds_) {
    double power = 0;
    for (const Offer& offer : offers) power += slots_for(needs, offer.resources) * needs.cores * offer.speed;
    if (power <= 0) return std::nullopt;
    seconds = std::max(seconds, core_seconds / power);
  }
  std::ranges::stable_sort(offers, std::greater{}, &Offer::speed);
  std::uint64_t cores = 0;
  for (const Offer& offer : offers) cores += offer.resources.cores;
  const auto all = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(cores, 1, width_max));
  return from_seconds(std::max(seconds, seconds_on(all, mean_speed(offers, width_))));
}

double Outlook::seconds_on(std::uint32_t cores, double speed) const {
  // Centuries, which a Duration can still be added to.
  constexpr double seconds_max = 1e10;
  const double seconds = steps_.empty() ? seconds_by_levels(cores) / speed : play(cores, speed);
  return std::min(std::max(seconds, limited_seconds_ / speed), seconds_max);
}

double Outlook::seconds_by_levels(std::uint32_t cores) const {
  double level_by_level = 0;
  double core_seconds = 0;
  for (const Level& level : levels_) {
    level_by_level += std::max(level.core_seconds / cores, level.longest);
    core_seconds += level.core_seconds;
  }
  // Levels overlap where they are uneven, and no greedy schedule takes longer than Graham's bound.
  return std::min(level_by_level, path_seconds_ + ((core_seconds - path_seconds_) / cores));
}

double Outlook::play(std::uint32_t cores, double speed) const {
  using Moment = std::tuple<double, bool, std::size_t>;  // When, whether it ends or has its inputs, and which step.
  std::priority_queue<Moment, std::vector<Moment>, std::greater<>> moments;
  std::priority_queue<std::pair<double, std::size_t>> ready;
  std::vector<std::uint32_t> parents_ended(steps_.size());
  std::vector<double> fed_at(steps_.size());
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    if (steps_[step].parents == 0) moments.emplace(0, false, step);
  }

  const double apart = 1 - (1.0 / cores);  // The chance that a file has to cross.
  std::uint32_t free = cores;
  double now = 0;
  while (!moments.empty()) {
    const auto [time, ends, step] = moments.top();
    moments.pop();
    now = time;
    if (ends) {
      free += std::min(steps_[step].cores, cores);
      for (const auto& [child, crossing] : steps_[step].children) {
        fed_at[child] = std::max(fed_at[child], now) + (apart * crossing);
        if (++parents_ended[child] == steps_[child].parents) moments.emplace(fed_at[child], false, child);
      }
    } else {
      ready.emplace(steps_[step].urgency, step);
    }
    if (!moments.empty() && std::get<0>(moments.top()) <= now) continue;
    for (; !ready.empty() && std::min(steps_[ready.top().second].cores, cores) <= free; ready.pop()) {
      const Step& next = steps_[ready.top().second];
      free -= std::min(next.cores, cores);
      moments.emplace(now + (next.seconds / speed), true, ready.top().second);
    }
  }
  return now;
}

}  // namespace artel
