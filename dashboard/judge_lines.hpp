#pragma once

#include <map>
#include <set>

#include "lib/client/log_reader.hpp"
#include "lib/report/event_log.hpp"

namespace artel::cli {

/// The last that the judges of a task's loops have printed in each round.
class JudgeLines {
 public:
  static constexpr std::size_t bytes_max = 256;  // Of each round.
  static constexpr std::size_t rounds_max = settled_subtasks_shown_max;

  struct Lines {
    std::string subtask;
    LogName log;
    Excerpt text;  // From stdout, or from stderr if that is all there is.
  };

  /// `view` must follow the task.
  JudgeLines(Connection& connection, TaskId task, const View& view);
  JudgeLines(const JudgeLines&) = delete;
  JudgeLines& operator=(const JudgeLines&) = delete;

  /// Reads what is new, and gives up soon after this time. Returns whether it has read all.
  bool read(TimePoint until);
  const std::map<Round, Lines>& by_round() const { return by_round_; }

 private:
  void find_judges();
  void take_in(const LogChunk& chunk);

  const View& view_;
  LogReader reader_;
  std::map<std::size_t, std::set<RuleId>> judges_;  // By loop.
  std::map<Round, Lines> by_round_;
};

}  // namespace artel::cli
