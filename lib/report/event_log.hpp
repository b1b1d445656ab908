#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/graph/graph.hpp"
#include "lib/journal/entry.hpp"

namespace artel {

class Timeline;
class View;

/// A line of the user's event log. Strings that do not apply are empty.
struct TaskEvent {
  Duration time{};  // Since the task was posted.
  /// joined, offered, lost, returned, left, reshuffled, handed-over, seized, started, finished, failed, retrying,
  /// doubted, faulty, stopped, restored, reused, skipped, checkpointed, restarted or blacklisted. A backup is a
  /// `reshuffled` that names its subtask.
  std::string event;
  std::string agent;  // Whom it happened to; for a reshuffle, who decided.
  std::string subtask;
  std::string reason;

  struct Moved {
    std::string from;
    std::string to;
    std::uint32_t subtasks = 0;
  };
  std::vector<Moved> moved;
  std::optional<Failure> failure;
  std::string by;                 // For a loss, who decided.
  std::optional<Duration> saved;  // The work in the checkpoint that was saved, or that a run starts from.
  bool is_for_a_fault = false;    // Of a reshuffle, or a run that was stopped.

  struct Run {
    std::string rule;
    Duration wall{};
    RunUsage usage;
  };
  std::optional<Run> run;  // That has ended with this.
};

struct FailedSubtask {
  std::string subtask;
  std::string agent;
  Failure failure;
};

/// An agent that fails what succeeds elsewhere.
struct FaultyAgent {
  std::string agent;
  std::string subtask;  // One of those that it failed...
  Failure failure;      // ...and how.
  std::size_t runs = 0;
};

struct LoopProgress {
  std::string variable;
  std::int64_t cap = 0;
  std::optional<std::int64_t> round;  // The one under way, or the last. None until the loop begins.
  bool has_ended = false;
};

struct Progress {
  std::size_t total = 0;  // Without the rounds that have not been reached.
  std::size_t done = 0;
  std::size_t reused = 0;  // Among the done.
  std::size_t running = 0;
  std::size_t failed = 0;
  std::size_t skipped = 0;           // Descendants of the failed, and those that lack an optional output.
  std::vector<std::string> members;  // The live ones; for an ended task, all that took part.
  std::vector<FaultyAgent> faulty;
  std::size_t reshuffles = 0;
  std::optional<Duration> forecast;   // When it should end, from the posting. None until there is a time to go by.
  std::optional<double> useful_load;  // None until a core has been held.
  bool is_forecast_firm = false;      // There is a time to rely on for all that is left.
  std::optional<Duration> deadline;
  std::optional<Duration> soonest;  // When the whole pool could end it. For the reader to fill in.
  std::vector<LoopProgress> loops;

  /// Null if no loop is under way.
  const LoopProgress* open_loop() const;
};

/// Of the subtasks in a loop's settled rounds, a user is shown so many of the latest. More takes memory.
inline constexpr std::size_t settled_subtasks_shown_max = 100'000;

/// Tells a task's story to its user, from the same entries that its community goes by.
class EventLog {
 public:
  explicit EventLog(std::shared_ptr<const Graph> posted);
  ~EventLog();
  EventLog(const EventLog&) = delete;
  EventLog& operator=(const EventLog&) = delete;

  /// Before the first `read`.
  void draw_on(Timeline& timeline);
  /// Takes in spans, repeats included, and returns the events that are new, oldest first.
  std::vector<TaskEvent> read(std::span<const Span> spans);
  std::vector<Cursor> cursors() const;
  const View& view() const;

  /// Takes time in proportion to the graph.
  Progress progress(Duration elapsed, bool ended) const;
  std::vector<FailedSubtask> failures() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace artel
