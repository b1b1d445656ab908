#include "agent/community/files/context_check.hpp"

#include <algorithm>

#include "agent/community/tuning.hpp"

namespace artel {
namespace {

constexpr std::size_t contexts_per_entry_max = 20'000;
constexpr std::size_t agents_called_max = 256;

}  // namespace

void ContextCheck::advance() {
  if (replica_.view.task().precedents.empty()) return;
  std::ranges::copy(replica_.view.take_admitted(), std::back_inserter(unchecked_));
  if (is_check_due() && !checking_) start_check();
  if (own_deadline_ && *own_deadline_ <= replica_.clock.now) end_own_wait();
  std::erase_if(waits_, [this](const auto& entry) {
    const auto& [agent, wait] = entry;
    if (deadline_for(agent, wait) <= replica_.clock.now) given_up_.insert(agent);
    if (!wait.subtasks.empty() && is_worth_waiting_for(agent)) return false;
    for (const SubtaskId subtask : wait.subtasks) awaited_.erase(subtask);
    released_.insert(released_.end(), wait.subtasks.begin(), wait.subtasks.end());
    return has_changed_ = true;
  });
}

void ContextCheck::start_check() {
  const Graph& graph = replica_.view.graph();
  Table<RuleId, bool> fits;
  // A verifier offers what its volunteers have, and only the runs that it made itself are reused.
  for (const Rule& rule : graph.task().rules)
    fits.add(rule.needs.volunteers ? own_.volunteers : satisfies(own_, rule.needs));
  checking_ = replica_.view.commands_so_far();
  own_deadline_ = replica_.clock.now + (patience_with_a_member * replica_.time_to_join());
  effects_.emit(
      CheckContexts{replica_.me, context_query(graph, replica_.view.lineage(), std::exchange(unchecked_, {}), fits)});
}

void ContextCheck::on_checked(const ContextsChecked& checked) {
  std::span<const Hash128> rest = checked.confirmed;
  for (; rest.size() > contexts_per_entry_max; rest = rest.subspan(contexts_per_entry_max))
    replica_.write(Confirmed{{rest.begin(), rest.begin() + contexts_per_entry_max}});
  replica_.write(
      Confirmed{{rest.begin(), rest.end()}, static_cast<std::uint32_t>(*std::exchange(checking_, std::nullopt))});
  replica_.push_to_all();
  if (!is_check_due()) end_own_wait();
}

void ContextCheck::end_own_wait() {
  own_deadline_.reset();
  replica_.view.touch_all_of(replica_.me);
  for (auto& [agent, wait] : waits_) wait.since = replica_.clock.now;  // They are called only now.
  has_changed_ |= !waits_.empty();
}

void ContextCheck::reconsider(SubtaskId subtask) {
  if (replica_.view.task().precedents.empty()) return;
  if (const auto before = awaited_.extract(subtask)) waits_.at(before.mapped()).subtasks.erase(subtask);
  if (replica_.view.lineage().standing(subtask)) return;
  for (const Receipt* cached_run : replica_.view.lineage().unconfirmed(subtask)) {
    const AgentTag agent = cached_run->cache_key->context.agent;
    if (!is_worth_waiting_for(agent)) continue;
    const auto [wait, is_new] = waits_.try_emplace(agent, Wait{replica_.clock.now});
    wait->second.subtasks.insert(subtask);
    awaited_.emplace(subtask, agent);
    has_changed_ |= is_new;
    return;
  }
}

std::vector<AgentTag> ContextCheck::called() const {
  std::vector<AgentTag> agents;
  if (own_deadline_) return agents;  // On a pool of like machines, our own answer is all that it takes.
  for (const auto& [agent, wait] : waits_) {
    if (!wait.subtasks.empty() && !is_member(agent) && agents.size() < agents_called_max) agents.push_back(agent);
  }
  return agents;
}

std::optional<TimePoint> ContextCheck::next_wake() const {
  std::optional<TimePoint> first = own_deadline_;
  for (const auto& [agent, wait] : waits_)
    first = std::min(first.value_or(TimePoint::max()), deadline_for(agent, wait));
  return first;
}

bool ContextCheck::is_member(AgentTag agent) const {
  return std::ranges::any_of(replica_.view.roster().live(),
                             [agent](const Member* member) { return tag_of(member->agent) == agent; });
}

bool ContextCheck::is_worth_waiting_for(AgentTag agent) const {
  if (given_up_.contains(agent) || replica_.view.has_checked_cached_runs(agent)) return false;
  const std::optional<std::uint32_t> pool_size = pool_.size;
  return !pool_size || replica_.view.roster().live().size() < *pool_size || is_member(agent);
}

TimePoint ContextCheck::deadline_for(AgentTag agent, const Wait& wait) const {
  return wait.since + (replica_.time_to_join() * (own_deadline_ || is_member(agent) ? patience_with_a_member : 1));
}

}  // namespace artel
