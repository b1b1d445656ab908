#pragma once

#include "board/followers.hpp"

namespace artel {

/// Puts the batches of open tasks in order, and passes them on to the members.
class OpenTasks {
 public:
  OpenTasks(BoardContext& context, const AgentDirectory& directory, TaskTable& tasks, Followers& followers)
      : context_(context), directory_(directory), tasks_(tasks), followers_(followers) {}

  void on_add(Received& received) { add(received, Files::unchecked); }
  void on_files_checked(FilesChecked& checked) {
    add(checked.request, checked.are_all_there ? Files::present : Files::lacking);
  }

 private:
  enum class Files : std::uint8_t { unchecked, present, lacking };

  void add(Received& received, Files files);
  static std::optional<std::string> reason_to_refuse(const TaskState& state);
  void append(TaskState& state, Added added);
  SeatId next_owner(const TaskState& state) const;

  BoardContext& context_;
  const AgentDirectory& directory_;
  TaskTable& tasks_;
  Followers& followers_;
};

}  // namespace artel
