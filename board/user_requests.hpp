#pragma once

#include "board/partial_lists.hpp"
#include "board/task_table.hpp"
#include "board/volunteers/volunteer_registry.hpp"

namespace artel {

/// Posts, cancels and lists tasks, and lists and drains agents.
class UserRequests {
 public:
  UserRequests(BoardContext& context, const AgentDirectory& directory, TaskTable& tasks, VolunteerRegistry& volunteers)
      : context_(context), directory_(directory), tasks_(tasks), volunteers_(volunteers) {}

  void on_post(Received& received, const Post& post);
  void on_cancel(Received& received, const Cancel& cancel);
  void on_list(const Address& from, const List& list);
  // With `may_wait`, a request that asks to be held until agents have come or gone is put by.
  void on_who_is_there(Received& received, const WhoIsThere& question, bool may_wait = true);
  void on_drain(Received& received, const Drain& drain, bool may_wait = true);
  void answer_waiting(bool may_wait);
  void on_beat();

 private:
  BoardContext& context_;
  const AgentDirectory& directory_;
  TaskTable& tasks_;
  VolunteerRegistry& volunteers_;
  PartialLists<Blob> partial_posts_;
  std::vector<Received> waiting_for_agents_;
};

}  // namespace artel
