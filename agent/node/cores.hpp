#pragma once

#include <map>
#include <optional>
#include <vector>

#include "agent/node/effects.hpp"

namespace artel {

/// Which seats hold a node's cores, and what runs on them. A core that its seat leaves waiting is lent to another seat
/// as well, and from then on serves whichever has a subtask ready, the first in line first.
class Cores {
 public:
  /// What a seat asks of the cores that it holds.
  struct Call {
    std::size_t place = 0;
    std::optional<Duration> grain;  // As in Demand.
    Duration lined_up{};            // How long the subtasks that it has ready would take.
  };

  explicit Cores(Resources all) : all_(std::move(all)) {}

  void seat(SeatId seat, std::uint32_t cores);
  void line_up(SeatId seat, const Call& call);
  void on_beat();
  /// Never to less than one seat, or all runs, still hold. Returns what there now is.
  const Resources& resize(Resources all);

  std::uint32_t of(SeatId seat) const;
  std::uint32_t unseated() const;
  /// A run is never cut short for another, so cores are lent only for runs not much longer than those they delay.
  std::uint32_t lendable(std::optional<Duration> grain) const;
  bool are_shared() const { return seated() > all_.cores; }
  /// When the seat could next start a run.
  Duration wait_of(SeatId seat, TimePoint now) const;
  /// For how many heartbeats other seats have kept it from running anything.
  std::uint32_t beats_shut_out(SeatId seat) const;

  /// Runs are counted here, and not by seat, because one may outlast its seat while it is being stopped.
  bool can_run(const Resources& needs) const;
  void begin_run(RunId run, SeatId seat, const Resources& needs, TimePoint now, Duration expected);
  void end_run(RunId run) { runs_.erase(run); }
  std::vector<RunId> runs() const;
  bool are_idle() const { return runs_.empty(); }
  std::uint32_t free() const;

 private:
  struct Lease {
    std::uint32_t cores = 0;
    Call call;
    std::uint32_t beats_shut_out = 0;
  };
  struct Run {
    SeatId seat{};
    Resources needs;
    TimePoint since;
    Duration expected{};

    Duration time_left(TimePoint now) const;
  };

  std::uint32_t seated() const;
  std::uint32_t used_by(SeatId seat) const;

  Resources all_;
  std::map<SeatId, Lease> leases_;
  std::map<RunId, Run> runs_;
  std::uint32_t free_since_beat_ = 0;
  std::uint32_t waiting_ = 0;  // Free through the whole of the last heartbeat, and since.
};

}  // namespace artel
