#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "lib/journal/lineage.hpp"

namespace artel {

/// Subtasks that say something about each other: those of one rule. The rules with a single subtask form one together.
enum class Family : std::uint32_t {};

struct FailedRun {
  SeatId seat{};
  Claim claim;
  std::optional<Hash128> read;  // None if the node could not start it, or not see it through.
  const Failure* failure = nullptr;
  Duration at{};

  bool has_run() const { return read.has_value(); }
  /// The node lacks a program or library, so it would be no use to try there again.
  bool is_for_a_lack() const { return !read && failure->exit_code; }
};

/// How one node has fared with one family, since its last success.
struct TrackRecord {
  bool is_mixed = false;  // The family of single subtasks.
  bool has_succeeded = false;
  std::uint32_t failures = 0;
  std::uint32_t open = 0;    // Those of them whose subtask has not failed for good...
  std::uint32_t proven = 0;  // ...of which these have succeeded elsewhere...
  std::uint32_t lacks = 0;   // ...and these were for a lack.
  Duration failing_since{};

  /// Its failures are not enough to fail a subtask, if the family succeeds elsewhere.
  bool is_suspect() const;
  /// It has failed what succeeds elsewhere, so its failures count for nothing.
  bool is_faulty() const { return proven > 0 && is_suspect(); }
  /// It is given no more of the family, while another can have it.
  bool is_excluded() const;
  /// There is no more reason to think that it would succeed.
  bool is_hopeless() const;
};

/// Which runs failed where, and so which nodes fail what succeeds elsewhere.
class TrackRecords {
 public:
  struct Fault {
    SeatId seat{};
    SubtaskId subtask{};  // The first that it failed and another did not.
    const Failure* failure = nullptr;
    std::uint32_t runs = 0;
  };

  TrackRecords(const Graph& graph, const Roster& roster, const Lineage& lineage);

  void take_in_new_rules(std::span<const SubtaskId> their_subtasks);
  void add_failure(SubtaskId subtask, const FailedRun& run);
  void add_success(SubtaskId subtask, SeatId seat, Duration began);
  /// The subtask has failed for good, so it says nothing about those who tried it.
  void add_final_failure(SubtaskId subtask);

  /// Its round is settled.
  void forget(SubtaskId subtask);

  Family family_of(SubtaskId subtask) const { return families_[graph_[subtask].rule]; }
  std::size_t families() const { return families_.size() + 1; }
  TrackRecord of(SeatId seat, Family family) const;
  /// Since its last success, and on the inputs that it has now.
  std::vector<FailedRun> failed_runs(SubtaskId subtask) const;
  bool has_failed_runs(SubtaskId subtask) const { return runs_.contains(subtask); }
  /// The node has not succeeded with the family since it failed this subtask.
  bool is_open(SeatId seat, SubtaskId subtask) const;
  /// Of the node's open failures, the oldest whose subtask is waiting to run again, or running.
  std::optional<SubtaskId> oldest_unresolved(SeatId seat, Family family) const;
  /// A node that failed none of these runs has succeeded with the family, and is not suspect.
  bool succeeds_elsewhere(Family family, std::span<const FailedRun> runs) const;
  std::vector<Fault> faults() const;
  bool is_faulty_anywhere(SeatId seat) const;
  bool is_excluded_anywhere(SeatId seat) const;

  bool is_blank() const { return runs_.empty(); }
  std::size_t failures() const { return failures_; }
  bool has_open_failures() const { return !troubled_.empty(); }
  /// A subtask that has failed is still needed.
  bool has_retries_due() const;
  /// Rises when a node comes to be excluded from a family, or ceases to be.
  std::uint64_t revision() const { return revision_; }

 private:
  using Key = std::pair<Family, NodeKey>;
  struct OpenFailure {
    FailedRun run;
    bool is_proven = false;
  };
  struct History {
    TrackRecord record;
    std::map<SubtaskId, OpenFailure> open;
  };

  Key key_of(SeatId seat, Family family) const { return {family, roster_[seat].node}; }
  static Family mixed_family() { return {}; }
  void close_failures(SubtaskId subtask);

  /// Brings the record up to date with the open failures.
  void recount(const Key& key, History& history);

  const Graph& graph_;
  const Roster& roster_;
  const Lineage& lineage_;
  Table<RuleId, Family> families_;
  std::map<SubtaskId, std::vector<FailedRun>> runs_;
  std::set<SubtaskId> failed_for_good_;
  std::map<Key, History> histories_;
  std::set<Key> troubled_;  // Those with open failures.
  std::set<Key> excluded_;
  std::size_t failures_ = 0;
  std::uint64_t revision_ = 0;
};

}  // namespace artel
