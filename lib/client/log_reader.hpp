#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lib/client/connection.hpp"
#include "lib/client/selection.hpp"

namespace artel {

/// The next of what one run wrote to one stream.
struct LogChunk {
  LogName log;
  std::string subtask;
  std::string agent;
  std::size_t attempt = 1;
  std::size_t attempts = 1;  // Of its subtask, so far.
  std::uint64_t cut = 0;     // Bytes that are missing before this.
  std::string_view bytes;
  bool is_last = false;  // Nothing is expected after it.
};

/// Reads the logs of some subtasks, from their beginning. Each comes from the board that has the most of it.
class LogReader {
 public:
  using Show = std::function<void(const LogChunk&)>;
  using Filter = std::function<bool(SubtaskId)>;

  /// `view` must follow the task.
  LogReader(Connection& connection, TaskId task, const View& view, const Selection& selection, Show show);
  /// It reads only the last `tail_bytes` of each log, and counts the rest as cut.
  LogReader(Connection& connection, TaskId task, const View& view, Filter is_wanted, std::uint64_t tail_bytes,
            Show show);

  /// Shows all that is new, by subtask and attempt. Unless it `is_final`, more is expected of the runs that go on.
  void read(bool is_final) {
    read_while([] { return true; }, is_final);
  }
  /// The same, but it leaves the rest for the next call once `goes_on` says no. Returns whether it has shown all.
  bool read_while(const std::function<bool()>& goes_on, bool is_final);
  bool has_found_any() const { return has_found_any_; }

 private:
  struct Source {
    ListedLog listed;
    BoardNumber board = 0;
    std::uint64_t shown = 0;
    std::optional<TimePoint> in_mid_line_since;
  };
  struct Chosen {
    SubtaskId subtask{};
    Source* source = nullptr;
  };

  void list_news();
  bool list_page(BoardNumber board);
  std::vector<Chosen> choose();
  /// For as many of the first as one answer holds.
  std::vector<std::vector<Excerpt>> fetch(std::span<const Chosen> chosen);
  void show(const Chosen& chosen, const std::vector<Excerpt>& excerpts, bool is_final);
  std::uint64_t next_offset(const Source& source) const;
  std::set<Claim> attempts_of(SubtaskId subtask, SubtaskKey key) const;

  Connection& connection_;
  TaskId task_;
  const View& view_;
  Filter is_wanted_;
  std::uint64_t tail_bytes_;
  Show show_;
  std::map<BoardNumber, std::uint64_t> revisions_;
  std::map<LogName, Source> sources_;
  std::set<LogName> unfinished_;
  bool has_found_any_ = false;
};

}  // namespace artel
