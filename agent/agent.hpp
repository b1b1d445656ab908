#pragma once

#include <optional>
#include <vector>

#include "agent/collections.hpp"
#include "agent/engagements.hpp"
#include "agent/node/eviction.hpp"
#include "agent/node/node.hpp"
#include "agent/openings.hpp"
#include "agent/parking.hpp"
#include "agent/reallocation.hpp"
#include "agent/remains_upload.hpp"
#include "agent/reports.hpp"
#include "agent/roles/roles.hpp"
#include "agent/withdrawal.hpp"

namespace artel {

/// All that an agent decides: which tasks to take a seat in, and through each seat, what to do there. It does no I/O.
class Agent {
 public:
  explicit Agent(AgentConfig config, const RoleOptions& roles = {});
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  AgentEffects handle(AgentEvent event, TimePoint now);
  bool is_working() const { return !node_.cores.are_idle(); }

  /// Whether a volunteer may fetch this file from us, or upload it.
  bool allows(const std::string& volunteer, const Blob& blob, bool is_upload) const;

 private:
  void on(const Booted& booted);
  void on(Received& received);
  void on(const Closed& closed);
  void on(const Woken& woken);
  void on(RunEnded& ended);
  void on(const CheckpointSaved& saved);
  void on(const Transferred& transferred);
  void on(const TransferProgress& progress);
  void on(const GraphLoaded& loaded);
  void on(const ContextsChecked& checked);
  void on(const PathsChecked& checked);
  void on(const PlanFound& found);
  void on(const FileLost& lost);
  void on(const RoomMade& room);
  void on(const ShutDown& shut_down);
  void on(const OwnerSeen& owner);
  void on(const GpusSeen& gpus);
  void on(const LoadSeen& load);
  void on(BoardsChanged& changed);
  void on(const TimingChanged& changed);
  void on(const FileArrived& /*arrived*/) {}
  void serve_volunteer(Received& received);
  void let_roles_stand_in();
  void on_board_message(Received& received);
  void on_beat();
  void on_ended(TaskId task);
  void forget_files(const std::vector<Digest>& digests);
  void make_room();
  void discard_outdated();

  void advance_withdrawal();
  void advance_engagements();
  void offer_spare_cores();
  void go(Trigger trigger);
  void choose_task();
  bool has_nothing_to_time() const;
  void count_beats_slept_through();
  void set_timer();
  AgentEffects take_effects();

  Node node_;
  Eviction eviction_{node_};
  Withdrawal withdrawal_{node_};
  Collections collections_{node_};
  Parking parking_{node_};
  RemainsUpload remains_upload_{node_};
  HostedRoles roles_;
  Engagements engagements_{node_};
  Openings openings_{node_, engagements_};
  Reallocation reallocation_{node_, engagements_, openings_};
  Reports reports_{node_, engagements_, roles_};

  AgentState state_ = AgentState::init;
  std::uint32_t spare_cores_ = 0;
  bool signalled_ = false;
  bool exited_ = false;
  std::uint64_t beats_without_a_seat_ = 0;
  TimePoint next_beat_;
  std::uint32_t beats_to_sleep_ = 0;  // Waking is most of what an idle agent costs.
  std::optional<TimePoint> timer_;
};

}  // namespace artel
