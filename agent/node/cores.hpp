#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "agent/node/backfill.hpp"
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
    bool has_work = false;          // There are some.
    std::string user;
    bool is_through = false;  // It has no subtask that is not running.
  };
  /// Cores that are kept for a task as they come free.
  struct Reservation {
    TaskId task{};
    std::uint32_t cores = 0;
    std::set<SeatId> yielding;
    std::optional<TimePoint> until;  // When it should have them all. Runs that end sooner may use them.
  };

  explicit Cores(Resources all) : all_(std::move(all)) {}

  void seat(SeatId seat, std::uint32_t cores);
  void line_up(SeatId seat, const Call& call);
  void on_beat();
  /// Never to less than one seat, or all runs, still hold. Returns what there now is.
  const Resources& resize(Resources all);

  std::uint32_t of(SeatId seat) const;
  std::uint32_t used_by(SeatId seat) const;
  /// Less those that it leaves to others while it waits for memory, a GPU or a named resource. Those count as unseated.
  std::uint32_t kept_by(SeatId seat) const;
  std::uint32_t unseated() const;
  /// A run is never cut short for another, so cores are lent only for runs not much longer than those they delay.
  std::uint32_t lendable(std::optional<Duration> grain) const;
  /// Those whose seats are in the last part of their last run. A task that joins now has its inputs when that ends.
  std::uint32_t lendable_ahead(std::optional<Duration> grain, TimePoint now) const;
  bool are_shared() const { return seated() > all_.cores; }
  /// When the seat could next start a run.
  Duration wait_of(SeatId seat, TimePoint now) const;
  /// For how many heartbeats other seats have kept it from running anything.
  std::uint32_t beats_shut_out(SeatId seat) const;

  /// How many of its cores have had nothing to do for at least so many heartbeats.
  std::uint32_t idle_for(SeatId seat, std::uint64_t beats) const;
  /// It has run nothing since it came to hold cores, and only inputs keep it from that.
  bool awaits_its_first_run(SeatId seat) const;
  /// With no `work`.
  SeatActivity activity_of(SeatId seat, TimePoint now) const;

  void reserve(std::optional<Reservation> reservation) { reservation_ = std::move(reservation); }
  /// The free cores that no seats but these hold.
  std::uint32_t free_from(const std::set<SeatId>& yielding) const;
  /// Those that are kept from this task, if its runs take so long.
  std::uint32_t reserved_against(TaskId task, std::optional<Duration> grain, TimePoint now) const;
  /// Until there should be so many of them. None if that rests on a run with no estimate.
  std::optional<Duration> time_to_free(std::uint32_t cores, const std::set<SeatId>& yielding, TimePoint now) const;
  /// How many cores seats would have to give up for so many to be unseated.
  std::uint32_t lacking_for(std::uint32_t cores) const { return std::max(seated() + cores, all_.cores) - all_.cores; }

  /// The seat holds the cores for its next run, and yet that waits. If it is wide, or needs memory, a GPU or a named
  /// resource, other seats' runs must not delay it, unless they are such runs too and it is their turn.
  void wait_for(SeatId seat, const Resources* needs);
  /// Nothing that is kept for other seats or tasks stands against such a run. `length` is zero if it is not known.
  bool is_turn_of(SeatId seat, const Resources& needs, Duration length, TimePoint now) const;
  /// The run would not delay another of the seat's own.
  bool leaves_room_for(const ReservedRun& reserved, SeatId seat, const Resources& needs, Duration length,
                       TimePoint now) const;

  /// Runs are counted here, and not by seat, because one may outlast its seat while it is being stopped.
  bool can_run(const Resources& needs) const { return satisfies(room(), needs); }
  Resources room() const;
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
    std::uint32_t idle = 0;  // Through all of the last so many heartbeats.
    std::uint64_t beats_idle = 0;
    bool has_begun_a_run = false;
    std::optional<Resources> awaited;
    std::uint32_t beats_awaiting = 0;
  };
  struct Run {
    SeatId seat{};
    Resources needs;
    TimePoint since;
    Duration expected{};

    Duration time_left(TimePoint now) const;
  };

  std::uint32_t seated() const;
  /// Such a run would take cores that are reserved for another task.
  bool must_yield(SeatId seat, const Resources& needs) const;
  std::uint32_t shareable(std::optional<Duration> grain) const;
  /// With a seat, only the cores of its runs count.
  std::vector<Occupant> occupants(std::optional<SeatId> seat, TimePoint now) const;
  /// Users take turns, and one user's seats go by their place in line.
  std::pair<std::uint64_t, std::size_t> turn_of(const Lease& lease) const;

  Resources all_;
  std::map<SeatId, Lease> leases_;
  std::map<RunId, Run> runs_;
  std::optional<Reservation> reservation_;
  std::uint64_t turns_ = 0;                          // Runs that were wide, or needed more than cores.
  std::map<std::string, std::uint64_t> last_turns_;  // By user.
  std::uint32_t free_since_beat_ = 0;
  std::uint32_t waiting_ = 0;  // Free through the whole of the last heartbeat, and since.
};

}  // namespace artel
