#include "lib/plan/demand.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "lib/plan/offer.hpp"

namespace artel {
namespace {

constexpr std::uint64_t cores_max = 1U << 30U;

std::uint32_t capped(std::uint64_t cores) { return static_cast<std::uint32_t>(std::min(cores, cores_max)); }
std::uint32_t less(std::uint32_t cores, std::uint32_t taken) { return cores - std::min(cores, taken); }

/// Takes from the offer the whole slots that cover as much of the want as they can, and returns their cores.
std::uint32_t serve(const Want& want, Resources& offer) {
  const std::uint32_t each = std::max(want.needs.cores, 1U);
  const std::uint32_t cores = each * std::min(slots_for(want.needs, offer), (want.cores + each - 1) / each);
  offer.cores -= cores;
  return cores;
}

/// A notice travels whole. The wants that are left out come up in later ones, as the first are served.
void cut_to_one_notice(std::vector<Want>& wants) {
  constexpr std::size_t bytes_max = std::size_t{1} << 20U;
  std::size_t kept = 0;
  for (std::size_t bytes = 0; kept < wants.size() && bytes < bytes_max; ++kept) bytes += rough_size(wants[kept]);
  wants.resize(kept);
}

/// The most cores at one depth, in all and for each kind of needs.
struct Widths {
  std::uint64_t all = 0;
  std::map<Resources, std::uint64_t> by_needs;
  std::map<Resources, std::uint64_t> ready;  // At the first depth of what is left.
};

/// Subtasks at one depth do not wait on each other, whether or not that counts those that need not run.
void widen(Widths& widths, const Graph& graph, const Table<SubtaskId, std::uint32_t>& runs, const GrownNeeds& grown,
           bool from_the_roots) {
  Table<SubtaskId, std::uint32_t> level(graph.size());
  std::vector<std::uint64_t> cores_at;
  std::map<Resources, std::map<std::uint32_t, std::uint64_t>> cores_by_needs;
  std::map<std::pair<RuleId, std::uint32_t>, std::uint32_t> limited_runs;
  for (const SubtaskId subtask : graph.subtasks()) {
    if (runs[subtask] == 0 && graph.is_command(subtask) && !from_the_roots) continue;
    std::uint32_t& own = level[subtask];
    graph.for_each_parent(subtask, [&](SubtaskId parent) { own = std::max(own, level[parent]); });
    if (!graph.is_command(subtask)) continue;
    ++own;
    if (runs[subtask] == 0) continue;
    const Resources& needs = grown.of(graph, subtask);
    const std::optional<std::uint32_t>& at_most = graph.task().rule_of(subtask).at_most;
    if (at_most && ++limited_runs[{graph[subtask].rule, own}] > *at_most) continue;
    const std::uint64_t cores = std::uint64_t{needs.cores} * runs[subtask];
    if (own == 1 && !from_the_roots) widths.ready[needs] += cores;
    cores_at.resize(std::max<std::size_t>(cores_at.size(), own + 1));
    widths.all = std::max(widths.all, cores_at[own] += cores);
    std::uint64_t& widest = widths.by_needs[needs];
    widest = std::max(widest, cores_by_needs[needs][own] += cores);
  }
}

}  // namespace

std::size_t rough_size(const Want& want) {
  std::size_t bytes = 184;
  for (const std::string& tag : want.needs.tags) bytes += tag.size() + 2;
  for (const NamedCount& named : want.needs.named) bytes += named.name.size() + 8;
  for (const std::string& feature : want.needs.features) bytes += feature.size() + 2;
  if (!want.prefer) return bytes;
  for (const std::string& tag : want.prefer->tags) bytes += tag.size() + 2;
  return bytes;
}

Demand demand_of(const Graph& graph, const Table<SubtaskId, std::uint32_t>& runs, const GrownNeeds& grown) {
  Widths widths;
  // Counted from what is left alone, a grid looks narrower once one of its strips falls behind.
  for (const bool from_the_roots : {false, true}) widen(widths, graph, runs, grown, from_the_roots);
  std::map<Resources, std::optional<Resources>> wishes;  // For each needs, the first.
  for (const SubtaskId subtask : graph.subtasks()) {
    if (runs[subtask] == 0 || !graph.is_command(subtask)) continue;
    if (const auto& wish = graph.task().rule_of(subtask).prefer) wishes.try_emplace(grown.of(graph, subtask), wish);
  }

  Demand demand{.cores = capped(widths.all), .needed = capped(widths.all)};
  for (const auto& [needs, cores] : widths.by_needs)
    demand.wants.push_back({needs, capped(cores), wishes[needs], capped(widths.ready[needs])});
  // The choosiest come first, so that a rare node is counted where no other would do.
  std::ranges::stable_sort(demand.wants, std::greater{}, [](const Want& want) {
    return std::tuple(want.needs.gpus, want.needs.named.size(), want.needs.tags.size() + want.needs.features.size(),
                      want.needs.cores, want.needs.memory);
  });
  cut_to_one_notice(demand.wants);
  return demand;
}

std::optional<Duration> grain_of(const Task& task, const std::function<std::optional<Duration>(RuleId)>& work) {
  Duration longest = 1ms;
  for (const RuleId rule : task.rules.ids()) {
    const std::optional<Duration> each = work(rule);
    // Runs of one core would take each that came free, and one that needs several would never start.
    if (!each || task.rules[rule].needs.cores > 1 || task.rules[rule].needs_vary) return std::nullopt;
    longest = std::max(longest, *each);
  }
  return Duration(std::bit_ceil(static_cast<std::uint64_t>(std::min<Duration>(longest, 24h * 365).count())));
}

double work_of(const Graph& graph) {
  double core_seconds = 0;
  double cores_estimated = 0;
  double cores = 0;
  for (const SubtaskId subtask : graph.subtasks()) {
    if (!graph.is_command(subtask)) continue;
    const std::uint32_t own = graph.needs(subtask).cores;
    const std::optional<Duration>& estimate = graph.task().estimate_of(subtask);
    cores += own;
    if (!estimate) continue;
    cores_estimated += own;
    core_seconds += own * to_seconds(*estimate);
  }
  return cores_estimated > 0 ? core_seconds * cores / cores_estimated : cores;
}

Demand vacancy_in(const Demand& demand, std::vector<Resources> seats) {
  // Wants may come one after another, when a core can serve each in turn, or side by side, when it can serve only one.
  const std::vector<Resources> whole_seats = seats;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> open;
  std::uint32_t open_in_all = demand.cores;
  for (const Want& want : demand.wants) {
    std::uint32_t in_turn = want.cores;
    std::uint32_t side_by_side = want.cores;
    for (const Resources& seat : whole_seats) in_turn = less(in_turn, slots_for(want.needs, seat) * want.needs.cores);
    for (Resources& seat : seats) side_by_side = less(side_by_side, serve({want.needs, side_by_side}, seat));
    open_in_all = less(open_in_all, want.cores - side_by_side);
    open.emplace_back(in_turn, side_by_side);
  }

  Demand vacancy{.cores = open_in_all,
                 .spare = demand.spare && seats.size() < 2,
                 .sought = demand.sought,
                 .hopeless = demand.hopeless,
                 .grain = demand.grain,
                 .called = demand.called};
  for (std::size_t index = 0; index < open.size(); ++index) {
    const std::uint32_t cores = std::max(open[index].first, std::min(open[index].second, open_in_all));
    if (cores == 0) continue;
    const Want& want = demand.wants[index];
    vacancy.wants.push_back({want.needs, cores, want.prefer, less(cores, less(want.cores, want.ready))});
    vacancy.cores = std::max({vacancy.cores, cores, want.needs.cores});
  }
  return vacancy;
}

std::uint32_t useful_cores(const Demand& vacancy, const Resources& offer) {
  Resources left = offer;
  std::uint32_t widest = 0;
  for (const Want& want : vacancy.wants) {
    Resources whole = offer;
    widest = std::max(widest, serve(want, whole));
    serve(want, left);
  }
  return std::max(widest, std::min(offer.cores - left.cores, vacancy.cores));
}

Demand ready_part_of(const Demand& vacancy) {
  Demand part;
  for (const Want& want : vacancy.wants) {
    if (want.ready == 0) continue;
    part.wants.push_back({.needs = want.needs, .cores = want.ready, .ready = want.ready});
    part.cores = std::min(part.cores + std::max(want.ready, want.needs.cores), vacancy.cores);
  }
  return part;
}

}  // namespace artel
