#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "agent/community/files/cache_lookup.hpp"
#include "agent/community/files/context_check.hpp"
#include "agent/community/files/path_check.hpp"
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
             const PathCheck& path_check, const Retries& retries, const Reservations& reservations)
      : replica_(replica),
        cache_lookup_(cache_lookup),
        context_check_(context_check),
        path_check_(path_check),
        retries_(retries),
        reservations_(reservations) {
    const Table<RuleId, Rule>& rules = replica.view.task().rules;
    has_mixed_needs_ =
        replica.view.task().is_open() ||
        std::ranges::adjacent_find(rules, std::not_equal_to{}, &Rule::needs) != rules.end() ||
        std::ranges::any_of(rules, [](const Rule& rule) { return rule.needs_vary || !rule.larger_memory.empty(); });
    take_in_new_rules();
  }

  void reconsider(SubtaskId subtask);
  /// A stored file is gone, so what was found to be here may not be.
  void forget_progress();

  /// Large inputs of it are here or on their way, for its sake alone.
  bool is_booked(SubtaskId subtask) const { return booked_.contains(subtask); }
  void book(SubtaskId subtask) { booked_.insert(subtask); }

  /// Roughly, on one core of this node.
  Duration time() const { return items_.empty() ? 0s : time_for(items_.begin()->second.subtask) * std::ssize(items_); }
  Duration time_for(SubtaskId subtask) const;

  /// Some subtask needs more than one core, or more than a core.
  bool has_large_needs() const { return has_large_needs_; }
  /// Each rule's first item. This and the next two are kept only if the rules differ in their needs.
  const std::set<Urgency>& firsts() const { return firsts_; }
  const std::set<Urgency>& items_of(RuleId rule) const { return by_rule_.at(rule); }
  /// The seat's wide or special subtasks that are not ready yet.
  const std::set<Urgency>& upcoming() const { return upcoming_; }

  std::map<Urgency, Item>& items() { return items_; }
  const std::map<Urgency, Item>& items() const { return items_; }

 private:
  /// With its rule, since a snapshot may give its id to a subtask of another.
  struct Listed {
    Urgency urgency;
    RuleId rule{};
  };

  void take_in_new_rules();
  Urgency urgency_of(SubtaskId subtask);
  Duration rank_of(SubtaskId subtask);
  void remove(const Listed& listed);
  void change_items_of(const Listed& listed, bool is_in);

  const Replica& replica_;
  const CacheLookup& cache_lookup_;
  const ContextCheck& context_check_;
  const PathCheck& path_check_;
  const Retries& retries_;
  const Reservations& reservations_;
  Table<SubtaskId, Duration> ranks_;
  Round ranked_at_{};
  std::map<Urgency, Item> items_;
  std::unordered_map<SubtaskId, Listed> listed_;
  bool has_mixed_needs_ = false;
  bool has_large_needs_ = false;
  std::size_t rules_seen_ = 0;
  std::unordered_map<RuleId, std::set<Urgency>> by_rule_;
  std::set<Urgency> firsts_;
  std::set<Urgency> upcoming_;
  std::unordered_set<SubtaskId> booked_;
};

}  // namespace artel
