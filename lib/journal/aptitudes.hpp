#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "lib/journal/roster.hpp"
#include "lib/plan/graph.hpp"

namespace artel {

/// A member lacked a program or library that a subtask needs.
struct Inability {
  SeatId seat{};
  const Failure* failure = nullptr;
  Duration at{};
};

/// Who can run what: going by their offers, and by what they have failed to start.
class Aptitudes {
 public:
  Aptitudes(const Graph& graph, const Roster& roster) : graph_(graph), roster_(roster) {}

  void add(SubtaskId subtask, const Inability& inability);
  void add_success(SubtaskId subtask, SeatId seat);
  /// The subtask has failed for good, so it says nothing about those who tried it.
  void add_failure(SubtaskId subtask);

  /// A member that could not start one of a rule's subtasks gets the others only if nobody else can have them.
  bool fits(SeatId seat, SubtaskId subtask) const;
  bool is_blank() const { return inabilities_.empty(); }
  bool is_shunned(SeatId seat, RuleId rule) const;
  bool has_tried(SeatId seat, SubtaskId subtask) const;
  std::span<const Inability> inabilities(SubtaskId subtask) const;

  /// Rises when a member comes to be shunned for a rule, or ceases to be.
  std::uint64_t revision() const { return revision_; }

 private:
  struct Record {
    std::size_t inabilities = 0;
    bool succeeded = false;

    bool is_bad() const { return inabilities > 0 && !succeeded; }
  };

  template <class Change>
  void amend(SeatId seat, SubtaskId subtask, Change change);
  bool could_try(const Member& member, SubtaskId subtask) const;

  const Graph& graph_;
  const Roster& roster_;
  std::map<SubtaskId, std::vector<Inability>> inabilities_;
  std::set<SubtaskId> failed_;
  std::map<std::pair<RuleId, SeatId>, Record> records_;
  std::uint64_t revision_ = 0;
};

}  // namespace artel
