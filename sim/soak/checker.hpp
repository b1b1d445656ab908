#pragma once

#include <set>

#include "lib/report/event_log.hpp"
#include "sim/soak/violation.hpp"
#include "sim/world/ledger.hpp"
#include "sim/world/machine.hpp"

namespace artel::sim {

/// Holds agents and board to Artel's promises, going by the ledgers. Each check throws Violation.
///
///  1. A task that the board acknowledged ends, once faults stop; and fails only for a cause.
///  2. A result equals that of some one-machine run in which each subtask ran once.
///  3. With no fault and no backup, each subtask runs exactly once; and a lone crash repeats no survivor's run.
///     Nor does a subtask run that an earlier task has run on the same inputs.
///  4. No subtask starts before its inputs are whole, or on a node that lacks what it needs or has it in use.
///     None starts beyond the end of its loop, or from a checkpoint that was made from other inputs.
///     With no fault, no rule has more runs than its `at_most`.
///  5. Once a task has ended, its runs, transfers, seats and traffic end too.
///  6. The market's: see sim/soak/audit.hpp.
///  7. No subtask fails through a node's defect or a backup, where anything could tell that from its own fault. No run
///     is stopped but for its user, its node's owner or another run's success.
///  8. Another machine does no harm: see sim/soak/comparison.hpp.
/// 10. No task starves: see sim/soak/contention.hpp.
class Checker {
 public:
  explicit Checker(const Ledgers& ledgers) : ledgers_(ledgers) {}

  /// What the world has done so far, and so what is excused.
  struct Faults {
    std::size_t count = 0;
    std::optional<Duration> lone_crash;  // Its time, if the only fault is the crash of one agent.
    /// Each task's members. A roll call cannot reach those that the board had not yet heard of.
    std::set<std::pair<TaskId, std::string>> known_at_crash;
    bool damaged_board = false;
  };
  Faults faults;
  std::set<std::string> may_park;  // Agents that have had cause to withdraw.

  void on_send(const Machine& sender, const Message& message);
  void on_upload(const Machine& agent, const Digest& digest) const;
  /// `free` is what the node's other runs leave.
  void on_start(const StartRun& start, const Machine& agent, const Resources& free) const;
  void on_stop(TaskId task, SubtaskId subtask, const RunRecord& run) const;
  void on_ending(TaskId task, const Ending& ending, const Disk& board, const std::vector<Span>& journals) const;
  /// From now on, no message may speak of any task, but for the boards' inventories.
  void expect_silence() { silence_expected_ = true; }

 private:
  void note_backups(TaskId task, const Fact& fact);
  void check_at_most(const Ledger& ledger, SubtaskId subtask) const;
  void check_not_reusable(const Ledger& ledger, SubtaskId subtask, const Files& read) const;
  void check_not_running(TaskId task, SubtaskId subtask, const Machine& agent, const Files& read) const;
  void check_failure(const Ledger& ledger, SubtaskId subtask, const Failure& failure) const;
  void check_run_once(const Ledger& ledger, SubtaskId subtask, bool doomed) const;

  const Ledgers& ledgers_;
  std::set<TaskId> backed_up_;
  std::set<TaskId> lags_on_link_;
  bool silence_expected_ = false;
};

}  // namespace artel::sim
