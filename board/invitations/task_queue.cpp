#include "board/invitations/task_queue.hpp"

#include <algorithm>

#include "lib/plan/tuning.hpp"

namespace artel {
namespace {

constexpr std::size_t notices_per_class_min = 2;

}  // namespace

void TaskQueue::review(TaskId task) {
  const auto old = entries_.extract(task);
  const TaskState* state = tasks_.find(task);
  // The new part is added before the old one goes, or its user would seem to have only just come.
  if (state != nullptr && state->is_open() && !state->record.posting.budget) {
    const AgentDirectory::Seats& seats = directory_.seats(task);
    std::int64_t held = pending_.contains(task) ? pending_.at(task) : 0;
    for (const auto& [seat, seated] : seats) held += seated.resources.cores;
    Entry& entry = entries_[task];
    entry.vacancy = state->is_being_founded(seats) ? state->room_beside(seats) : state->vacancy(seats);
    entry.part = {state->record.posting.user, state->record.posting.priority,
                  static_cast<std::uint32_t>(std::clamp<std::int64_t>(held, 0, 1U << 30U)), state->demand().needed};
    entry.part.lacks_cores = std::ranges::any_of(
        entry.vacancy.wants, [&](const Want& want) { return want.ready > 0 || entry.part.held == 0; });
    usages_.add(entry.part, context_.now);
  }
  if (old) take_out(old.mapped(), task);
  if (contains(task)) line_up(*state, entries_.at(task));
}

void TaskQueue::take_out(const Entry& entry, TaskId task) {
  usages_.remove(entry.part);
  if (!entry.line) return;
  Line& line = (*entry.line)->second;
  line.order.erase(entry.order);
  line.without_cores.erase(entry.seniority);
  if (entry.deadline) deadlines_.erase({*entry.deadline, task});
}

void TaskQueue::line_up(const TaskState& state, Entry& entry) {
  if (entry.vacancy.wants.empty() && !entry.vacancy.admits_without_cores()) return;
  Class kind{.user = entry.part.user, .admits_without_cores = entry.vacancy.admits_without_cores()};
  for (const Want& want : entry.vacancy.wants) kind.needs.push_back(want.needs);
  entry.line = lines_.try_emplace(std::move(kind)).first;
  Line& line = (*entry.line)->second;

  Entitlement entitlement = entitlement_of(state);
  entitlement.age = TimePoint{} - state.record.posted;  // So that places do not shift as time passes.
  entry.order = order_among_own(entitlement);
  line.order.insert(entry.order);
  entry.seniority = {-entry.part.priority, state.record.posted, state.task()};
  if (entry.part.held == 0 && entry.part.lacks_cores) line.without_cores.insert(entry.seniority);
  if (!entitlement.deadline) return;
  entry.deadline = state.record.posted + *entitlement.deadline;
  deadlines_.emplace(*entry.deadline, state.task());
}

void TaskQueue::on_beat() {
  std::vector<TaskId> due;
  for (auto next = deadlines_.begin(); next != deadlines_.end() && next->first < context_.now; ++next)
    due.push_back(next->second);
  std::erase_if(lines_, [](const auto& line) { return line.second.order.empty(); });
  for (auto& [kind, line] : lines_) {
    const TaskId oldest = line.without_cores.empty() ? TaskId{} : std::get<TaskId>(*line.without_cores.begin());
    if (oldest != line.oldest && line.is_oldest_overdue) due.push_back(line.oldest);
    if (std::exchange(line.oldest, oldest) != oldest) line.oldest_since = context_.now;
    const bool is_overdue = oldest != TaskId{} && context_.now - line.oldest_since >= overdue_after;
    if (!std::exchange(line.is_oldest_overdue, is_overdue) && is_overdue) due.push_back(oldest);
  }
  for (const TaskId task : due) review(task);

  std::uint64_t cores = 0;
  for (const auto& [instance, agent] : directory_.agents()) cores += agent.presence.agent.resources.cores;
  usages_.on_beat(context_.config.timing.heartbeat, cores);
}

void TaskQueue::add_pending(TaskId task, std::int64_t cores) {
  if ((pending_[task] += cores) == 0) pending_.erase(task);
  review(task);
}

const Demand* TaskQueue::vacancy_of(TaskId task) const {
  const auto found = entries_.find(task);
  return found != entries_.end() && found->second.line ? &found->second.vacancy : nullptr;
}

Entitlement TaskQueue::entitlement_of(const TaskState& state) const {
  Entitlement entitlement = state.entitlement(context_.now);
  const auto found = entries_.find(state.task());
  if (found == entries_.end()) return entitlement;
  const Entry& entry = found->second;
  entitlement.usage = usages_.of(entry.part.user, context_.now);
  entitlement.share = usages_.share_of(entry.part.user, entry.part.priority);
  entitlement.held = entry.part.held;
  entitlement.lacks_cores = entry.part.lacks_cores;
  const Line* line = entry.line ? &(*entry.line)->second : nullptr;
  entitlement.is_overdue = line != nullptr && line->is_oldest_overdue && line->oldest == state.task();
  return entitlement;
}

std::vector<Entitlement> TaskQueue::first_for(const Resources& agent, std::size_t most,
                                              const std::function<bool(TaskId)>& is_listed) const {
  std::vector<const Line*> fitting;
  for (const auto& [kind, line] : lines_) {
    const auto fits = [&agent](const Resources& needs) { return satisfies(agent, needs); };
    if (!line.order.empty() && (kind.admits_without_cores || std::ranges::any_of(kind.needs, fits)))
      fitting.push_back(&line);
  }
  std::vector<Entitlement> first;
  for (const Line* line : fitting) {
    const std::size_t enough = first.size() + std::max(most / fitting.size(), notices_per_class_min);
    for (auto next = line->order.begin(); next != line->order.end() && first.size() < enough; ++next) {
      const TaskId task = std::get<TaskId>(*next);
      const TaskState* state = tasks_.find(task);
      if (state != nullptr && is_listed(task)) first.push_back(entitlement_of(*state));
    }
  }
  std::ranges::sort(first, goes_first);
  first.resize(std::min(first.size(), notices_per_agent_max));
  return first;
}

void TaskQueue::for_each_before(const Entitlement& task, const std::function<bool(const Resources&)>& competes,
                                const std::function<bool(Entitlement)>& visit) const {
  for (const auto& [kind, line] : lines_) {
    if (std::ranges::none_of(kind.needs, competes)) continue;
    for (const TaskOrder& order : line.order) {
      Entitlement other = entitlement_of(tasks_.at(std::get<TaskId>(order)));
      if (!goes_first(other, task) || !visit(std::move(other))) break;
    }
  }
}

}  // namespace artel
