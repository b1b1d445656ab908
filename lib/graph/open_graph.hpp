#pragma once

#include <map>
#include <set>

#include "lib/graph/graph.hpp"
#include "lib/task/batch.hpp"

namespace artel {

/// The graph of an open task. A batch costs what it adds.
class OpenGraph {
 public:
  using Paths = std::map<std::string, FileId, std::less<>>;  // With no '/' at their ends.

  explicit OpenGraph(const Task& posted) : graph_(posted) {}

  const Graph& graph() const { return graph_; }
  const Paths& made() const { return made_; }
  /// Of several that were shipped under one path, the latest.
  const Paths& shipped() const { return shipped_; }
  bool has_rule(const std::string& name) const { return rule_names_.contains(name); }

  /// Throws InputError, and changes nothing, unless the batch fits what is there.
  Growth add(const Batch& batch);

  /// A task of its own, with the ids that it is to have here. A file with no maker and no content stands for the one
  /// that has its path. With `rule`, its subtasks go under that one, in place of their own.
  Batch batch_for(Task addition, std::optional<RuleId> rule = {}) const;

 private:
  void check_names(const Extent& before) const;
  void check_paths(const Extent& before) const;
  std::optional<FileId> earlier_file_for(const File& file) const;

  Graph graph_;
  Paths made_;
  Paths shipped_;
  std::set<std::string> rule_names_;
  std::unordered_set<SubtaskKey> names_;
};

}  // namespace artel
