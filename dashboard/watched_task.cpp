#include "dashboard/watched_task.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/follow.hpp"
#include "cli/sale.hpp"
#include "cli/task_waits.hpp"
#include "lib/client/requests.hpp"
#include "lib/net/crypto.hpp"

namespace artel::cli {

TimePoint stale_after(TimePoint began) {
  constexpr int rest_per_work = 5;
  constexpr Duration rest_max = 5s;
  const TimePoint now = Loop::now();
  return now + std::clamp(rest_per_work * (now - began), freshness, rest_max);
}

WatchedTask::WatchedTask(Connection& connection, const Summary& summary)
    : connection_(connection),
      follower_(connection, summary),
      status_{summary},
      edition_(static_cast<std::uint32_t>(random_number())) {}

void WatchedTask::refresh(const std::vector<AgentInfo>& agents) {
  const Follower& follower = follower_.follower();
  const TimePoint began = Loop::now();
  if (follower.ending() || (follower.is_caught_up() && began < stale_at_)) return;
  do {
    read_page();
  } while (!follower.is_caught_up() && Loop::now() < began + reading_time_max);
  const TimePoint read = Loop::now();
  const bool has_ended = follower.ending().has_value();
  status_ = status_among(follower, agents, has_ended ? QueueReport{} : read_queue(connection_, {id()}));
  agents_ = has_ended ? std::vector<AgentInfo>() : agents;
  explainer_.set_pool(agents_open_to(view().task(), follower.sale(), agents), has_ended);
  waiting_ = describe_waiting(status_, explainer_);
  shunned_ = shunned_agents(view());
  stale_at_ = stale_after(read);
}

void WatchedTask::read_page() {
  for (const TaskEvent& event : follower_.read(Follower::Patience::none)) {
    explainer_.take_in(event);
    stats_.take_in(event);
  }
  if (drawn_.revision() == view().graph().revision()) return;
  drawn_ = DrawnGraph(view().graph());
  ++edition_;
  graph_json.reset();
}

std::vector<Finding> WatchedTask::explain(SubtaskId subtask) const {
  std::vector<Finding> findings = explainer_.of(subtask);
  if (view().lineage().is_ready(subtask) && std::ranges::count(findings, Question::waits, &Finding::question) > 0)
    add_waits_of_task(findings, name_of(view().task(), subtask), follower_.follower(), agents_, status_.queue);
  return findings;
}

SubtaskId WatchedTask::subtask_named(const std::string& name) const {
  std::vector<SubtaskId> named;
  try {
    named = Selection(view(), name).subtasks();
  } catch (const InputError& error) {
    throw NotFound(error.what());
  }
  if (named.empty()) throw NotFound(fmt::format("the task has no subtask '{}' so far", name));
  if (named.size() > 1) throw InputError(fmt::format("'{}' is a loop; name one of its subtasks", name));
  return named.front();
}

}  // namespace artel::cli
