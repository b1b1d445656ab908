#include "cli/queue.hpp"

#include <fmt/format.h>

#include "cli/phrases.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {

std::string describe_ahead(const QueueReport& queue) {
  constexpr std::size_t id_digits_shown = 8;
  std::vector<std::string> running;
  std::vector<std::string> waiting;
  for (const TaskAhead& task : queue.ahead) {
    const std::string name = fmt::format("{} ({}) of {}", printable(task.name),
                                         to_string(task.task).substr(0, id_digits_shown), printable(task.user));
    if (task.cores == 0) waiting.push_back(name);
    if (task.cores > 0) running.push_back(fmt::format("{} on {}", name, counted(task.cores, "core")));
  }
  const auto list = [](const std::vector<std::string>& names, std::size_t all) {
    return fmt::format("{}{}", fmt::join(names, ", "),
                       all > names.size() ? fmt::format(" and {} more", all - names.size()) : "");
  };
  return list(running, queue.running) + (waiting.empty() ? "" : "; then, waiting, " + list(waiting, queue.waiting));
}

std::string describe_start(const QueueReport& queue) {
  if (queue.ahead.empty() || queue.held > 0) return {};
  const std::string_view when = queue.due > 0 ? "as soon as their runs end or make room" : "after those";
  if (!queue.starts_in) return fmt::format("{}; they have no estimates to tell when", when);
  return fmt::format("in about {}, {}", format_duration(*queue.starts_in), when);
}

std::string describe_wait(const QueueReport& queue) {
  if (queue.held > 0) {
    QueueReport holders = queue;
    std::erase_if(holders.ahead, [](const TaskAhead& task) { return task.cores == 0; });
    const std::string others = holders.ahead.empty() ? "" : ", beside " + describe_ahead(holders);
    return fmt::format("for more than its {}{}", counted(queue.held, "core"), others);
  }
  return fmt::format("for cores, behind {}; it starts {}", describe_ahead(queue), describe_start(queue));
}

}  // namespace artel::cli
