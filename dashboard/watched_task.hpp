#pragma once

#include "cli/explanation.hpp"
#include "cli/rule_stats.hpp"
#include "dashboard/drawn_graph.hpp"
#include "dashboard/judge_lines.hpp"
#include "dashboard/shunned.hpp"
#include "lib/client/timeline_follower.hpp"

namespace artel::cli {

/// What was asked for is not there.
class NotFound : public Error {
 public:
  using Error::Error;
};

/// An answer serves for at least this long.
inline constexpr Duration freshness = 250ms;
/// One viewer keeps the others waiting for about this long at most.
inline constexpr Duration reading_time_max = 300ms;

/// For what was asked at that time, and has just been answered. What takes a while is asked for less often.
TimePoint stale_after(TimePoint began);

/// A task that somebody is looking at.
class WatchedTask {
 public:
  WatchedTask(Connection& connection, const Summary& summary);

  TaskId id() const { return status_.summary.task; }
  const TimelineFollower& follower() const { return follower_; }
  const View& view() const { return follower_.follower().view(); }
  const DrawnGraph& drawn() const { return drawn_; }
  const Status& status() const { return status_; }
  /// Why it goes no faster. Empty if nothing holds it up.
  const std::string& waiting() const { return waiting_; }
  const std::vector<Shunned>& shunned() const { return shunned_; }
  std::vector<RuleStats> stats() const { return stats_.of(view().task()); }
  /// What `artel explain` says of it, but for why it was not reused.
  std::vector<Finding> explain(SubtaskId subtask) const;
  JudgeLines& judge_lines() { return judge_lines_; }
  /// Differs whenever positions in the graph or the timeline may mean something else.
  std::uint32_t edition() const { return edition_; }

  /// Reads from the board, unless it has just done so, and for no longer than the other viewers can wait.
  void refresh(const std::vector<AgentInfo>& agents);
  /// Throws NotFound, or InputError if the name stands for several.
  SubtaskId subtask_named(const std::string& name) const;

  std::shared_ptr<const std::string> graph_json;  // Of this edition, once somebody has asked.
  TimePoint last_used;
  TimePoint awaited_until;  // Till then, somebody who reads its timeline may come back for more.

 private:
  void read_page();

  Connection& connection_;
  TimelineFollower follower_;
  Status status_;
  std::uint32_t edition_;
  DrawnGraph drawn_{view().graph()};
  Explainer explainer_{view()};
  StatsByRule stats_;
  JudgeLines judge_lines_{connection_, id(), view()};
  std::vector<AgentInfo> agents_;
  std::string waiting_;
  std::vector<Shunned> shunned_;
  TimePoint stale_at_;
};

}  // namespace artel::cli
