#pragma once

#include <functional>
#include <map>
#include <vector>

#include "board/host/log_database.hpp"
#include "lib/io/log.hpp"
#include "lib/io/worker.hpp"
#include "lib/wire/effects.hpp"

namespace artel {

/// Takes logs from agents and hands them to users. It has its own thread and database, so that floods of output
/// stay out of the journals' way.
class LogServer {
 public:
  using Reply = std::function<void(const Address&, const Message&)>;

  LogServer(Loop& loop, const std::filesystem::path& folder, Reply reply);
  LogServer(const LogServer&) = delete;
  LogServer& operator=(const LogServer&) = delete;
  /// Writes the log batches that are left.
  ~LogServer();

  /// False if the message is not for this server. A user's request sees every log batch that came before it.
  bool serve(Received& received);
  void on_closed(const Address& address) { latest_.erase(address); }
  /// Does it, in the order asked, once the log batches that have come so far are written.
  void after_log_batches(Action action);
  void sweep(std::function<bool(TaskId)> is_forgotten);
  /// Copies the database into a folder that it makes, and tells of the problem, if there is one.
  void copy_into(const std::filesystem::path& folder, std::function<void(std::optional<std::string>)> then);

 private:
  void accept(const Address& from, LogBatch log_batch);
  void write_log_batches();
  /// Works on the thread, and sends what comes of it.
  void answer(const Address& to, std::function<Message()> work);
  /// Returns the problem, if the work had one.
  std::optional<std::string> attempt(const Action& work);

  Reply reply_;
  std::map<Address, std::uint64_t> latest_;  // Each agent's log batch that was accepted last.
  std::vector<LogBatch> unwritten_;
  std::map<Address, std::uint64_t> unanswered_;  // Each agent's last among those.
  std::size_t writes_ = 0;                       // While there are any, log batches gather into the next.
  std::size_t waiting_actions_ = 0;

  // The worker's.
  LogDatabase database_;
  RareWarning warn_;
  Worker worker_;
};

}  // namespace artel
