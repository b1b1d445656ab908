#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "lib/task/task.hpp"

namespace artel {

/// A valid task, with its edges indexed in the direction that the task itself does not list.
class Graph {
 public:
  explicit Graph(Task task);

  const Task& task() const { return task_; }
  const Subtask& operator[](SubtaskId subtask) const { return task_.subtasks[subtask]; }
  IdRange<SubtaskId> subtasks() const { return task_.subtasks.ids(); }
  std::size_t size() const { return task_.subtasks.size(); }
  const Resources& needs(SubtaskId subtask) const { return task_.rule_of(subtask).needs; }
  bool is_result(FileId file) const { return is_result_[file]; }
  bool is_command(SubtaskId subtask) const { return (*this)[subtask].kind == SubtaskKind::command; }
  bool is_junction(SubtaskId subtask) const { return (*this)[subtask].kind == SubtaskKind::junction; }
  std::size_t commands() const { return commands_; }

  /// The directories on whose contents the rest of the graph depends.
  std::span<const FileId> listed() const { return listed_; }
  SubtaskKey key(SubtaskId command) const;
  std::optional<SubtaskId> find(SubtaskKey key) const;

  /// With those that it has through junctions, each once.
  std::vector<FileId> all_inputs(SubtaskId subtask) const;
  /// Those that its command is told to make, so without pieces.
  std::span<const FileId> declared_outputs(SubtaskId subtask) const;

  std::span<const SubtaskId> readers(FileId file) const { return readers_.of(index_of(file)); }
  /// Those that name this subtask in `after`.
  std::span<const SubtaskId> followers(SubtaskId subtask) const { return followers_.of(index_of(subtask)); }

  /// Once per edge, so a parent that makes two of the inputs comes twice.
  template <class Visit>
  void for_each_parent(SubtaskId subtask, Visit visit) const {
    for (const FileId input : (*this)[subtask].inputs) {
      if (const auto& maker = task_.files[input].maker) visit(*maker);
    }
    for (const SubtaskId parent : (*this)[subtask].after) visit(parent);
  }

  template <class Visit>
  void for_each_child(SubtaskId subtask, Visit visit) const {
    for (const FileId output : (*this)[subtask].outputs) {
      for (const SubtaskId reader : readers(output)) visit(reader);
    }
    for (const SubtaskId follower : followers(subtask)) visit(follower);
  }

 private:
  /// For each key, the subtasks that list it, all in one array.
  class Index {
   public:
    template <class Id>
    Index(const Task& task, std::size_t keys, Few<Id> Subtask::* list);
    std::span<const SubtaskId> of(std::size_t key) const {
      return std::span(subtasks_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
    }

   private:
    std::vector<std::size_t> starts_;
    std::vector<SubtaskId> subtasks_;
  };

  Task task_;
  Index readers_;
  Index followers_;
  Table<FileId, bool> is_result_;
  std::size_t commands_ = 0;
  std::vector<FileId> listed_;
  std::unordered_map<SubtaskKey, SubtaskId> by_key_;  // Only if the graph can grow; otherwise a key is a position.
};

/// For each subtask, the cost of the dearest path from it to the end, itself included.
Table<SubtaskId, Duration> upward_ranks(const Graph& graph, const Table<SubtaskId, Duration>& cost);

}  // namespace artel
