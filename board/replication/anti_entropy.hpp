#pragma once

#include "board/partial_lists.hpp"
#include "board/retention.hpp"
#include "board/volunteers/volunteer_registry.hpp"

namespace artel {

/// Keeps the boards alike: each pulls the others' change lists, and then the tasks on which they are ahead.
class AntiEntropy {
 public:
  AntiEntropy(BoardContext& context, TaskTable& tasks, Siblings& siblings, Followers& followers, Retention& retention,
              Market& market, VolunteerRegistry& volunteers)
      : context_(context),
        tasks_(tasks),
        siblings_(siblings),
        followers_(followers),
        retention_(retention),
        market_(market),
        volunteers_(volunteers) {}

  void serve(Received& received);
  void on_closed(const Address& address);
  void on_beat();
  void on_committed(TaskState& state, const Committed& committed);
  /// After we have lost a task: what the siblings said of it was passed over while we had it.
  void start_over();
  /// After every event.
  void pull_tasks();

 private:
  void on_pull_changes(const Address& from, const PullChanges& request);
  void on_changes(const Address& from, const ChangeList& list);
  void on_pull_task(Received& received, const PullTask& request);
  void on_task_copy(const Address& from, TaskCopy& copy);
  /// Takes in a part of a list, and asks at once for the next. Gives the list if it is now whole.
  template <class Item>
  std::optional<std::vector<Item>> add_part(PartialLists<Item>& lists, TaskId task, const Address& from,
                                            const Part<Item>& part);

  BoardContext& context_;
  TaskTable& tasks_;
  Siblings& siblings_;
  Followers& followers_;
  Retention& retention_;
  Market& market_;
  VolunteerRegistry& volunteers_;
  PartialLists<Blob> partial_posts_;
  PartialLists<ResultFile> partial_manifests_;
};

}  // namespace artel
