#include "board/invitations/queue_report.hpp"

#include <algorithm>
#include <limits>

namespace artel {
namespace {

constexpr std::size_t tasks_ahead_named_max = 5;

class QueueReporter {
 public:
  QueueReporter(const TaskState& state, std::size_t most, const TaskQueue& queue, TaskTable& tasks)
      : most_(most),
        own_(queue.entitlement_of(state)),
        vacancy_(*queue.vacancy_of(state.task())),
        queue_(queue),
        tasks_(tasks) {}

  QueueReport report(const AgentDirectory& directory) {
    for (const auto& [instance, agent] : directory.agents()) {
      if (useful_cores(vacancy_, agent.presence.agent.resources) > 0) look_at(agent.presence);
    }
    if (held_by_others_.empty()) return {};
    QueueReport report{.running = static_cast<std::uint32_t>(held_by_others_.size()), .held = own_.held};
    std::vector<std::pair<TaskId, std::uint32_t>> holders(held_by_others_.begin(), held_by_others_.end());
    std::ranges::stable_sort(holders, std::greater{}, [](const auto& holder) { return holder.second; });
    for (const auto& [task, cores] : std::span(holders).first(std::min(holders.size(), tasks_ahead_named_max)))
      report.ahead.push_back(describe(task, cores));

    const std::vector<Entitlement> waiting = waiting_before_it();
    report.waiting = static_cast<std::uint32_t>(waiting.size());
    for (const Entitlement& each : std::span(waiting).first(std::min(waiting.size(), tasks_ahead_named_max)))
      report.ahead.push_back(describe(each.task, 0));
    for (const auto& [task, cores] : holders) {
      if (!queue_.contains(task) || !waiting.empty()) continue;
      Entitlement taker = own_;
      taker.held += report.due;
      taker.usage.cores += report.due;
      report.due +=
          cores_due(taker, queue_.entitlement_of(tasks_.at(task)), own_.narrowest, std::max(cores, own_.narrowest));
    }
    if (own_.held == 0 && waiting.size() < most_) report.starts_in = time_to_start(waiting);
    return report;
  }

 private:
  void look_at(const Presence& agent) {
    agents_.push_back(&agent.agent.resources);
    power_ += agent.agent.resources.cores * agent.agent.speed;
    std::vector<std::optional<Duration>> waits;
    for (const SeatReport& seat : agent.seats) {
      const TaskState* holder = tasks_.find(seat.task);
      if (holder == nullptr || seat.task == own_.task || seat.cores == 0 || seat.applying) continue;
      held_by_others_[seat.task] += seat.cores;
      waits.push_back(time_to_free(*holder, seat, agent.agent.speed));
    }
    // A wide subtask may need every seat's cores.
    if (own_.narrowest > 1 && !waits.empty())
      waits = {std::ranges::count(waits, std::optional<Duration>()) > 0 ? std::nullopt : std::ranges::max(waits)};
    for (const std::optional<Duration>& wait : waits) {
      if (wait) soonest_ = std::min(soonest_.value_or(*wait), *wait);
    }
  }

  std::optional<Duration> time_to_free(const TaskState& holder, const SeatReport& seat, double speed) {
    const Entitlement theirs = queue_.entitlement_of(holder);
    const std::optional<Duration>& run_end = own_.narrowest > 1 ? seat.activity.last_end : seat.activity.first_end;
    if (queue_.contains(seat.task) && cores_due(own_, theirs, own_.narrowest, own_.narrowest) > 0) return run_end;
    const std::optional<Duration> work = holder.work_left();
    if (!work) return std::nullopt;
    const double power = std::max(theirs.held, seat.cores) * std::max(speed, 1e-3);
    return std::max(from_seconds(to_seconds(*work) / power), run_end.value_or(0s));
  }

  /// Another user's turn passes as it is served, so only the first of its tasks counts.
  std::vector<Entitlement> waiting_before_it() const {
    std::vector<Entitlement> waiting;
    const auto is_for_the_same_agents = [this](const Resources& needs) {
      return std::ranges::any_of(agents_, [&needs](const Resources* agent) { return satisfies(*agent, needs); });
    };
    queue_.for_each_before(own_, is_for_the_same_agents, [&](Entitlement other) {
      if (other.held > 0) return true;
      waiting.push_back(std::move(other));
      return waiting.back().usage.user == own_.usage.user && waiting.size() < most_;
    });
    std::ranges::sort(waiting, goes_first);
    std::set<std::string> users;
    std::erase_if(waiting, [&](const Entitlement& other) {
      return other.usage.user != own_.usage.user && !users.insert(other.usage.user).second;
    });
    return waiting;
  }

  /// Those before it must each start, and as many as there are no cores for must end.
  std::optional<Duration> time_to_start(std::span<const Entitlement> waiting) const {
    if (!soonest_) return std::nullopt;
    double seconds = 0;
    for (const Entitlement& other : waiting) {
      if (other.usage.user != own_.usage.user) continue;
      const std::optional<Duration> work = tasks_.at(other.task).work_left();
      if (!work) return std::nullopt;
      seconds += to_seconds(*work) / std::max(power_, 1e-3);
    }
    return *soonest_ + from_seconds(std::min(seconds, 1e10));
  }

  TaskAhead describe(TaskId task, std::uint32_t cores) const {
    const Posting& posting = tasks_.at(task).record.posting;
    return {task, posting.name, posting.user, cores};
  }

  std::size_t most_;
  Entitlement own_;
  const Demand& vacancy_;
  const TaskQueue& queue_;
  TaskTable& tasks_;
  std::vector<const Resources*> agents_;  // That fit.
  double power_ = 0;
  std::map<TaskId, std::uint32_t> held_by_others_;
  std::optional<Duration> soonest_;
};

}  // namespace

QueueReport report_on_queue(const QueueQuery& query, const TaskQueue& queue, const AgentDirectory& directory,
                            TaskTable& tasks) {
  const TaskId task = query.task;
  const TaskState* state = tasks.find(task);
  if (state == nullptr || queue.vacancy_of(task) == nullptr || !queue.entitlement_of(*state).lacks_cores) return {};
  return QueueReporter(*state, query.is_brief ? 1 : std::numeric_limits<std::size_t>::max(), queue, tasks)
      .report(directory);
}

}  // namespace artel
