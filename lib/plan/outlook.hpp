#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "lib/graph/graph.hpp"
#include "lib/plan/offer.hpp"

namespace artel {

/// How long the rest of a task takes on so many cores. Unlike a plan it places nothing, so it can count on agents that
/// have not come yet, and is cheap enough to ask at every heartbeat.
class Outlook {
 public:
  /// Up to this many subtasks it plays the schedule through. Beyond, it goes by the graph's levels.
  static constexpr std::size_t played_subtasks_max = 1'000;

  /// `work` is at speed 1, and zero for what need not run. `crossing` is a file's time from one node to another.
  Outlook(const Graph& graph, const Table<SubtaskId, Duration>& work, std::span<const SubtaskId> running,
          const std::function<Duration(FileId)>& crossing);

  /// On the first `cores` of those offered. Any that are lacking are taken to be like the others.
  Duration time_on(std::uint32_t cores, std::span<const Offer> offers) const;
  /// The share of that time in which those cores are at work.
  double useful_load_on(std::uint32_t cores, std::span<const Offer> offers) const;
  /// On all of these, each doing only what it fits. None if some subtask fits nobody.
  std::optional<Duration> time_with(std::vector<Offer> offers) const;
  /// The cores of its widest level.
  std::uint32_t width() const { return width_; }

 private:
  struct Level {
    double core_seconds = 0;
    double longest = 0;
  };
  struct Link {
    std::size_t child = 0;
    double crossing = 0;
  };
  struct Step {
    double seconds = 0;
    std::uint32_t cores = 0;
    double urgency = 0;
    std::uint32_t parents = 0;
    std::vector<Link> children;
  };

  void list_steps(const Graph& graph, const Table<SubtaskId, Duration>& work, const Table<SubtaskId, Duration>& ranks,
                  std::span<const SubtaskId> running, const std::function<Duration(FileId)>& crossing);
  double seconds_on(std::uint32_t cores, double speed) const;
  double seconds_by_levels(std::uint32_t cores) const;
  double play(std::uint32_t cores, double speed) const;

  std::map<Resources, double> core_seconds_;  // By needs.
  double path_seconds_ = 0;
  double limited_seconds_ = 0;  // The longest that one rule takes for its `at_most`.
  std::uint32_t width_ = 1;
  std::vector<Level> levels_;
  std::vector<Step> steps_;  // Empty if there are too many.
};

}  // namespace artel
