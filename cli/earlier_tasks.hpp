#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/client/follower.hpp"

namespace artel::cli {

/// The last few tasks of the same name, which show how a subtask has been changed. They are fetched as needed.
class EarlierTasks {
 public:
  /// With no connection, there are none.
  EarlierTasks(Connection* connection, std::string name, std::optional<TaskId> before);

  /// As in "$bins changed from '20' to '40'", against the latest task that has the subtask's rule. Empty if they show
  /// no change.
  std::string what_changed(const Task& task, SubtaskId subtask);

 private:
  struct Earlier {
    Summary summary;
    std::shared_ptr<const Graph> graph;
    std::multimap<std::string, SubtaskId> by_first_value;
  };

  void list();
  bool load(Earlier& earlier);

  Connection* connection_;
  std::string name_;
  std::optional<TaskId> before_;
  bool is_listed_ = false;
  std::vector<Earlier> tasks_;  // The newest first.
};

}  // namespace artel::cli
