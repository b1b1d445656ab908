#pragma once

#include "agent/host/run/channel.hpp"
#include "lib/base/time.hpp"

namespace artel {

/// Thrown through a run that is no longer wanted.
struct RunInterrupted {};

/// What an agent asks of a keeper while a run is under way: that it pause, wind down or end.
class RunControl {
 public:
  explicit RunControl(KeeperChannel& channel) : channel_(channel) {}

  void begin();
  /// What came before was not the run's own work.
  void restart_clock();

  /// It becomes readable when there is something to obey.
  int descriptor() const { return channel_.descriptor(); }
  bool has_request_within(std::chrono::milliseconds time) const;

  /// Blocks for as long as a pause lasts, with all our descendants stopped. Throws RunInterrupted.
  void obey();

  /// The command is to save its state and exit.
  bool is_winding_down() const { return is_winding_down_; }

  /// Both since `begin`.
  Duration time_paused() const { return time_paused_; }
  Duration time_running() const;

 private:
  std::optional<KeeperRequest> pause();

  KeeperChannel& channel_;
  TimePoint began_;
  Duration time_paused_{};
  bool is_winding_down_ = false;
};

}  // namespace artel
