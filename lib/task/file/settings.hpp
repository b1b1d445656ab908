#pragma once

#include <deque>

#include "lib/task/file/scope.hpp"
#include "lib/task/file/yaml.hpp"
#include "lib/task/task.hpp"

namespace artel::task_file {

/// A rule's needs and times, as typed. It outlives their document. Every method may throw Mistake.
class TypedSettings {
 public:
  TypedSettings(const Node& rule, std::span<const std::string> loop);
  TypedSettings(const TypedSettings&) = delete;
  TypedSettings& operator=(const TypedSettings&) = delete;

  /// Some of them use a loop variable.
  bool vary() const { return fixed_.entries.size() < all_.entries.size(); }
  bool has_an_estimate() const { return find_entry(all_, "estimate") != nullptr; }
  /// Without those that do.
  Settings of_rule(const Scope& scope) const;
  Settings of_subtask(const Scope& scope) const;

 private:
  const Node* copy(const Node& node);

  std::deque<Node> nodes_;
  Node all_{.kind = Node::Kind::map};
  Node fixed_{.kind = Node::Kind::map};
};

/// Gives each rule whose estimates vary their mean.
void average_estimates(Task& task);

}  // namespace artel::task_file
