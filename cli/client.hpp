#pragma once

#include <memory>

#include "cli/arguments.hpp"
#include "cli/byte_display.hpp"
#include "cli/local_pool.hpp"
#include "lib/client/connection.hpp"

namespace artel::cli {

/// A command's way to its pool: the one that `--pool` names, or else the local one.
class Client {
 public:
  explicit Client(const Arguments& arguments, LocalPool::Purpose purpose = LocalPool::Purpose::read);
  /// With a board's credential, only questions are answered.
  explicit Client(const Pool& pool);

  Connection& connection() { return connection_; }
  /// The folders of the local pool's agents, which are there only during a run. None for another pool.
  std::vector<std::filesystem::path> local_stores() const;
  /// Deletes the files of the local pool's agents, if no task is left that could have made them.
  void free_local_agents();

 private:
  void on_unanswered(bool is_first);
  void cancel_abandoned_tasks();

  std::unique_ptr<LocalPool> local_;
  Loop loop_;
  ByteDisplay display_;
  Connection connection_;
};

}  // namespace artel::cli
