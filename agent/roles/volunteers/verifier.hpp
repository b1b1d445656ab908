#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_set>
#include <vector>

#include "agent/roles/hosted_role.hpp"
#include "agent/roles/options.hpp"
#include "agent/roles/volunteers/comparer.hpp"
#include "agent/roles/volunteers/dispatcher.hpp"
#include "lib/trust/voting.hpp"

namespace artel {

/// Makes an agent's cores its volunteers'. Its seats are ordinary ones: each run that they ask for is put to a vote,
/// and ends when the answer is credible. The node's own cores are kept for trusted runs.
class Verifier : public HostedRole {
 public:
  Verifier(Node& node, const VerifierOptions& options);

  bool take(AgentEvent& event) override;
  void on_beat() override;
  bool serve_volunteer(Received& received) override;
  bool allows(const std::string& volunteer, const Blob& blob, bool is_upload) const override;
  std::vector<RunEnded> stand_in_for_runs() override;
  void on_left(TaskId task) override;
  void on_files_lost(const std::vector<Digest>& digests) override;
  void keep_wanted(std::unordered_set<Digest>& expendable) const override;

 private:
  struct Workunit {
    StartRun run;
    TimePoint since;
    bool is_open = true;  // Its seat awaits the end.
    bool was_run_here = false;
    std::optional<Failure> failure;  // Our own run's, or else the latest volunteer's.
    bool failed_here = false;
    Hash128 outside;                   // Of our own run, the only kind that is reused...
    std::vector<WrittenFile> written;  // ...and so are these.
  };
  struct OwnRun {
    trust::Ticket ticket{};
    trust::WorkunitId id{};
  };

  void on_received(const Received& received);
  void on_run_ended(const RunEnded& ended);
  void intercept_effects();
  /// True if the effect is not to reach the host.
  bool intercept(AgentEffect& effect);
  void take_answers();
  void apply(const trust::Assign& assign);
  void apply(const trust::Abort& abort);
  void apply(trust::Accept& accept);
  void apply(const trust::GiveUp& give_up);
  void apply(const trust::Bar& bar);
  void apply(const trust::AddToBlacklist& addition);
  /// Answers the seat that asked for the run, once, and retires the workunit.
  void end(trust::WorkunitId id, RunEnded ended);
  void tell_boards();

  Node& node_;
  trust::Voting voting_;
  Reputations reputations_;
  Dispatcher dispatcher_;
  Comparer comparer_;
  std::map<trust::WorkunitId, Workunit> workunits_;
  std::map<RunId, trust::WorkunitId> open_;
  std::map<RunId, OwnRun> own_runs_;
  std::set<RunId> stopping_;             // Own runs that were aborted, and still hold their cores.
  std::map<RunId, StartRun> unstarted_;  // They wait for those.
  /// How often each subtask has been accepted.
  std::map<TaskId, std::map<SubtaskKey, std::uint32_t>> accepted_;
  std::vector<trust::WorkunitId> retired_;  // Forgotten once their runs have been aborted.
  std::vector<RunEnded> ended_;
  std::uint64_t last_workunit_ = 0;
  bool has_heard_a_board_ = false;  // Until then, anybody might be on the blacklist.
  bool boards_are_due_ = true;
};

}  // namespace artel
