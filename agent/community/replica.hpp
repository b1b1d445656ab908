#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/community/gossip/tree.hpp"
#include "agent/community/protocol.hpp"
#include "agent/community/tuning.hpp"
#include "agent/node/clock.hpp"
#include "lib/journal/journals.hpp"
#include "lib/journal/view.hpp"
#include "lib/wire/crowds.hpp"

namespace artel {

/// One seat's copy of what its community shares. Every part of the seat reads it, and acts by writing to it.
class Replica {
 public:
  /// Who should hear the news at once, with the small files that go along.
  using Push = std::map<SeatId, std::vector<InlineFile>>;

  Replica(const AgentClock& clock, const Admission& admission, TimePoint admitted, std::shared_ptr<const Graph> graph);

  void write(Fact fact);
  /// In entries of bounded size.
  void write_holdings(std::span<const Digest> digests, bool held);
  void write_failure(SubtaskId subtask, Claim claim, Hash128 read, Failure failure, Duration duration,
                     RunUsage usage = {});
  /// Takes in what is new, and says whether there was any. A span after a gap is left for later.
  bool merge(std::vector<Span> spans);

  void push_to(SeatId seat) { push_[seat]; }
  void push_to(SeatId seat, const InlineFile& inline_file);
  void push_to_all();
  /// Whether something was pushed to all that is to go along the tree, which spares us dialling everybody.
  bool take_flood() { return std::exchange(flood_, false); }
  Push take_push() { return std::exchange(push_, {}); }

  /// Since the task was posted.
  Duration time() const { return clock.now - posted_; }
  Duration latest_own_time() const { return latest_own_time_; }
  /// How long an agent that is no member may take to join and speak.
  Duration time_to_join() const { return clock.timing.longest_silence() + (loading_per_subtask * view.graph().size()); }
  const Member& self() const { return view.roster()[me]; }
  const Protocol& protocol() const { return protocol_for(view.roster().live().size()); }
  std::uint32_t beats_per_round() const { return artel::beats_per_round(view.roster().live().size()); }
  bool is_steward() const { return view.roster().steward() == me; }
  /// We own it, it is needed, and our claim still allows a run.
  bool is_ours_to_start(SubtaskId subtask) const;
  /// The task is to end as it stands, with subtasks still needed.
  bool is_called_off() const { return view.flaw() || (view.task().fail_fast && view.lineage().failed_count() > 0); }
  /// Fails a ready subtask of ours without running it.
  void give_up(SubtaskId subtask, Failure failure);
  /// Writes the grants, in entries of bounded size, and tells the new owner.
  void grant(SeatId owner, Grounds grounds, std::span<const Grant> grants);
  bool has_ready_among(std::span<const Grant> grants) const;

  const AgentClock& clock;
  const TaskId task;
  const SeatId me;
  const Posting posting;
  Journals journals;
  View view;
  const Tree tree{view.roster()};

 private:
  /// The round until which it counts.
  Round stamp_of(const Fact& fact) const;
  bool is_in_a_round(const Grant& grant) const;

  TimePoint posted_;  // By our clock. It moves back whenever another's entry would otherwise lie in the future.
  Duration latest_own_time_{};
  Push push_;
  bool flood_ = false;
};

}  // namespace artel
