#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lib/client/connection.hpp"
#include "lib/journal/view.hpp"
#include "lib/report/event_log.hpp"

namespace artel {

struct Status {
  Summary summary;
  Progress progress;
  std::string reason;  // Why it ended as it did, or why it waits.
  std::optional<Amount> budget;
  std::optional<market::Sale> sale;
  QueueReport queue;
};

/// As it was posted.
std::shared_ptr<const Graph> fetch_graph(Connection& connection, const Summary& summary);

/// Reads a task's journals from the board, from their beginning.
class Follower {
 public:
  enum class Patience : std::uint8_t { none, a_heartbeat };

  Follower(Connection& connection, const Summary& summary);
  Follower(Connection& connection, Summary summary, std::shared_ptr<const Graph> graph);

  void draw_on(Timeline& timeline) { event_log_.draw_on(timeline); }
  /// The next page of events, from `posted` to the ending. Once caught up, it waits so long for news.
  std::vector<TaskEvent> read(Patience patience = Patience::a_heartbeat);
  /// Reads all that the board has, and drops the events.
  void catch_up();

  bool is_caught_up() const { return caught_up_; }
  TaskId task() const { return summary_.task; }
  /// Why the board cannot record the task's sale or ending. Empty if it can.
  const std::string& write_problem() const { return write_problem_; }
  bool is_journal_damaged() const { return journal_damaged_; }
  /// None until every event, and its manifest, has been read.
  const std::optional<Ending>& ending() const { return ending_; }

  const std::optional<market::Sale>& sale() const { return sale_; }
  const View& view() const { return event_log_.view(); }
  /// These three take time in proportion to the graph.
  Status status() const;
  std::vector<FailedSubtask> failures() const { return event_log_.failures(); }
  /// Of the subtasks that are still needed.
  std::vector<RuleNeeds> unmet_needs() const;

 private:
  Connection& connection_;
  Summary summary_;

  EventLog event_log_;

  Reassembly<ResultFile> manifest_;
  std::optional<Ending> ending_;
  std::optional<market::Sale> sale_;
  std::string write_problem_;
  Duration latest_event_{};
  bool begun_ = false;
  bool caught_up_ = false;
  bool journal_damaged_ = false;
};

}  // namespace artel
