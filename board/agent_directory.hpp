#pragma once

#include <deque>
#include <map>
#include <set>
#include <utility>

#include "lib/wire/effects.hpp"

namespace artel {

/// Who is around, and in which seats. None of it is stored: after a restart, the agents' next reports bring it back.
class AgentDirectory {
 public:
  struct Present {
    Address connection;
    Presence presence;
    std::uint32_t silent_beats = 0;
  };
  struct Seated {
    std::uint64_t instance = 0;
    Resources resources;
    bool founder = false;
  };
  using Seats = std::map<SeatId, Seated>;

  /// Null if a later report has overtaken it. Adds to `freed` the tasks in which the agent now holds less.
  const Present* update(const Address& connection, Presence presence, std::set<TaskId>& freed);
  void admit(TaskId task, SeatId seat, Seated seated) {
    seats_[task][seat] = std::move(seated);
    changed_.insert(task);
  }
  /// The tasks whose seats have changed in any way since the last call.
  std::set<TaskId> take_changed() { return std::exchange(changed_, {}); }
  void on_closed(const Address& connection, std::set<TaskId>& freed);
  void on_beat(std::uint32_t patience, std::set<TaskId>& freed);

  const std::map<std::uint64_t, Present>& agents() const { return agents_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(agents_.size()); }
  const std::map<TaskId, Seats>& seats() const { return seats_; }
  const Seats& seats(TaskId task) const;
  /// Less those with which it has been admitted since it reported.
  std::uint32_t free_cores(const Presence& agent) const;
  bool has_heard(TaskId task, SeatId seat) const;
  Departures departures(Duration heartbeat) const;

 private:
  void unseat(TaskId task, SeatId seat, std::set<TaskId>& freed);
  template <class Predicate>
  void remove_if(Predicate gone, std::set<TaskId>& freed);

  std::map<std::uint64_t, Present> agents_;
  std::map<TaskId, Seats> seats_;
  std::set<TaskId> changed_;
  std::int64_t beat_ = 0;
  std::int64_t departures_since_ = 0;
  std::deque<std::int64_t> departures_;  // The beat of each.
};

}  // namespace artel
