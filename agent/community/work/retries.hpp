#pragma once

#include <set>
#include <vector>

#include "agent/community/replica.hpp"
#include "agent/community/work/reservations.hpp"
#include "agent/node/pool_news.hpp"

namespace artel {

/// Decides what becomes of a subtask of ours that has failed: another run, a wait for evidence or for another agent, or
/// failure for good. A node may be what is wrong, so a failure is the command's own only once its node has succeeded
/// with a sibling, or nothing more can be learned.
class Retries {
 public:
  Retries(Replica& replica, const PoolNews& pool, const Reservations& reservations)
      : replica_(replica), pool_(pool), reservations_(reservations) {}

  /// Whether a run of ours that has just failed, and is not yet in the journal, fails its subtask for good.
  bool is_final(SubtaskId subtask, const FailedRun& run) const;
  /// Whether that run would use up the last retry.
  bool is_last_try(SubtaskId subtask) const;

  void reconsider(SubtaskId subtask);
  /// The subtasks that wait, if there is a reason to look at them again.
  std::vector<SubtaskId> take_due();
  void on_beat() { is_review_due_ = true; }

  bool holds_back(SubtaskId subtask) const {
    return !waiting_.empty() && waiting_.contains(replica_.view.graph().key(subtask));
  }
  /// We are failing its family with nobody to compare with. Were we to go on, there might be nothing left to tell by.
  bool awaits_a_witness(SubtaskId subtask) const;

 private:
  enum class Verdict : std::uint8_t { run, wait, fail };
  struct Case {
    SubtaskId subtask{};
    std::vector<FailedRun> runs;  // The oldest first.
    std::size_t charged = 0;      // Those of them that spend a retry.
    TrackRecord record;           // Of the last one's node...
    bool is_open = false;         // ...which has not succeeded since.
  };

  Case case_of(SubtaskId subtask) const;
  void consult_record(Case& facts, SeatId seat) const;
  Verdict judge(const Case& facts) const;
  Verdict judge_by_failures(const Case& facts) const;
  Verdict weigh_doubt(const Case& facts) const;
  Verdict find_a_node(const Case& facts, bool is_in_doubt) const;
  bool is_trying_siblings(const Case& facts) const;
  bool is_last_chance(SubtaskId subtask) const;
  bool has_a_witness(SeatId seat, SubtaskId subtask) const;
  bool has_outsiders(SubtaskId subtask, std::span<const FailedRun> runs) const;
  bool fits_any_agent(SubtaskId subtask) const;
  bool is_worth_a_long_wait(SubtaskId subtask, SeatId seat, std::span<const FailedRun> runs) const;
  bool is_within(Duration since, std::uint32_t patiences) const;

  Replica& replica_;
  const PoolNews& pool_;
  const Reservations& reservations_;
  std::set<SubtaskKey> waiting_;
  std::set<SubtaskKey> unstarted_;               // Due to run again. Any success may change whom they fit best.
  std::ptrdiff_t members_after_vain_wait_ = -1;  // Until more have cores, a second long wait would be no better.
  std::size_t entries_seen_ = 0;
  bool is_review_due_ = false;
};

}  // namespace artel
