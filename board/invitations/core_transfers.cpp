#include "board/invitations/core_transfers.hpp"

#include <algorithm>
#include <bit>

namespace artel {
namespace {

/// One more agent drains for a wide subtask each time that its wait doubles from this, since those that began may be
/// stuck with long runs. Less leaves more cores idle.
constexpr Duration wait_for_another_drain = 5s;

}  // namespace

std::optional<CoreTransfer> CoreTransfers::answer(const Presence& agent) {
  const auto before = granted_.find(agent.instance);
  if (before != granted_.end() && agent.transfer && agent.transfer->number == before->second.number) {
    // It stands, less what has been handed over.
    CoreTransfer& granted = before->second;
    if (agent.transfer->cores >= granted.cores) return granted;
    count(granted, -1);
    granted.cores = agent.transfer->cores;
    count(granted, 1);
    return granted;
  }
  withdraw(agent.instance);
  if (!agent.transfer) return std::nullopt;

  CoreTransfer transfer = *agent.transfer;
  transfer.cores = still_due(agent, transfer);
  if (transfer.cores == 0) return transfer;
  granted_[agent.instance] = transfer;
  Incoming& incoming = incoming_[transfer.task];
  if (transfer.is_partial && incoming.draining.empty()) incoming.draining_since = context_.now;
  if (transfer.is_partial) incoming.draining.push_back(agent.instance);
  count(transfer, 1);
  return transfer;
}

std::uint32_t CoreTransfers::still_due(const Presence& agent, const CoreTransfer& transfer) const {
  const Demand* vacancy = queue_.vacancy_of(transfer.task);
  const TaskState* taker = tasks_.find(transfer.task);
  if (vacancy == nullptr || taker == nullptr || transfer.step == 0) return 0;
  const Demand ready = ready_part_of(*vacancy);
  const auto found = incoming_.find(transfer.task);
  const Incoming incoming = found == incoming_.end() ? Incoming{.draining_since = context_.now} : found->second;
  std::uint32_t most = std::min({transfer.cores, useful_cores(ready, agent.agent.resources),
                                 ready.cores - std::min(ready.cores, incoming.cores)});
  if (transfer.is_partial && !incoming.draining.empty()) {
    const auto waits = static_cast<std::uint64_t>((context_.now - incoming.draining_since) / wait_for_another_drain);
    if (incoming.draining.size() > (ready.cores / transfer.step) + std::bit_width(waits)) most = 0;
  }
  const TaskState* holder = transfer.from && queue_.contains(*transfer.from) ? tasks_.find(*transfer.from) : nullptr;
  if (holder == nullptr) return most / transfer.step * transfer.step;
  return cores_due(queue_.entitlement_of(*taker), queue_.entitlement_of(*holder), transfer.step, most);
}

void CoreTransfers::withdraw(std::uint64_t instance) {
  const auto before = granted_.extract(instance);
  if (!before) return;
  count(before.mapped(), -1);
  const auto incoming = incoming_.find(before.mapped().task);
  std::erase(incoming->second.draining, instance);
  if (incoming->second.cores == 0 && incoming->second.draining.empty()) incoming_.erase(incoming);
}

/// A partial one does not count, since any agent that has all the cores sooner may still serve.
void CoreTransfers::count(const CoreTransfer& transfer, int sign) {
  if (transfer.is_partial) return;
  const std::int64_t cores = sign * std::int64_t{transfer.cores};
  std::uint32_t& incoming = incoming_.at(transfer.task).cores;
  incoming = static_cast<std::uint32_t>(incoming + cores);
  queue_.add_pending(transfer.task, cores);
  if (transfer.from) queue_.add_pending(*transfer.from, -cores);
}

void CoreTransfers::on_beat() {
  std::vector<std::uint64_t> gone;
  for (const auto& [instance, transfer] : granted_) {
    if (!directory_.agents().contains(instance)) gone.push_back(instance);
  }
  for (const std::uint64_t instance : gone) withdraw(instance);
}

}  // namespace artel
