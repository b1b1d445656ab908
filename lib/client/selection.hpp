#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/journal/view.hpp"

namespace artel {

/// The subtasks that a user names: one, those with the same first values, all of a rule, or with no name all of the
/// task. It keeps up as the graph grows.
class Selection {
 public:
  /// Throws InputError, with a suggestion, unless the task has that name or could come to have it.
  Selection(const View& view, const std::optional<std::string>& name);

  bool contains(SubtaskId subtask) const;
  /// It can never hold more than one subtask.
  bool is_single() const { return is_single_; }
  /// Those that the graph has by now. It takes time in proportion to the graph.
  std::vector<SubtaskId> subtasks() const;
  /// All have ended or will never run, and no more will come.
  bool is_finished();
  /// Whether its subtasks may wait for a directory's contents.
  bool may_grow() const;
  /// More of it may come with the rounds of a loop, or at its end.
  bool awaits_a_loop() const;

 private:
  bool is_of_rule(SubtaskId subtask) const { return !rule_ || view_.graph()[subtask].rule == *rule_; }
  [[noreturn]] void refuse(const std::string& name) const;

  const View& view_;
  std::optional<RuleId> rule_;
  std::optional<std::string> subtask_;
  bool is_single_ = false;
  std::vector<SubtaskId> unfinished_;  // Saves a look at the whole graph for each page of news.
};

}  // namespace artel
