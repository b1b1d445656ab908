#include "board/host/log_server.hpp"

namespace artel {

LogServer::LogServer(Loop& loop, const std::filesystem::path& folder, Reply reply)
    : reply_(std::move(reply)), database_(folder / "logs.db"), worker_(loop) {}

LogServer::~LogServer() { write_log_batches(); }

bool LogServer::serve(Received& received) {
  if (auto* log_batch = std::get_if<LogBatch>(&received.message);
      log_batch != nullptr && received.role == Role::agent) {
    accept(received.from, std::move(*log_batch));
    return true;
  }
  if (received.role != Role::user) return false;
  if (const auto* list = std::get_if<ListLogs>(&received.message)) {
    answer(received.from, [this, request = *list] { return database_.list(request); });
    return true;
  }
  if (auto* read = std::get_if<ReadLogs>(&received.message)) {
    answer(received.from, [this, request = std::move(*read)] { return database_.read(request); });
    return true;
  }
  return false;
}

void LogServer::after_log_batches(Action action) {
  if (writes_ == 0 && waiting_actions_ == 0) return action();
  write_log_batches();
  ++waiting_actions_;
  worker_.submit([] {},
                 [this, action = std::move(action)] {
                   --waiting_actions_;
                   action();
                 });
}

void LogServer::sweep(std::function<bool(TaskId)> is_forgotten) {
  const auto find_all = [this] {
    std::vector<TaskId> tasks;
    attempt([&] { tasks = database_.tasks(); });
    return tasks;
  };
  worker_.compute(find_all, [this, is_forgotten = std::move(is_forgotten)](std::vector<TaskId> tasks) {
    std::erase_if(tasks, std::not_fn(is_forgotten));
    worker_.submit([this, tasks = std::move(tasks)] { attempt([&] { database_.forget(tasks); }); });
  });
}

void LogServer::copy_into(const std::filesystem::path& folder, std::function<void(std::optional<std::string>)> then) {
  write_log_batches();
  const auto copy = [this, folder] {
    std::filesystem::create_directory(folder);
    database_.copy_into(folder);
  };
  worker_.compute([this, copy] { return attempt(copy); }, std::move(then));
}

void LogServer::accept(const Address& from, LogBatch log_batch) {
  // It has overtaken one that was lost. The agent sends both again.
  if (log_batch.follows != 0 && log_batch.follows != latest_[from]) return;
  latest_[from] = unanswered_[from] = log_batch.number;
  unwritten_.push_back(std::move(log_batch));
  if (writes_ == 0) write_log_batches();
}

void LogServer::write_log_batches() {
  if (unwritten_.empty()) return;
  ++writes_;
  auto write = [this, log_batches = std::exchange(unwritten_, {})] {
    return !attempt([&] { database_.write(log_batches); });
  };
  worker_.compute(std::move(write), [this, senders = std::exchange(unanswered_, {})](bool written) {
    --writes_;
    if (written) {
      for (const auto& [agent, number] : senders) reply_(agent, LogBatchWritten{number});
    } else {  // What follows the lost log batches must wait until they have come again.
      latest_.clear();
      unanswered_.clear();
      unwritten_.clear();
    }
    if (writes_ == 0) write_log_batches();
  });
}

void LogServer::answer(const Address& to, std::function<Message()> work) {
  write_log_batches();
  auto look_up = [this, work = std::move(work)] {
    Message message;
    if (auto problem = attempt([&] { message = work(); })) message = Refused{std::move(*problem)};
    return message;
  };
  worker_.compute(std::move(look_up), [this, to](const Message& message) { reply_(to, message); });
}

std::optional<std::string> LogServer::attempt(const Action& work) try {
  work();
  return std::nullopt;
} catch (const std::runtime_error& error) {
  warn_(error.what());
  return error.what();
}

}  // namespace artel
