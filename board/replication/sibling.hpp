#pragma once

#include <deque>
#include <map>
#include <optional>

#include "lib/wire/effects.hpp"

namespace artel {

/// What a board knows of another: whether it answers, and on which tasks it may be ahead.
class Sibling {
 public:
  explicit Sibling(std::uint32_t patience) : patience_(patience) {}

  void on_heard();
  void on_closed() { closed_ = true; }
  /// True after each `patience` beats of silence.
  bool on_beat();
  bool is_answering() const { return !closed_ && silent_beats_ < patience_; }

  PullChanges request() const { return {.instance = instance_, .since = seen_, .settled = settled_}; }
  /// False if it brought nothing new.
  bool on_changes(const ChangeList& list);
  /// After `on_changes`. False if none of its settlements was new from this sibling.
  bool on_settlements(const ChangeList& list);
  /// Until we have its changes, we might offer work on this task that has long been done.
  bool may_know_better(TaskId task) const;
  /// Its whole change list, as of the last beat, does not name the task, or we have had all that it has of it.
  bool lacks(TaskId task) const { return is_answering() && up_to_date_until_ > beat_ && !pending_.contains(task); }
  /// The next pull asks for all its tasks again.
  void start_over();

  /// The next task to pull, unless too many are in flight. It comes again in a while, until it is dropped.
  std::optional<TaskChange> next_pull();
  /// If the task is in flight, it comes again at once.
  void pull_again(TaskId task);
  /// We have all that this copy's sender had of the task.
  void on_caught_up(TaskId task, const TaskCopy& copy);
  void drop(TaskId task);

 private:
  struct Pending {
    TaskChange change;
    bool is_from_first_list = false;
  };

  std::uint32_t patience_;
  std::uint64_t beat_ = 0;
  std::uint32_t silent_beats_ = 0;
  bool closed_ = false;
  std::uint64_t instance_ = 0;
  std::uint64_t seen_ = 0;
  std::uint64_t settled_ = 0;
  bool has_first_list_ = false;
  std::uint64_t up_to_date_until_ = 0;  // A beat.
  std::map<TaskId, Pending> pending_;   // Each is in the queue or in flight.
  std::deque<TaskId> queue_;
  std::map<TaskId, std::uint64_t> in_flight_since_;
};

}  // namespace artel
