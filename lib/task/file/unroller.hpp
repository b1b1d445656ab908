#pragma once

#include <functional>
#include <optional>

#include "lib/task/file/unordered_task.hpp"

namespace artel::task_file {

/// Values for some loop variables.
struct Row {
  std::vector<std::string> values;
  std::shared_ptr<const Origin> origin;  // Null if they owe nothing to what subtasks make.

  bool is_open() const { return origin && origin->is_open; }
};

/// Turns each `foreach` into the values of its subtasks.
class Unroller {
 public:
  /// Patterns pass over the files on disk that `made` covers, and see the directories that the task has so far.
  Unroller(const Sources& sources, const Outputs& made, UnorderedTask& unordered)
      : sources_(sources), made_(made), unordered_(unordered), on_disk_(no_outputs_, sources.loop_disk) {}

  /// Visits each row in order, the last variable changing fastest. Throws Mistake past the limit on subtasks.
  void unroll(RuleId rule, const std::function<void(const Row&)>& visit);

  struct Pattern {
    Expansion path;
    std::size_t line = 0;
  };
  /// The first pattern that matched nothing. Only once all outputs are known can anyone say why.
  const std::optional<Pattern>& unmatched() const { return unmatched_; }

 private:
  struct Walk;
  struct Search;

  void descend(Walk& walk, std::size_t level);
  std::vector<Row> rows_of(const Axis& axis, const Scope& scope);

  // In pattern_rows.cpp.
  std::vector<Row> match(const Axis::Pattern& pattern, const Axis& axis, const Scope& scope);
  void find_feeders(Search& search);
  void match_on_disk(Search& search);
  void match_together(Search& search);
  void match_each(Search& search);

  const Sources& sources_;
  const Outputs& made_;
  UnorderedTask& unordered_;
  Outputs no_outputs_;
  Disk no_disk_;
  Finder on_disk_;
  std::optional<Finder> declared_;  // New for each rule, since it keeps what it has seen.
  std::size_t commands_ = 0;
  std::size_t placeholders_ = 0;
  std::size_t dead_ends_ = 0;
  std::optional<Pattern> unmatched_;
};

}  // namespace artel::task_file
