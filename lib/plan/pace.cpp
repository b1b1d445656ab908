#include "lib/plan/pace.hpp"

#include <algorithm>
#include <cmath>

#include "lib/plan/tuning.hpp"

namespace artel {
namespace {

/// Kept free before a deadline, for estimates that are off and for the time it takes to recruit.
Duration margin_for(Duration deadline) { return (deadline / 5) + 500ms; }

/// Sooner by less than this is not worth another core.
Duration negligible_part_of(Duration time) { return std::min<Duration>(time / 100, 50ms); }

}  // namespace

Pace pace_for(const Outlook& outlook, std::span<const Offer> offers, std::optional<Duration> deadline, Duration now,
              std::uint32_t held) {
  const auto time_on = [&](std::uint32_t cores) { return outlook.time_on(cores, offers); };
  // One core moves no files, so it may do where two do not. Mostly, though, none can be spared.
  const auto fewest = [&](std::uint32_t enough, Duration limit) {
    if (enough == 1 || time_on(1) <= limit) return 1U;
    if (time_on(enough - 1) > limit) return enough;
    std::uint32_t too_few = 1;
    for (--enough; too_few + 1 < enough;) {
      const std::uint32_t middle = too_few + ((enough - too_few) / 2);
      (time_on(middle) <= limit ? enough : too_few) = middle;
    }
    return enough;
  };

  const std::uint32_t width = outlook.width();
  const Duration best = std::min(time_on(width), time_on(1));
  if (deadline) {
    const Duration margin = margin_for(*deadline);
    const Duration aim = *deadline - margin - now;
    std::optional<std::uint32_t> cores;
    if (held > 0 && held <= width && time_on(held) <= aim + (margin / 2)) {
      cores = fewest(held, aim - (margin / 2));
    } else if (best <= aim) {
      cores = fewest(width, aim);
    }
    if (cores) return {.cores = *cores, .unhurried = *cores < width};
  }
  return {.cores = fewest(width, best + negligible_part_of(best)), .hopeless = deadline && now + best > *deadline};
}

Pace pace_in_a_busy_pool(const Outlook& outlook, std::span<const Offer> offers, Pace alone, double share) {
  // With two subtasks to each core, transfers hide behind runs, and uneven speeds even out.
  const auto is_thrifty = [&](std::uint32_t cores) {
    return (cores <= alone.cores && 2 * cores <= outlook.width()) ||
           outlook.useful_load_on(cores, offers) >= thrifty_load;
  };
  auto cores = static_cast<std::uint32_t>(std::clamp<double>(std::round(share), 1, outlook.width()));
  for (std::uint32_t too_many = outlook.width() + 1; cores + 1 < too_many;) {
    const std::uint32_t middle = cores + ((too_many - cores) / 2);
    (is_thrifty(middle) ? cores : too_many) = middle;
  }
  return {.cores = cores, .needed = alone.needed, .unhurried = cores < outlook.width(), .hopeless = alone.hopeless};
}

void keep_to(const Pace& pace, Demand& demand) {
  demand.cores = std::min(demand.cores, pace.cores);
  for (Want& want : demand.wants) {
    want.cores = std::min(want.cores, std::max(pace.cores, want.needs.cores));
    want.ready = std::min(want.ready, want.cores);
    demand.cores = std::max(demand.cores, want.cores);
  }
  demand.needed = std::min(demand.needed, pace.needed);
  demand.unhurried = pace.unhurried;
  demand.hopeless = pace.hopeless;
}

Demand demand_of(const Graph& graph) {
  Demand demand = demand_of(graph, Table<SubtaskId, std::uint32_t>(graph.size(), 1));
  const Task& task = graph.task();
  demand.grain = grain_of(task, [&task](RuleId rule) { return task.rules[rule].estimate; });
  if (!task.deadline && graph.commands() > Outlook::played_subtasks_max) return demand;
  Table<SubtaskId, Duration> work(graph.size());
  for (const SubtaskId subtask : graph.subtasks()) {
    if (graph.is_junction(subtask)) continue;
    const std::optional<Duration>& estimate = task.estimate_of(subtask);
    if (!estimate || !graph.is_command(subtask)) return demand;
    work[subtask] = std::max<Duration>(*estimate, 1us);
  }
  keep_to(pace_for(Outlook(graph, work, {}, [](FileId) { return 0us; }), {}, task.deadline, 0s, 0), demand);
  return demand;
}

}  // namespace artel
