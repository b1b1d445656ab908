#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "agent/community/files/cache_lookup.hpp"
#include "agent/community/files/context_check.hpp"
#include "agent/community/work/reservations.hpp"
#include "agent/community/work/retries.hpp"

namespace artel {

/// The subtasks that this seat could start once it has their inputs, most urgent first.
class ReadyQueue {
 public:
  /// The plan's order, and behind it that of the critical path.
  using Urgency = std::tuple<std::uint32_t, Duration, SubtaskId>;
  struct Item {
    SubtaskId subtask{};
    /// The inputs that were missing at the last look, so that a gather does not count them all again at each arrival.
    std::optional<std::vector<FileId>> awaited;
    bool is_bulky = false;    // Those were large.
    bool is_ordered = false;  // They have been asked for.
  };

  ReadyQueue(const Replica& replica, const CacheLookup& cache_lookup, const ContextCheck& context_check,
             const Retries& retries, const Reservations& reservations)
      : replica_(replica),
        cache_lookup_(cache_lookup),
        context_check_(context_check),
        retries_(retries),
        reservations_(reservations) {}

  void reconsider(SubtaskId subtask);
  /// A stored file is gone, so what was found to be here may not be.
  void forget_progress();

  /// Large inputs of it are here or on their way, for its sake alone.
  bool is_booked(SubtaskId subtask) const { return booked_.contains(subtask); }
  void book(SubtaskId subtask) { booked_.insert(subtask); }

  /// Roughly, on one core of this node.
  Duration time() const { return items_.empty() ? 0s : time_for(items_.begin()->second.subtask) * std::ssize(items_); }
  Duration time_for(SubtaskId subtask) const;

  std::map<Urgency, Item>& items() { return items_; }
  const std::map<Urgency, Item>& items() const { return items_; }

 private:
  Duration rank_of(SubtaskId subtask);

  const Replica& replica_;
  const CacheLookup& cache_lookup_;
  const ContextCheck& context_check_;
  const Retries& retries_;
  const Reservations& reservations_;
  Table<SubtaskId, Duration> ranks_;
  Round ranked_at_{};
  std::map<Urgency, Item> items_;
  std::unordered_map<SubtaskId, Urgency> listed_;
  std::unordered_set<SubtaskId> booked_;
};

}  // namespace artel
