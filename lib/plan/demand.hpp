#pragma once

#include <functional>
#include <vector>

#include "lib/graph/graph.hpp"
#include "lib/graph/grown_needs.hpp"

namespace artel {

/// So many cores, on nodes that satisfy these needs.
struct Want {
  Resources needs;
  std::uint32_t cores = 0;
  std::optional<Resources> prefer;
  std::uint32_t ready = 0;  // Those of the cores for which subtasks are ready or running. The rest are for later.

  bool operator==(const Want&) const = default;
  ARTEL_FIELDS(needs, cores, prefer, ready)
};

/// The most that it takes in a message.
std::size_t rough_size(const Want& want);

/// How much of a pool the rest of a task could keep busy: its "wanted" notice.
struct Demand {
  std::vector<Want> wants;
  std::uint32_t cores = 0;     // At once, over all wants.
  std::uint32_t needed = 0;    // As in Pace.
  bool spare = false;          // Files are at risk, so a second member is welcome even with no cores.
  std::vector<Digest> sought;  // Files of earlier tasks. Whoever has one is welcome, even with no cores.
  bool unhurried = false;      // As in Pace.
  bool hopeless = false;
  /// About the longest run, at speed 1. None while some rule has no time, or needs several cores.
  std::optional<Duration> grain;
  std::vector<AgentTag> called;  // They made earlier runs, and may confirm those, even with no cores.

  /// Only the agents themselves know whether they are meant.
  bool is_for_all_to_hear() const { return !sought.empty() || !called.empty(); }
  bool admits_without_cores() const { return spare || is_for_all_to_hear(); }
  bool operator==(const Demand&) const = default;
  ARTEL_FIELDS(wants, cores, needed, spare, sought, unhurried, hopeless, grain, called)
};

/// The widest level of the graph, with each command counted as often as `runs` says.
Demand demand_of(const Graph& graph, const Table<SubtaskId, std::uint32_t>& runs, const GrownNeeds& grown = {});
/// The longest of the rules' times, rounded up so that it seldom changes.
std::optional<Duration> grain_of(const Task& task, const std::function<std::optional<Duration>(RuleId)>& work);

/// Core-seconds at speed 1. A subtask with no estimate counts as the mean of the others, or else as a second.
double work_of(const Graph& graph);

/// The part of a demand that these seats leave open.
Demand vacancy_in(const Demand& demand, std::vector<Resources> seats);

/// How many of the offered cores would fill a vacancy.
std::uint32_t useful_cores(const Demand& vacancy, const Resources& offer);

/// The part of a vacancy for which subtasks are ready.
Demand ready_part_of(const Demand& vacancy);

}  // namespace artel
