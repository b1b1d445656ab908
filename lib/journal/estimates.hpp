#pragma once

#include <optional>
#include <vector>

#include "lib/graph/graph.hpp"
#include "lib/journal/entry.hpp"

namespace artel {

/// How much work each rule's subtasks are, and how large their outputs: learned from finished siblings, and until
/// then declared or remembered. Work is time at speed 1. Estimates are advice, so members need not agree on them.
class Estimates {
 public:
  /// Where and when a run succeeded.
  struct Circumstances {
    SeatId seat{};
    double speed = 1;
    Duration ended{};
    bool is_cold = false;
  };

  explicit Estimates(const Task& task);

  void take_in_new_rules();
  /// From an earlier task. A declared estimate is preferred.
  void remember(RuleId rule, Duration work);
  void learn(SubtaskId subtask, const Receipt& receipt, const Circumstances& run);

  /// None while there is nothing to go by but other rules.
  std::optional<Duration> work(RuleId rule) const;
  /// Falls back on the other rules' mean; none until some time is known.
  std::optional<Duration> rough_work(RuleId rule) const;
  /// What a run may be held to: more than a sibling or two, or else the user's word, stands behind it.
  std::optional<Duration> firm_work(RuleId rule) const;
  /// The siblings' work, if they are so alike that a departure from it says something about the node.
  std::optional<Duration> benchmark(RuleId rule) const;
  /// The same for one subtask, which may have an estimate of its own.
  std::optional<Duration> work(SubtaskId subtask) const { return scaled(subtask, work(rule_of(subtask))); }
  std::optional<Duration> rough_work(SubtaskId subtask) const { return scaled(subtask, rough_work(rule_of(subtask))); }
  std::optional<Duration> firm_work(SubtaskId subtask) const { return scaled(subtask, firm_work(rule_of(subtask))); }
  std::optional<Duration> benchmark(SubtaskId subtask) const { return scaled(subtask, benchmark(rule_of(subtask))); }
  /// How many times its rule's work it is.
  double weight_of(SubtaskId subtask) const;
  /// A sibling has finished in this task.
  bool has_samples(RuleId rule) const { return !rules_[rule].recent.empty(); }
  /// Another seat has lately done a sibling in the usual time, which it began no earlier than `since`.
  bool has_kept_pace_elsewhere(RuleId rule, SeatId seat, Duration since) const;
  /// The time that starting a warm process adds to a run, going by the first that was started.
  Duration start_up(RuleId rule) const;
  /// Rises when a rule turns out to be far more work than was thought.
  std::uint64_t underestimates() const { return underestimates_; }
  /// Of a made file: that of the output in its place, the last time that a sibling of its maker finished.
  std::uint64_t bytes_of(const Graph& graph, FileId file) const;

 private:
  struct Sample {
    Duration work{};
    SeatId seat{};
    Duration began{};
    bool is_cold = false;
  };
  struct Known {
    std::optional<Duration> declared;
    std::optional<Duration> presumed;  // Its work at first, or at its last underestimate.
    Duration first_cold_run{};
    std::vector<Sample> recent;
    std::optional<Duration> work;  // Their median, once there are any.
    Few<Blob> wrote;

    bool is_usual(const Sample& sample) const {
      return !sample.is_cold && std::chrono::abs(sample.work - *work) <= *work / 5;
    }
  };
  void set_work(RuleId rule, Duration work);
  RuleId rule_of(SubtaskId subtask) const { return task_.subtasks[subtask].rule; }
  std::optional<Duration> scaled(SubtaskId subtask, std::optional<Duration> work) const;

  const Task& task_;
  Table<RuleId, Known> rules_;
  Duration known_work_{};
  std::int64_t known_rules_ = 0;
  std::uint64_t underestimates_ = 0;
};

}  // namespace artel
