#pragma once

#include "board/market/market.hpp"
#include "board/partial_lists.hpp"
#include "board/volunteers/volunteer_registry.hpp"

namespace artel {

/// Exchanges journals with the members of communities, and takes their endings.
class MemberRequests {
 public:
  MemberRequests(BoardContext& context, TaskTable& tasks, Followers& followers, const Market& market,
                 VolunteerRegistry& volunteers)
      : context_(context), tasks_(tasks), followers_(followers), market_(market), volunteers_(volunteers) {}

  void on_sync(const Address& from, const Sync& sync);
  void on_conclude(Received& received, const Conclude& conclude);
  void on_beat() { partial_manifests_.on_beat(); }

 private:
  TaskState* find_unended(TaskId task, const Address& member);
  void send_journals(const Address& to, const TaskState& state, SeatId seat, std::span<const Cursor> cursors);

  BoardContext& context_;
  TaskTable& tasks_;
  Followers& followers_;
  const Market& market_;
  VolunteerRegistry& volunteers_;
  PartialLists<ResultFile> partial_manifests_;
};

}  // namespace artel
