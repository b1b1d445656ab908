#pragma once

#include <functional>
#include <optional>

#include "lib/task/file/open_loops.hpp"

namespace artel::task_file {

/// Turns each `foreach` into the values of its subtasks.
class Unroller {
 public:
  /// Patterns see the directories that the task has so far.
  Unroller(const Sources& sources, UnorderedTask& unordered, OpenLoops& open_loops)
      : sources_(sources), unordered_(unordered), open_loops_(open_loops) {}

  /// Is given a whole row, and for one that is open, its loop.
  using Visit = std::function<void(const Row&, std::optional<LoopId>)>;
  /// Visits each row in order, the last variable changing fastest. Throws Mistake past the limit on subtasks.
  /// Of a rule in a loop it visits one round, and returns the next that the rule has.
  std::optional<Round> unroll(RuleId rule, Round round, const Visit& visit);
  /// Likewise, for a loop that has all that it awaited. `source` is what took the place of the last of that.
  void resume(const OpenLoop& loop, const Batch* source, const Visit& visit);

 private:
  struct Walk;
  struct Search;

  struct Rows {
    std::vector<Row> rows;
    std::vector<FileId> directories;  // Those that they come from, or might have.
  };

  /// Works out the axes from this one on that depend on no other.
  void prepare(Walk& walk, std::size_t first);
  bool is_left_out(const Walk& walk) const;
  void descend(Walk& walk, std::size_t level);
  void visit_rows(Walk& walk, std::size_t level, const Rows& rows);
  Rows rows_of(const Axis& axis, const Scope& scope, Round round);
  Rows rows_in_round(const Axis& axis, const Scope& scope, Round round);

  // In pattern_rows.cpp.
  Search begin_search(const Axis& axis, const Scope& scope) const;
  Rows match(const Axis& axis, const Scope& scope);
  Rows match_source(const Axis& axis, const Scope& scope, const Awaited& awaited, const Batch* source);
  Rows match_absolute(Search search, const Axis& axis);
  void find_feeders(Search& search, Finder& declared, const PatternIndex& unmade) const;
  void match_on_disk(Search& search);
  void match_together(Search& search);
  void match_each(Search& search);

  const Sources& sources_;
  UnorderedTask& unordered_;
  OpenLoops& open_loops_;
  Outputs no_outputs_;
  Disk no_disk_;
  Finder on_disk_{no_outputs_, sources_.loop_disk};
  std::optional<Finder> declared_;  // New for each walk, since it keeps what it has seen.
  std::optional<Round> next_round_;
  std::size_t commands_ = 0;
  std::size_t placeholders_ = 0;
  std::size_t dead_ends_ = 0;
  std::size_t left_out_ = 0;
};

}  // namespace artel::task_file
