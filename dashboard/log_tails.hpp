#pragma once

#include <map>

#include "dashboard/watched_task.hpp"

namespace artel::cli {

/// The ends of the last logs of some subtasks.
class LogTails {
 public:
  static constexpr std::size_t logs_max = 8;  // Of each subtask.

  LogTails(Connection& connection, const WatchedTask& task, std::size_t bytes_each, std::size_t bytes_in_all)
      : connection_(connection), task_(task), bytes_each_(bytes_each), bytes_left_(bytes_in_all) {}

  /// Returns false if it has left some out, for want of room.
  bool read(LogReader::Filter is_wanted);
  /// As the API gives them, by subtask.
  std::map<std::string, std::string> json() const;

 private:
  struct Tail {
    LogChunk of;  // Without its bytes.
    Excerpt excerpt;
  };

  void take_in(const LogChunk& chunk);

  Connection& connection_;
  const WatchedTask& task_;
  std::size_t bytes_each_;
  std::size_t bytes_left_;
  bool is_full_ = false;
  std::map<std::string, std::vector<Tail>> by_subtask_;
};

/// Throws NotFound, or InputError if the name stands for several.
std::string logs_json(Connection& connection, const WatchedTask& task, const std::string& subtask);

}  // namespace artel::cli
