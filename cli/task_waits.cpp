#include "cli/task_waits.hpp"

#include <fmt/core.h>

#include "cli/full_disks.hpp"
#include "cli/queue.hpp"
#include "cli/sale.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {

void add_waits_of_task(std::vector<Finding>& findings, const std::string& wanted, const Follower& follower,
                       const std::vector<AgentInfo>& agents, const QueueReport& queue) {
  const Task& task = follower.view().task();
  if (task.budget && !follower.sale() && !follower.ending()) {
    const std::string lack = describe_lack(task, {}, std::nullopt, agents);
    findings = {{wanted, Question::waits, lack.empty() ? "for a broker to sell it" : "since " + lack}};
  }
  if (const std::string full = describe_full_board(follower, agents); !full.empty())
    findings.push_back({task.name, Question::waits, "since " + full});
  if (!queue.ahead.empty()) findings.insert(findings.begin(), {task.name, Question::waits, describe_wait(queue)});
}

std::string describe_waiting(const Status& status, const Explainer& explainer) {
  if (has_ended(status.summary.state)) return {};
  if (!status.reason.empty()) return status.reason;
  if (!status.queue.ahead.empty()) return "it waits " + describe_wait(status.queue);
  if (status.budget && !(status.sale && status.sale->award)) return "it waits for a broker to sell it";
  if (status.progress.running > 0) return {};
  if (status.progress.members.empty()) return "it waits for an agent to join";
  const std::optional<Finding> first = explainer.of_first_ready();
  return first ? fmt::format("{} waits {}", first->subtask, first->answer) : "";
}

}  // namespace artel::cli
