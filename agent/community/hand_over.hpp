#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "agent/community/workbench.hpp"

namespace artel {

/// Moves unstarted subtasks between live members. Only the owner gives, so nobody has to pause or agree.
class HandOver {
 public:
  HandOver(Replica& replica, const Agenda& agenda, const Workbench& workbench)
      : replica_(replica), agenda_(agenda), workbench_(workbench) {}

  /// Gives away those of these that the plan puts elsewhere, or that this seat cannot run.
  void pass_on(std::span<const SubtaskId> subtasks);
  /// Those that no member could run when we last looked.
  std::vector<SubtaskId> take_stranded();

  void on_regrown() { stranded_.clear(); }

  void ask_if_idle();
  void on_ask(SeatId asker);
  std::optional<TimePoint> next_wake() const { return next_ask_; }

 private:
  bool fits(SeatId seat, SubtaskId subtask) const { return replica_.view.aptitudes().fits(seat, subtask); }
  bool ends_sooner_on(const Member& asker, SubtaskId subtask, std::size_t position) const;

  Replica& replica_;
  const Agenda& agenda_;
  const Workbench& workbench_;
  std::set<SubtaskId> stranded_;
  std::optional<TimePoint> next_ask_;
  Duration ask_interval_{};
};

}  // namespace artel
