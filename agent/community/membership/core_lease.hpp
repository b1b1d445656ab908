#pragma once

#include <string>

#include "agent/community/replica.hpp"
#include "agent/community/work/reservations.hpp"
#include "agent/node/node.hpp"

namespace artel {

/// How many of its agent's cores this seat holds, and when it has no more reason to exist.
class CoreLease {
 public:
  CoreLease(Replica& replica, Node& node, const Reservations& reservations)
      : replica_(replica), node_(node), reservations_(reservations) {}

  /// Tells the community of a new speed or link rate, of a full disk, or that the agent withdraws.
  void report_condition();
  void decline_what_outlasts_us();
  Offer offer_of(std::uint32_t cores) const;
  /// Takes spare cores that the task could use. It needs no board, so a community can grow without one.
  void grow();
  /// Gives back cores that faster members make needless. A seat with none stays on to look after files.
  void shrink();
  /// The same even with work in hand, if the deadline can do without them.
  void give_way();
  /// To a task with a better right to them.
  void cede(std::uint32_t cores);
  /// Gives back shared cores that it has long waited for, so that the task can look for others.
  void give_up_if_shut_out();
  /// Gives them back without waiting for the wanted notice, where something else has a better use for them.
  void release_idle_cores();
  bool may_leave();

 private:
  /// `idle` is for a seat with nothing to start, which also gives way to slower members that are at work.
  void give_back(bool idle);
  std::vector<RuleId> rules_too_long() const;
  std::uint64_t beats_to_settle() const;
  bool is_settling() const;
  bool is_too_slow_a_steward() const;
  bool are_cores_better_spent() const;
  void go_to(std::uint32_t cores);
  void offer(std::uint32_t cores, std::string reason);
  std::uint32_t useful_beside(std::vector<Resources> others, std::uint32_t cores) const;
  bool is_awaited(FileId file) const;

  Replica& replica_;
  Node& node_;
  const Reservations& reservations_;
  std::uint64_t offered_at_beat_ = replica_.clock.beat;
  std::uint64_t grows_from_beat_ = 0;
  std::uint64_t owned_at_beat_ = replica_.clock.beat;
  std::optional<std::uint64_t> shrunk_at_beat_;
  bool is_called_back_ = false;
  std::size_t awaited_file_ = 0;  // Where the last look at the files stopped.
};

}  // namespace artel
