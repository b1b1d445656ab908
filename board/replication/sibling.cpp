#include "board/replication/sibling.hpp"

namespace artel {
namespace {

/// Each may have a page of a megabyte on its way.
constexpr std::size_t leads_in_hand_max = 8;

}  // namespace

void Sibling::on_heard() {
  silent_beats_ = 0;
  closed_ = false;
}

bool Sibling::on_beat() {
  ++beat_;
  std::erase_if(in_hand_since_, [this](const auto& lead) {
    const bool overdue = lead.second + patience_ <= beat_;
    if (overdue) queue_.push_back(lead.first);
    return overdue;
  });
  return ++silent_beats_ % patience_ == 0;
}

bool Sibling::on_inventory(const Inventory& inventory) {
  if (inventory.instance != instance_) {
    if (inventory.since != 0) return false;
    start_over();
    instance_ = inventory.instance;
  }
  if (inventory.since > seen_) return false;

  const std::uint64_t seen_before = seen_;
  for (const Mention& mention : inventory.mentions) {
    if (mention.revision <= seen_) continue;
    seen_ = mention.revision;
    const auto [lead, is_new] = leads_.try_emplace(mention.task, Lead{.from_first_inventory = !compared_});
    lead->second.mention = mention;
    if (is_new) queue_.push_back(mention.task);
  }
  if (!inventory.more) up_to_date_until_ = beat_ + 2;
  const bool completes_the_first = !inventory.more && !std::exchange(compared_, true);
  return completes_the_first || seen_ != seen_before;
}

void Sibling::start_over() {
  Sibling fresh(patience_);
  fresh.compared_ = compared_;
  fresh.closed_ = closed_;
  fresh.silent_beats_ = silent_beats_;
  *this = std::move(fresh);
}

bool Sibling::on_settlements(const Inventory& inventory) {
  const std::uint64_t end = inventory.settled + inventory.settlements.size();
  if (inventory.instance != instance_ || inventory.settled > settled_ || end <= settled_) return false;
  settled_ = end;
  return true;
}

bool Sibling::may_know_better(TaskId task) const {
  if (!is_answering()) return false;
  if (!compared_) return true;
  const auto found = leads_.find(task);
  if (found == leads_.end()) return false;
  const Lead& lead = found->second;
  return lead.from_first_inventory || lead.mention.ended_for || lead.mention.forgotten;
}

std::optional<Mention> Sibling::next_lead() {
  while (!queue_.empty() && in_hand_since_.size() < leads_in_hand_max && is_answering()) {
    const auto lead = leads_.find(queue_.front());
    queue_.pop_front();
    if (lead != leads_.end() && in_hand_since_.emplace(lead->first, beat_).second) return lead->second.mention;
  }
  return std::nullopt;
}

void Sibling::pursue(TaskId task) {
  if (in_hand_since_.erase(task) > 0) queue_.push_front(task);
}

void Sibling::on_caught_up(TaskId task, const Transcript& transcript) {
  const auto lead = leads_.find(task);
  if (lead == leads_.end() || transcript.instance != instance_) return;
  lead->second.from_first_inventory = false;
  transcript.revision >= lead->second.mention.revision ? drop_lead(task) : pursue(task);
}

void Sibling::drop_lead(TaskId task) {
  leads_.erase(task);
  in_hand_since_.erase(task);
}

}  // namespace artel
