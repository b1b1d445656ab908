#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "lib/task/growth.hpp"
#include "lib/task/task.hpp"

namespace artel {

/// A valid task, with its edges indexed in the direction that the task itself does not list.
class Graph {
 public:
  explicit Graph(Task task);

  const Task& task() const { return task_; }
  const Subtask& operator[](SubtaskId subtask) const { return task_.subtasks[subtask]; }
  /// Those that are not retired, each after its parents.
  std::span<const SubtaskId> subtasks() const;
  /// With the retired: every id is below it.
  std::size_t size() const { return task_.subtasks.size(); }
  const Resources& needs(SubtaskId subtask) const { return task_.needs_of(subtask); }
  bool is_result(FileId file) const { return is_result_[file]; }
  /// For subtasks that a loop has yet to give.
  bool is_kept(FileId file) const { return kept_.contains(file); }
  bool is_command(SubtaskId subtask) const { return (*this)[subtask].kind == SubtaskKind::command; }
  bool is_junction(SubtaskId subtask) const { return (*this)[subtask].kind == SubtaskKind::junction; }
  std::size_t commands() const { return commands_; }

  /// Rises whenever it grows.
  std::uint64_t revision() const { return revision_; }

  SubtaskKey key(SubtaskId command) const;
  /// It may be retired.
  std::optional<SubtaskId> find(SubtaskKey key) const;

  /// With those that it has through junctions, each once.
  std::vector<FileId> all_inputs(SubtaskId subtask) const;
  /// Those that its command is told to make, so without pieces.
  std::span<const FileId> declared_outputs(SubtaskId subtask) const;

  std::span<const SubtaskId> readers(FileId file) const { return readers_[file]; }
  /// Those that name this subtask in `after`.
  std::span<const SubtaskId> followers(SubtaskId subtask) const { return followers_[subtask]; }

  template <class Visit>
  void for_each_parent(SubtaskId subtask, Visit visit) const {
    task_.for_each_parent(subtask, visit);
  }

  template <class Visit>
  void for_each_child(SubtaskId subtask, Visit visit) const {
    for (const FileId output : (*this)[subtask].outputs) {
      for (const SubtaskId reader : readers(output)) visit(reader);
    }
    for (const SubtaskId follower : followers(subtask)) visit(follower);
  }

 private:
  friend class GrowingGraph;
  friend class OpenGraph;
  /// Call it once the task has changed. No edge is both added and dropped.
  void follow(const Growth& growth);

  Task task_;
  Table<FileId, Few<SubtaskId>> readers_;
  Table<SubtaskId, Few<SubtaskId>> followers_;
  Table<FileId, bool> is_result_;
  std::unordered_set<FileId> kept_;
  Table<SubtaskId, bool> is_counted_;
  std::size_t commands_ = 0;
  std::unordered_map<SubtaskKey, SubtaskId> by_key_;  // Only for a recipe's; otherwise a key is a position.
  std::uint64_t revision_ = 0;
  /// Emptied by growth, and worked out only when it is asked for. Threads may share a graph that does not grow.
  mutable std::vector<SubtaskId> order_;
};

/// For each subtask, the cost of the dearest path from it to the end, itself included.
Table<SubtaskId, Duration> upward_ranks(const Graph& graph, const Table<SubtaskId, Duration>& cost);

}  // namespace artel
