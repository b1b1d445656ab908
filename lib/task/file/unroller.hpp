#pragma once

#include <functional>
#include <optional>

#include "lib/task/file/finder.hpp"
#include "lib/task/file/spec.hpp"

namespace artel::task_file {

/// Turns each `foreach` into the values of its subtasks.
class Unroller {
 public:
  using Row = std::vector<std::string>;

  /// Patterns pass over the files on disk that `made` covers.
  Unroller(const Vars& vars, Disk& disk, const Outputs& made) : vars_(vars), made_(made), finder_(no_outputs_, disk) {}

  /// Visits each row in order, the last variable changing fastest. Throws Mistake past the limit on subtasks.
  void unroll(const Rule& rule, const RuleSpec& spec, const std::function<void(const Row&)>& visit);

  /// The files that patterns took their values from.
  const std::vector<std::string>& matched() const { return matched_; }

  struct Pattern {
    Expansion path;
    std::size_t line = 0;
  };
  /// The first pattern that matched nothing. Only once all outputs are known can anyone say why.
  const std::optional<Pattern>& unmatched() const { return unmatched_; }

 private:
  struct Walk;

  void descend(Walk& walk, std::size_t level);
  std::vector<Row> rows_of(const Axis& axis, const Scope& scope);
  std::vector<Row> match(const Axis::Pattern& pattern, const Axis& axis, const Scope& scope);

  const Vars& vars_;
  const Outputs& made_;
  Outputs no_outputs_;
  Finder finder_;
  std::size_t subtasks_ = 0;
  std::size_t dead_ends_ = 0;
  std::vector<std::string> matched_;
  std::optional<Pattern> unmatched_;
};

}  // namespace artel::task_file
