#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/journal/entry.hpp"

// What commands print goes from their agents' hosts to every board's host, and from there to users. No decision rests
// on it.
namespace artel {

/// Of each log, this much of the beginning and of the end is kept.
inline constexpr std::uint64_t log_head_bytes = std::uint64_t{1} << 20U;
inline constexpr std::uint64_t log_tail_bytes = std::uint64_t{1} << 20U;

enum class OutputStream : std::uint8_t { out, err };

inline std::string_view to_string(OutputStream output_stream) {
  return output_stream == OutputStream::out ? "stdout" : "stderr";
}

/// A log is what one run wrote to one stream. A claim allows one run.
struct LogName {
  SubtaskKey subtask{};
  Claim claim;
  OutputStream output_stream = OutputStream::out;

  auto operator<=>(const LogName&) const = default;
  ARTEL_POSITIONS(subtask, claim, output_stream)
};

/// Bytes of a log. What lies between two excerpts was cut, so one with no bytes tells how far a cut reaches.
struct Excerpt {
  std::uint64_t offset = 0;
  std::string bytes;

  std::uint64_t end() const { return offset + bytes.size(); }
  void keep_last(std::size_t count) {
    if (bytes.size() <= count) return;
    offset = end() - count;
    bytes = bytes.substr(bytes.size() - count);
    bytes.shrink_to_fit();
  }
  ARTEL_POSITIONS(offset, bytes)
};

struct LogItem {
  TaskId task{};
  LogName log;
  Excerpt excerpt;

  ARTEL_FIELDS(task, log, excerpt)
};

/// Answered by LogBatchWritten once it is written. Each log's excerpts come in order, and may come again.
struct LogBatch {
  std::string agent;
  std::uint64_t number = 0;   // Rises.
  std::uint64_t follows = 0;  // An unanswered log batch, without which this one is ignored; or zero.
  std::vector<LogItem> items;

  ARTEL_FIELDS(agent, number, follows, items)
};

/// Also answers the log batches before it.
struct LogBatchWritten {
  std::uint64_t number = 0;

  ARTEL_FIELDS(number)
};

/// Answered by LogList: the task's logs that have grown since this revision, which is the board's own.
struct ListLogs {
  TaskId task{};
  std::uint64_t since = 0;

  ARTEL_FIELDS(task, since)
};

struct ListedLog {
  LogName name;
  std::string agent;
  std::uint64_t size = 0;  // With what was cut.
  std::uint64_t kept = 0;

  ARTEL_POSITIONS(name, agent, size, kept)
};

struct LogList {
  std::vector<ListedLog> logs;
  std::uint64_t revision = 0;
  bool more = false;

  ARTEL_FIELDS(logs, revision, more)
};

struct Bookmark {
  LogName log;
  std::uint64_t offset = 0;

  ARTEL_POSITIONS(log, offset)
};

/// Answered by LogPage.
struct ReadLogs {
  TaskId task{};
  std::vector<Bookmark> bookmarks;

  ARTEL_FIELDS(task, bookmarks)
};

/// For each of the first bookmarks, and for at least one, all the excerpts that end after it.
struct LogPage {
  std::vector<std::vector<Excerpt>> logs;

  ARTEL_FIELDS(logs)
};

}  // namespace artel
