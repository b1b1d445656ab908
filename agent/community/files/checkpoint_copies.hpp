#pragma once

#include <map>
#include <optional>
#include <set>

#include "agent/community/peers.hpp"
#include "agent/community/replica.hpp"
#include "agent/node/node.hpp"

namespace artel {

/// Makes known what this seat's runs have saved, sees to it that each subtask's furthest checkpoint has a second
/// holder, and brings the one that a run here is to go on from.
class CheckpointCopies {
 public:
  CheckpointCopies(Replica& replica, const Peers& peers, Node& node) : replica_(replica), peers_(peers), node_(node) {}

  void on_saved(SubtaskId subtask, const Checkpoint& checkpoint);

  /// Call it before the run's end is written, so that whoever runs it next knows of its last checkpoint.
  void on_run_ended(SubtaskId subtask);

  struct Resumption {
    bool is_ready = true;
    std::optional<Checkpoint> checkpoint;
  };
  /// For a subtask that is about to start. It fetches what is needed.
  Resumption prepare(SubtaskId subtask);

  void reconsider(SubtaskId subtask);
  void advance();
  void on_transferred(const Transferred& transferred);
  void on_files_lost();

  /// Looks at all of them again, as is due at each beat and when a member comes or goes.
  void review();
  void stop();

  std::vector<Digest> held() const;

  /// We are the only one who would keep some checkpoint.
  bool has_any_at_stake() const;

 private:
  struct Transfer {
    TransferId id{};
    Checkpoint checkpoint;
    std::optional<SeatId> source;  // None for an upload.
  };
  struct State {
    SubtaskId subtask{};
    std::optional<Checkpoint> held;         // As our journal has it.
    std::optional<Checkpoint> unannounced;  // A later one, which waits until that has its second holder.
    std::optional<Transfer> transfer;
    std::uint64_t paused_until_beat = 0;
    std::map<std::pair<Digest, SeatId>, std::uint32_t> failures;
  };

  State& state_of(SubtaskId subtask);
  void advance(State& state);
  void hold(State& state, const Checkpoint& checkpoint, Custody custody);
  void let_go(State& state);
  std::optional<SeatId> source_for(const State& state, const Checkpoints::Held& held) const;
  void fetch(State& state, const Checkpoint& checkpoint, SeatId source);
  std::optional<SeatId> second_holder(const Checkpoints::Held& held) const;

  Replica& replica_;
  const Peers& peers_;
  Node& node_;
  std::map<SubtaskKey, State> states_;  // Of the needed subtasks that have a checkpoint.
  std::set<SubtaskKey> due_;
};

}  // namespace artel
