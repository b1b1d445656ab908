#include "board/host/log_desk.hpp"

namespace artel {

LogDesk::LogDesk(Loop& loop, const std::filesystem::path& folder, Reply reply)
    : reply_(std::move(reply)), database_(folder / "logs.db"), worker_(loop) {}

LogDesk::~LogDesk() { write_deposits(); }

bool LogDesk::serve(Received& received) {
  if (auto* deposit = std::get_if<Deposit>(&received.message); deposit != nullptr && received.role == Role::agent) {
    accept(received.from, std::move(*deposit));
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

void LogDesk::after_deposits(Action action) {
  if (writes_ == 0 && waiting_actions_ == 0) return action();
  write_deposits();
  ++waiting_actions_;
  worker_.submit([] {},
                 [this, action = std::move(action)] {
                   --waiting_actions_;
                   action();
                 });
}

void LogDesk::sweep(std::function<bool(TaskId)> is_forgotten) {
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

void LogDesk::accept(const Address& from, Deposit deposit) {
  // It has overtaken one that was lost. The agent sends both again.
  if (deposit.follows != 0 && deposit.follows != latest_[from]) return;
  latest_[from] = unanswered_[from] = deposit.number;
  unwritten_.push_back(std::move(deposit));
  if (writes_ == 0) write_deposits();
}

void LogDesk::write_deposits() {
  if (unwritten_.empty()) return;
  ++writes_;
  auto write = [this, deposits = std::exchange(unwritten_, {})] {
    return !attempt([&] { database_.write(deposits); });
  };
  worker_.compute(std::move(write), [this, depositors = std::exchange(unanswered_, {})](bool written) {
    --writes_;
    if (written) {
      for (const auto& [agent, number] : depositors) reply_(agent, Deposited{number});
    } else {  // What follows the lost deposits must wait until they have come again.
      latest_.clear();
      unanswered_.clear();
      unwritten_.clear();
    }
    if (writes_ == 0) write_deposits();
  });
}

void LogDesk::answer(const Address& to, std::function<Message()> work) {
  write_deposits();
  auto look_up = [this, work = std::move(work)] {
    Message message;
    if (auto problem = attempt([&] { message = work(); })) message = Refused{std::move(*problem)};
    return message;
  };
  worker_.compute(std::move(look_up), [this, to](const Message& message) { reply_(to, message); });
}

std::optional<std::string> LogDesk::attempt(const Action& work) try {
  work();
  return std::nullopt;
} catch (const std::runtime_error& error) {
  warn_(error.what());
  return error.what();
}

}  // namespace artel
