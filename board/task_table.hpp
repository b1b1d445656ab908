#pragma once

#include "board/context.hpp"
#include "board/replication/change_log.hpp"
#include "board/task_state.hpp"

namespace artel {

/// Requests that waited for the disk, and are now to be handled again.
using Deferred = std::vector<Received>;

/// A board's tasks, and their way to and from the disk.
class TaskTable {
 public:
  /// A task that is set aside, since its record cannot be read. A sibling or a member may bring it back.
  struct Damaged {
    Summary summary;
    TimePoint since;
  };

  TaskTable(BoardContext& context, const AgentDirectory& directory) : context_(context), directory_(directory) {}

  /// Null unless its posting is safe on disk.
  TaskState* find(TaskId task);
  TaskState& at(TaskId task) { return states_.at(task); }
  bool contains(TaskId task) const { return states_.contains(task); }
  const std::map<TaskId, TaskState>& all() const { return states_; }
  /// Every open task, and the ended ones that somebody is reading.
  const std::set<TaskId>& in_memory() const { return in_memory_; }
  /// A few hundred of those, and at the next call the next, so that a long queue makes a beat no dearer.
  std::vector<TaskId> next_in_turn();
  const std::map<TaskId, Damaged>& damaged() const { return damaged_; }
  ChangeLog& change_log() { return change_log_; }
  bool is_forgotten(TaskId task) const { return change_log_.is_forgotten(task); }
  bool has_ended(TaskId task);
  Summary summary(const TaskState& state) const { return state.summary(directory_.seats(state.task()), context_.now); }
  Refused refusal_for_missing(TaskId task) const;

  /// The tasks that may have room for an agent that has not been told so.
  std::set<TaskId>& to_announce() { return to_announce_; }
  void announce(TaskId task) { to_announce_.insert(task); }
  void announce_all() { to_announce_.insert(in_memory_.begin(), in_memory_.end()); }

  /// Adds a record that was read from the disk.
  TaskId restore(TaskRecord&& record);
  /// Adds one that is yet to be committed.
  TaskState& add(Posting posting, Duration age, std::vector<Blob> shipped);
  void set_aside(DamagedRecord record);
  /// Gives what it had of the task, which must not be waiting for the disk.
  std::optional<TaskState> forget(TaskId task);

  /// False if the task must first come from disk; the request is then deferred.
  bool ensure_loaded(TaskState& state, Received& request);
  Deferred on_loaded(TaskLoaded& loaded);
  void unload_if_idle(TaskState& state);

  /// False if the spans held nothing new.
  bool append(TaskState& state, std::span<const Span> spans);
  /// The task has ended only once this is on the disk.
  void close(TaskState& state, Ending ending);
  /// Its posting, or its ending if it is closing. The record is written even without the `excused` files.
  void commit(const TaskState& state, const std::set<Digest>& excused = {});
  Deferred on_posting_committed(TaskState& state, const Committed& committed);
  Deferred on_ending_committed(TaskState& state, const Committed& committed);

 private:
  void limit_history(TaskState& state);
  void load(TaskState& state);
  Deferred enter_memory(TaskState& state);

  BoardContext& context_;
  const AgentDirectory& directory_;
  std::map<TaskId, TaskState> states_;
  std::map<TaskId, Damaged> damaged_;
  std::set<TaskId> in_memory_;
  std::set<TaskId> to_announce_;
  TaskId last_in_turn_{};
  ChangeLog change_log_;
};

}  // namespace artel
