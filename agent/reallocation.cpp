#include "agent/reallocation.hpp"

#include <algorithm>
#include <ranges>

#include "agent/node/tuning.hpp"

namespace artel {

void Reallocation::on_answer(const Address& board, const CoreTransfer& answer) {
  if (!transfer_ || answer.number != transfer_->number || board != node_.boards.speaker_for(due_->home)) return;
  if (answer.cores == 0) return give_up();
  granted_ = std::min(answer.cores, granted_.value_or(answer.cores));
}

void Reallocation::advance() {
  if (node_.withdrawing || node_.disk_full) return give_up();
  if (granted_ && !transfer_->is_partial) follow_grant();
  if (transfer_ && !granted_ && node_.clock.beat > holds_until_beat_) give_up();

  const std::tuple now(node_.pool.revision, node_.clock.beat, node_.cores.unseated());
  if ((!transfer_ || transfer_->is_partial) && std::exchange(seen_, now) != now) {
    const std::uint64_t beat = node_.clock.beat;
    std::erase_if(refused_at_beat_, [beat](const auto& task) { return task.second < beat; });
    std::erase_if(given_at_beat_, [beat](const auto& task) { return task.second + beats_of_a_turn < beat; });
    const std::optional<Due> before = std::exchange(due_, first_due());
    if (!due_ || !before || before->task != due_->task) {
      due_since_ = node_.clock.now;
      transfer_.reset();
      granted_.reset();
    }
  }
  if (due_ && (!transfer_ || transfer_->is_partial)) ask();
  reserve();
}

std::optional<Reallocation::Due> Reallocation::first_due() const {
  if (node_.cores.unseated() == node_.config.resources.cores) return std::nullopt;
  for (const Notice* notice : openings_.in_order()) {
    const Engagement* own = engagements_.find(notice->task);
    const bool could_take = own != nullptr ? own->member() != nullptr : engagements_.may_apply_for(notice->task);
    if (!could_take || notice->entitlement.turn || refused_at_beat_.contains(notice->task)) continue;

    const Demand ready = ready_part_of(notice->vacancy);
    const std::uint32_t held = own != nullptr ? node_.cores.of(own->id()) : 0;
    std::uint32_t width = node_.config.resources.cores + 1;
    std::uint32_t capacity = 0;
    for (const Want& want : ready.wants) {
      const std::uint32_t slots = slots_for(want.needs, node_.config.resources);
      if (slots > 0) width = std::min(width, want.needs.cores);
      capacity = std::max(capacity, slots * want.needs.cores);
    }
    const std::uint32_t step = held < width ? width - held : width;
    const std::uint32_t most =
        std::min(useful_cores(ready, node_.config.resources), capacity - std::min(capacity, held));
    if (most < step) continue;
    // It can have its cores for the asking, and those behind it come after that.
    if (node_.cores.unseated() >= step && own == nullptr) return std::nullopt;
    if (node_.cores.unseated() >= step) continue;
    if (Due due = due_to(*notice, step, most); due.cores > 0) return due;
  }
  return std::nullopt;
}

Reallocation::Due Reallocation::due_to(const Notice& notice, std::uint32_t step, std::uint32_t most) const {
  Due due{.task = notice.task, .home = notice.home, .step = step};
  std::uint32_t at_hand = node_.cores.unseated();
  std::uint32_t in_time = at_hand;  // With those of tasks that are about to end.
  const std::vector<Engagement*> line = engagements_.in_line();
  for (const Engagement* holder : std::views::reverse(line)) {
    if (holder->task() == notice.task || node_.cores.of(holder->id()) == 0 || holder->entitlement().turn) continue;
    const std::uint32_t held = node_.cores.kept_by(holder->id());
    const Seat* seat = holder->member();
    const std::uint32_t owed = cores_due(notice.entitlement, holder->entitlement(), step, most);
    if (owed > 0 || (seat != nullptr && seat->is_ending())) in_time += held;
    if (seat == nullptr) continue;
    std::uint32_t cores = owed > 0 && !is_protected(*holder, notice.entitlement) ? std::min(owed, held) : 0;
    if (cores > 0 && !due.from) due.from = holder->task();
    if (cores == 0 && held > 0 && node_.cores.idle_for(holder->id(), beats_to_give_up_an_idle_core) > 0) {
      cores = node_.cores.idle_for(holder->id(), seat->longest_subtask() / node_.clock.timing.heartbeat);
      if (owed == 0) in_time += cores;
    }
    // The cores of one that waits for more than cores are at hand already, but it would take them back afterwards.
    const bool is_waiting = held == 0 && owed > 0 && !is_protected(*holder, notice.entitlement);
    if (cores == 0 && !is_waiting && !(step > 1 && seat->is_ending())) continue;
    due.donors.push_back(holder->task());
    due.yielding.insert(holder->id());
    at_hand += cores;
  }
  if (at_hand >= step || (step > 1 && in_time >= step)) due.cores = std::max(std::min(at_hand, most) / step, 1U) * step;
  return due;
}

/// A seat that has only just got its cores gets something done with them first.
bool Reallocation::is_protected(const Engagement& holder, const Entitlement& taker) const {
  const Entitlement& own = holder.entitlement();
  if (taker.usage.user == own.usage.user && taker.priority > own.priority) return false;
  return given_at_beat_.contains(holder.task()) || node_.cores.awaits_its_first_run(holder.id());
}

std::uint32_t Reallocation::cores_to_preempt() const {
  const Duration waited = node_.clock.now - due_since_;
  const Engagement* donor = due_->from ? engagements_.find(*due_->from) : nullptr;
  // Some run may end meanwhile, here or elsewhere.
  if (donor == nullptr || donor->member() == nullptr || waited < node_.clock.timing.heartbeat) return 0;
  return donor->member()->cores_to_preempt(waited);
}

void Reallocation::ask() {
  const std::uint32_t at_hand = node_.cores.free_from(due_->yielding) + cores_to_preempt();
  const bool is_partial = at_hand < due_->step;
  if (transfer_ ? is_partial : at_hand == 0) return;
  transfer_ = {++transfers_, due_->task, due_->from, is_partial ? due_->step : due_->cores, due_->step, is_partial};
  granted_.reset();
  holds_until_beat_ = node_.clock.beat + beats_to_hold_cores;
}

void Reallocation::follow_grant() {
  const Engagement* taker = engagements_.find(due_->task);
  const Notice* notice = openings_.find(due_->task);
  const bool is_taker_ready = taker != nullptr
                                  ? taker->member() != nullptr
                                  : !engagements_.is_applying() && (notice == nullptr || !notice->is_being_founded);
  if (!is_taker_ready) {
    if (node_.clock.beat > holds_until_beat_) give_up();
    return;
  }
  const std::uint32_t free = std::min(*granted_, node_.cores.free_from(due_->yielding));
  if (free >= due_->step) return hand_over(free / due_->step * due_->step);

  const Engagement* donor = due_->from ? engagements_.find(*due_->from) : nullptr;
  Seat* seat = donor != nullptr ? donor->member() : nullptr;
  if (seat != nullptr && !seat->is_being_preempted() && free + cores_to_preempt() >= due_->step)
    seat->preempt(*granted_ - free, node_.clock.now - due_since_);
  if (seat != nullptr && seat->is_being_preempted()) return;
  transfer_.reset();
  granted_.reset();
  seen_ = {};
}

void Reallocation::hand_over(std::uint32_t cores) {
  const TaskId task = due_->task;
  const Notice* notice = openings_.find(task);
  Engagement* taker = engagements_.find(task);
  if (taker == nullptr && (notice == nullptr || !engagements_.may_apply_for(task))) return give_up();

  const std::uint32_t before = taker != nullptr ? node_.cores.of(taker->id()) : 0;
  for (const TaskId donor : due_->donors) {
    const Engagement* holder = engagements_.find(donor);
    if (holder == nullptr || holder->member() == nullptr) continue;
    const std::uint32_t held = node_.cores.kept_by(holder->id());
    const std::uint32_t idle = held - std::min(held, node_.cores.used_by(holder->id()));
    const std::uint32_t ceded = std::min(idle, node_.cores.lacking_for(cores));
    if (ceded > 0) holder->member()->cede_cores(ceded);
  }
  if (node_.cores.lacking_for(cores) > 0) return give_up();
  if (taker == nullptr) {
    const Notice taken = openings_.take(*notice);
    engagements_.apply(taken, node_.boards.speaker_for(taken.home));
  } else {
    taker->member()->take_spare_cores();
    if (node_.cores.of(taker->id()) == before) return give_up();  // Its community knows better than the board.
  }
  if (due_->from) given_at_beat_[task] = node_.clock.beat;
  holds_until_beat_ = node_.clock.beat + beats_to_hold_cores;
  granted_ = transfer_->cores = *granted_ - cores;
  if (*granted_ >= due_->step) return;
  transfer_.reset();
  granted_.reset();
  due_.reset();
}

void Reallocation::reserve() {
  if (!transfer_) return node_.cores.reserve(std::nullopt);
  Cores::Reservation reservation{due_->task, granted_.value_or(transfer_->cores), due_->yielding};
  if (transfer_->is_partial) {
    if (const auto wait = node_.cores.time_to_free(due_->step, due_->yielding, node_.clock.now))
      reservation.until = node_.clock.now + *wait;
  }
  node_.cores.reserve(std::move(reservation));
}

void Reallocation::give_up() {
  if (due_) refused_at_beat_[due_->task] = node_.clock.beat;
  due_.reset();
  transfer_.reset();
  granted_.reset();
  seen_ = {};
  node_.cores.reserve(std::nullopt);
}

}  // namespace artel
