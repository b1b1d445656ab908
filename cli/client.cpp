#include "cli/client.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "agent/host/run/scratch.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

std::unique_ptr<LocalPool> local_pool_for(const Arguments& arguments, LocalPool::Purpose purpose) {
  if (arguments.has("--pool")) return nullptr;
  if (access(LocalPool::folder().c_str(), R_OK | W_OK | X_OK) != 0 && errno == EACCES) {
    throw InputError(
        "this folder's pool, in .artel, is closed to your account; use it as its owner, work in a folder of your own, "
        "or name a pool with --pool");
  }
  if (purpose == LocalPool::Purpose::read && !std::filesystem::exists(LocalPool::pool_file(Role::user))) return nullptr;
  return std::make_unique<LocalPool>(purpose);
}

}  // namespace

Client::Client(const Arguments& arguments, LocalPool::Purpose purpose)
    : local_(local_pool_for(arguments, purpose)),
      connection_(loop_,
                  load_pool(local_ ? LocalPool::pool_file(Role::user).string() : pool_file(arguments, Role::user)),
                  {.on_unanswered = [this](bool is_first) { on_unanswered(is_first); },
                   .on_back = [] { note("the board is back"); }}) {
  connection_.on_bytes = std::bind_front(&ByteDisplay::update, &display_);
  if (local_) cancel_abandoned_tasks();
}

Client::Client(const Pool& pool)
    : connection_(loop_, pool, {.on_unanswered = [this](bool is_first) { on_unanswered(is_first); }, .on_back = [] {}},
                  pool.own.role == Role::board ? Role::board : Role::user) {
  connection_.on_bytes = std::bind_front(&ByteDisplay::update, &display_);
}

std::vector<std::filesystem::path> Client::local_stores() const {
  if (!local_) return {};
  std::error_code none_yet;
  return {std::filesystem::directory_iterator(LocalPool::agents(), none_yet), {}};
}

void Client::free_local_agents() {
  if (!local_ || !local_->take_the_run() || !list_tasks(connection_, 1).empty()) return;
  std::ranges::for_each(local_stores(), remove_tree);
}

void Client::on_unanswered(bool is_first) {
  if (is_first) {
    for (const Address& board : connection_.absent_boards()) {
      note(fmt::format("the board at {} does not answer; trying again", printable(board)));
    }
  }
  if (local_) local_->revive_board();
}

void Client::cancel_abandoned_tasks() {
  // Listed first: a run that begins after the check cannot have posted any of these.
  const std::vector<Summary> tasks = list_tasks(connection_);
  if (local_->is_another_run_going()) return;
  for (const Summary& task : tasks) {
    if (has_ended(task.state)) continue;
    cancel_task(connection_, task.task);
    note(fmt::format("cancelled {} ({}), which an earlier run left unfinished", printable(task.name),
                     to_string(task.task)));
  }
}

}  // namespace artel::cli
