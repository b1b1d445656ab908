#pragma once

#include <optional>
#include <set>
#include <vector>

#include "agent/community/membership/forming.hpp"
#include "agent/community/peers.hpp"
#include "agent/community/work/executor.hpp"
#include "agent/community/work/reservations.hpp"
#include "agent/node/cores.hpp"
#include "agent/node/file_cache.hpp"
#include "lib/base/random.hpp"

namespace artel {

/// Moves unstarted subtasks between live members. Only the owner gives, so nobody has to pause or agree.
class HandOver {
 public:
  HandOver(Replica& replica, const ReadyQueue& ready_queue, const Executor& executor, const Retries& retries,
           const Reservations& reservations, Peers& peers, const Forming& forming, const Cores& cores,
           const FileCache& stored, Random& random)
      : replica_(replica),
        ready_queue_(ready_queue),
        executor_(executor),
        retries_(retries),
        reservations_(reservations),
        peers_(peers),
        forming_(forming),
        cores_(cores),
        stored_(stored),
        random_(random) {}

  /// Gives away those of these that the plan puts elsewhere, or that this seat cannot run.
  void pass_on(std::span<const SubtaskId> subtasks);
  /// Those that no member could run when we last looked.
  std::vector<SubtaskId> take_stranded();

  void ask_if_idle();
  /// With nothing lined up for a core, asks before it is free, so that the inputs come while it works. The giver may
  /// look idle, and be waiting for files or for a core that it shares.
  void ask_ahead();
  void on_ask(const Ask& request);
  std::optional<TimePoint> next_wake() const { return next_ask_; }

 private:
  bool fits(SeatId seat, SubtaskId subtask) const { return replica_.view.exclusions().fits(seat, subtask); }
  /// `given` is how many each has just been given.
  const Member* successor_to(SubtaskId subtask, const std::map<SeatId, std::size_t>& given) const;
  bool has_a_core_without_work() const;
  /// A wide subtask would only wait there too, unless the asker has so many cores free.
  bool could_start_on(const Member& asker, const Resources& needs, Duration free_in) const;
  std::optional<SeatId> choose_giver(bool even_with_free_cores);
  void ask(SeatId giver);
  void give(SeatId to, Grounds grounds, std::span<const Grant> grants);
  Duration wait_for_a_core() const { return cores_.wait_of(replica_.me, replica_.clock.now); }
  bool ends_sooner_on(const Member& asker, Duration free_in, SubtaskId subtask, std::size_t position) const;

  Replica& replica_;
  const ReadyQueue& ready_queue_;
  const Executor& executor_;
  const Retries& retries_;
  const Reservations& reservations_;
  Peers& peers_;
  const Forming& forming_;
  const Cores& cores_;
  const FileCache& stored_;
  Random& random_;
  std::set<SubtaskId> stranded_;
  std::set<SeatId> givers_;  // Those that it has asked in a crowd.
  std::optional<TimePoint> next_ask_;
  Duration ask_interval_{};
  Edition seen_plan_;
  Cursors work_given_at_;  // For each seat, the length of our journal once it held the latest gift that could start.
};

}  // namespace artel
