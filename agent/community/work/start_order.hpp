#pragma once

#include <optional>

#include "agent/community/work/ready_queue.hpp"
#include "agent/node/cores.hpp"

namespace artel {

/// Lets a seat's subtasks start out of their order only where that does not delay a more urgent one. It is asked about
/// them in passes, each from the most urgent on.
class StartOrder {
 public:
  StartOrder(const Replica& replica, const ReadyQueue& ready_queue, Cores& cores)
      : replica_(replica), ready_queue_(ready_queue), cores_(cores) {}

  void begin_pass();
  /// Whether a subtask that has its inputs may start now, on a seat with so many cores free.
  bool admits(const ReadyQueue::Urgency& urgency, std::uint32_t free_cores);

  /// In the last pass, some subtask could not start although the seat had a core free.
  bool is_held_up() const { return is_held_up_; }
  /// What the free cores could be used for meanwhile. None if they are being kept for a subtask.
  std::optional<Resources> room() const;

 private:
  /// The first wide or scarce subtask before this one whose parents are all running, and should end so soon that a core
  /// had better wait for it than begin a run of this length.
  std::optional<ReservedRun> imminent_before(const ReadyQueue::Urgency& urgency, Duration length) const;
  std::optional<Duration> time_until_ready(SubtaskId subtask) const;
  bool is_wide_or_scarce(const Resources& needs) const;

  const Replica& replica_;
  const ReadyQueue& ready_queue_;
  Cores& cores_;
  std::optional<ReservedRun> first_blocked_;
  bool is_held_up_ = false;
  bool keeps_cores_ = false;
};

}  // namespace artel
