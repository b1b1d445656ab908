#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "agent/community/node.hpp"
#include "agent/housekeeping.hpp"
#include "agent/roles/roles.hpp"
#include "agent/withdrawal.hpp"

namespace artel {

class Engagement;
class Seat;

/// All that an agent decides: which tasks to take a seat in, and through each seat, what to do there. It does no I/O.
class Agent {
 public:
  explicit Agent(AgentConfig config, const RoleOptions& roles = {});
  ~Agent();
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
  void on(const Transferred& transferred);
  void on(const GraphLoaded& loaded);
  void on(const GraphGrown& grown);
  void on(const PlanFound& found);
  void on(const FileLost& lost);
  void on(const RoomMade& room);
  void on(const ShutDown& shut_down);
  void on(const OwnerSeen& owner);
  void on(const LoadSeen& load);
  void on(const FileArrived& /*arrived*/) {}
  void serve_volunteer(Received& received);
  void let_roles_stand_in();
  void on_beat();
  void on_ended(TaskId task);

  /// Null if the message is for no seat of ours. If its task has ended, the sender is told.
  Seat* addressee(TaskId task, SeatId seat, const Address& from);
  template <class Visit>
  void for_each_seat(Visit visit);
  void forget_files(const std::vector<Digest>& digests);
  void make_room();

  void advance_withdrawal();
  void advance_engagements();
  void wake_to_choose();
  void choose_task();
  void report_to_boards();
  void report_to(const Address& board);
  void set_timer();

  Node node_;
  Housekeeping housekeeping_{node_};
  Withdrawal withdrawal_{node_};
  HostedRoles roles_;
  Mode mode_ = Mode::init;
  std::map<TaskId, std::unique_ptr<Engagement>> engagements_;
  std::map<Address, std::vector<Notice>> notices_;  // By board.
  std::map<TaskId, std::uint64_t> cooling_until_beat_;
  std::deque<TaskId> recently_ended_;
  std::uint32_t spare_cores_ = 0;
  bool signalled_ = false;
  bool exited_ = false;

  Presence presence_;                // The last that we sent.
  Mode reported_mode_ = Mode::init;  // In it, before any role had its say.
  std::uint64_t beats_without_a_seat_ = 0;
  bool presence_due_ = true;
  TimePoint next_beat_;
  std::optional<TimePoint> timer_;
};

}  // namespace artel
