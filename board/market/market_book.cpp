#include "board/market/market_book.hpp"

#include <algorithm>

#include "lib/market/quote.hpp"
#include "lib/task/limits.hpp"

namespace artel {

namespace {

/// From the posting, and without the quote's margin.
Duration planned_end_of(const market::Sale& sale) {
  const std::vector<market::Slot>& slots = sale.award->booking.slots;
  return slots.empty() ? sale.at + sale.award->bid.takes : slots.front().end;
}

}  // namespace

std::string_view cluster_of(const AgentInfo& agent) {
  return agent.stall ? std::string_view(agent.stall->cluster) : "";
}

void MarketBook::update(TaskId task) {
  if (const auto old = entries_.extract(task); old && !old.mapped().cluster.empty()) {
    const auto queue = queues_.find(old.mapped().cluster);
    queue->second.erase({old.mapped().place, task});
    changed_clusters_.insert(queue->first);
    if (queue->second.empty()) queues_.erase(queue);
  }
  const auto state = tasks_.find(task);
  if (state == tasks_.end()) return;
  const TaskRecord& record = state->second.record;
  if (!record.posting.budget || record.ending) return;
  Entry& entry = entries_[task];
  if (!record.sale.award) return;
  entry.cluster = record.sale.award->bid.cluster;
  entry.place = record.sale.award->place;
  queues_[entry.cluster].emplace(entry.place, task);
  mark_changed(task);
}

void MarketBook::mark_changed(TaskId task) {
  const auto entry = entries_.find(task);
  if (entry != entries_.end() && !entry->second.cluster.empty()) changed_clusters_.insert(entry->second.cluster);
}

void MarketBook::on_beat(std::uint32_t patience) {
  for (const auto& [cluster, queue] : queues_) {
    const Members members = members_of(cluster);
    const auto is_gone = [&members](const market::Allotment& allotment) {
      return std::ranges::count(members, allotment.instance, &Presence::instance) == 0;
    };
    for (const auto& [place, task] : queue) {
      Entry& entry = entries_.at(task);
      entry.beats_stuck = can_go_on(task, members) ? 0 : entry.beats_stuck + 1;
      entry.is_lost = entry.beats_stuck > patience;
      const TaskRecord& record = tasks_.at(task).record;
      const bool is_off_plan = now_ > record.posted + planned_end_of(record.sale) ||
                               std::ranges::any_of(award_of(task).booking.stints, is_gone);
      if (!std::exchange(entry.is_off_plan, is_off_plan) && is_off_plan) mark_changed(task);
    }
  }
}

bool MarketBook::is_for_sale(TaskId task) const {
  const auto entry = entries_.find(task);
  return entry != entries_.end() && (entry->second.cluster.empty() || entry->second.is_lost);
}

std::vector<TaskId> MarketBook::for_sale() const {
  std::vector<TaskId> tasks;
  for (const auto& [task, entry] : entries_) {
    if (is_for_sale(task)) tasks.push_back(task);
  }
  std::ranges::stable_sort(tasks, {}, [this](TaskId task) { return tasks_.at(task).record.posted; });
  return tasks;
}

std::uint64_t MarketBook::last_place_in(const std::string& cluster) const {
  const auto queue = queues_.find(cluster);
  return queue == queues_.end() ? 0 : queue->second.rbegin()->first;
}

market::Queue MarketBook::queue_of(const std::string& cluster) const {
  market::Queue queue{.cluster = cluster, .last_place = last_place_in(cluster)};
  std::map<std::uint64_t, std::size_t> positions;
  for (const Presence* member : members_of(cluster)) {
    const AgentInfo& agent = member->agent;
    market::Machine machine{member->instance,
                            agent.name,
                            {agent.resources, agent.speed, std::max(agent.link, 1e3)},
                            agent.resources.cores,
                            agent.stall->price};
    std::uint32_t& cores = machine.offer.resources.cores;
    for (const SeatReport& seat : member->seats) {
      const auto state = tasks_.find(seat.task);
      const bool is_unsold =
          state != tasks_.end() && !state->second.record.posting.budget && !state->second.record.ending;
      if (is_unsold) cores -= std::min(cores, cores_held(seat.task, member->instance));
    }
    cores = std::min(cores, processors_max);
    machine.free_in.resize(cores);
    positions[member->instance] = queue.machines.size();
    queue.machines.push_back(std::move(machine));
  }
  if (!queues_.contains(cluster)) return queue;

  for (const auto& [place, task] : queues_.at(cluster)) {
    const Entry& entry = entries_.at(task);
    if (entry.is_lost) continue;
    for (const market::Allotment& allotment : award_of(task).booking.stints) {
      const auto position = positions.find(allotment.instance);
      const auto joined = entry.joined.find(allotment.instance);
      if (position == positions.end()) {
        market::share_out(queue.machines, allotment);
      } else if (joined == entry.joined.end()) {
        market::enqueue(queue.machines[position->second], allotment);
      } else if (const std::uint32_t held = cores_held(task, allotment.instance); held > 0) {
        market::enqueue(queue.machines[position->second], allotment, now_ - joined->second, held);
      }
    }
  }
  return queue;
}

std::vector<Notice> MarketBook::notices_for(const Presence& agent) const {
  std::vector<Notice> notices;
  const auto queue = agent.agent.stall ? queues_.find(agent.agent.stall->cluster) : queues_.end();
  if (queue == queues_.end()) return notices;
  for (const auto& [place, task] : queue->second) {
    const Entry& entry = entries_.at(task);
    const TaskState& state = tasks_.at(task);
    const AgentDirectory::Seats& seats = directory_.seats(task);
    if (std::ranges::any_of(seats, [&](const auto& seat) { return seat.second.instance == agent.instance; })) continue;
    const std::vector<market::Allotment>& stints = award_of(task).booking.stints;
    const auto allotment = std::ranges::find(stints, agent.instance, &market::Allotment::instance);
    const bool has_joined = entry.joined.contains(agent.instance);
    const bool is_expected = allotment != stints.end() && !has_joined;
    if (!is_expected && !has_joined && !entry.is_off_plan) continue;

    Demand vacancy = state.vacancy(seats);
    if (is_expected && state.can_be_joined(seats)) {
      // The members may think that they can do without it, but the quote counted on it.
      vacancy = state.record.posting.demand;
      vacancy.cores =
          static_cast<std::uint32_t>(std::ranges::count_if(allotment->cores, [](Duration time) { return time > 0s; }));
      for (Want& want : vacancy.wants) want.cores = vacancy.cores;
    }
    vacancy = waived(task, std::move(vacancy));
    if (could_use(vacancy, agent.agent))
      notices.emplace_back(state.notice(std::move(vacancy), state.entitlement(now_))).entitlement.turn = place;
    if (is_expected || notices.size() == notices_per_agent_max) break;  // First come, first served.
  }
  return notices;
}

void MarketBook::on_joined(TaskId task, std::uint64_t instance) {
  if (contains(task)) entries_.at(task).joined.try_emplace(instance, now_);
}

std::optional<market::Contract> MarketBook::contract_for(TaskId task) const {
  if (!tasks_.at(task).record.sale.award) return std::nullopt;
  const market::Booking& booking = award_of(task).booking;
  market::Contract contract{booking.rented};
  for (const market::Slot& slot : booking.slots) {
    const auto machine = directory_.agents().find(slot.instance);
    if (machine != directory_.agents().end())
      contract.reservations.push_back({slot, machine->second.presence.agent.name});
  }
  return contract;
}

MarketBook::Members MarketBook::members_of(const std::string& cluster) const {
  Members members;
  for (const auto& [instance, agent] : directory_.agents()) {
    const AgentInfo& info = agent.presence.agent;
    if (info.stall && info.stall->cluster == cluster && info.resources.cores > 0) members.push_back(&agent.presence);
  }
  std::ranges::stable_sort(members, {}, [](const Presence* member) { return std::string_view(member->agent.name); });
  return members;
}

std::uint32_t MarketBook::cores_held(TaskId task, std::uint64_t instance) const {
  std::uint32_t cores = 0;
  for (const auto& [seat, seated] : directory_.seats(task))
    cores += seated.instance == instance ? seated.resources.cores : 0;
  return cores;
}

bool MarketBook::can_go_on(TaskId task, const Members& members) const {
  return !members.empty() && std::ranges::all_of(waived(task, tasks_.at(task).demand()).wants, [&](const Want& want) {
    return std::ranges::any_of(members,
                               [&](const Presence* member) { return satisfies(member->agent.resources, want.needs); });
  });
}

Demand MarketBook::waived(TaskId task, Demand demand) const {
  for (Want& want : demand.wants) market::waive(award_of(task).booking.rented, want.needs);
  return demand;
}

}  // namespace artel
