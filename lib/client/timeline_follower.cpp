#include "lib/client/timeline_follower.hpp"

namespace artel {

TimelineFollower::TimelineFollower(Connection& connection, const Summary& summary) : follower_(connection, summary) {
  follower_.draw_on(timeline_);
}

std::vector<TaskEvent> TimelineFollower::read(Follower::Patience patience) {
  if (follower_.ending()) return {};
  std::vector<TaskEvent> events = follower_.read(patience);
  timeline_.mark(events);
  if (follower_.ending()) timeline_.end(events.back().time);
  return events;
}

std::string TimelineFollower::source_of(const Timeline::Transfer& transfer) const {
  return transfer.source == board_seat ? "board" : follower_.view().roster()[transfer.source].agent;
}

}  // namespace artel
