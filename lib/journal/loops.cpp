#include "lib/journal/loops.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace artel {
namespace {

constexpr std::ptrdiff_t rounds_ahead_min = 2;

}  // namespace

const Settled Loops::nothing_;

void Loops::reconsider(SubtaskId subtask) {
  const Round round = graph()[subtask].round;
  if (round == Round{} || loop_of(round) != growing_->loops().last_rounds.size() || !lineage_.has_passed(subtask))
    return;
  reached_ = std::max(reached_, round);
  const auto stop = growing_->stops().find(round);
  if (stop != growing_->stops().end() && lineage_.content(stop->second.file) != nullptr) last_ = round;
}

std::optional<Growth> Loops::grow() {
  if (open() == nullptr || growing_->flaw()) return std::nullopt;
  const auto stop = last_ ? growing_->stops().find(*std::exchange(last_, std::nullopt)) : growing_->stops().end();
  if (stop != growing_->stops().end() && lineage_.content(stop->second.file) != nullptr) {
    LoopState loops = growing_->loops();
    loops.last_rounds.push_back(stop->second.value);
    loops.horizons.back() = stop->first;
    ends_.push_back(stop->second.file);
    return restart(std::move(loops));
  }
  if (!growing_->can_add_rounds() || !is_running_out()) return std::nullopt;
  Growth growth = growing_->add_rounds(subtasks_per_window);
  if (!growing_->rounds().empty())
    horizon_ = std::max(horizon_, in_generation(generation_of(settled_->round), growing_->rounds().back().round));
  return growth;
}

bool Loops::is_running_out() const {
  const std::span<const OpenRound> rounds = growing_->rounds();
  return growing_->subtasks_after(reached_) < subtasks_per_window / 2 ||
         rounds.end() - std::ranges::upper_bound(rounds, reached_, {}, &OpenRound::round) < rounds_ahead_min ||
         (lineage_.needed_count() == 0 && lineage_.failed_count() == 0);
}

std::optional<Growth> Loops::retire() {
  const auto undone = std::ranges::find(ends_, nullptr, [this](FileId stop) { return lineage_.content(stop); });
  if (undone == ends_.end() || growing_->flaw()) return std::nullopt;
  ends_.erase(undone, ends_.end());
  LoopState loops = growing_->loops();
  loops.last_rounds.resize(settled_->last_rounds.size() + ends_.size());
  loops.horizons.resize(loops.last_rounds.size() + 1);
  return restart(std::move(loops));
}

Growth Loops::adopt(const Settled& settled) {
  LoopState loops{in_generation(0, settled.round), settled.subtasks, settled.last_rounds};
  if (generation_of(settled.round) == generation_of(settled_->round)) loops.horizons = growing_->loops().horizons;
  loops.horizons.resize(loops.last_rounds.size() + 1);
  settled_ = &settled;
  ++snapshots_;
  horizon_ = std::max(horizon_, settled.round);
  ends_.clear();
  return restart(std::move(loops));
}

Growth Loops::restart(LoopState loops) {
  last_.reset();
  reached_ = {};
  return listings_.restart(std::move(loops));
}

const UntilLoop* Loops::open() const {
  if (growing_ == nullptr || !growing_->has_open_loop()) return nullptr;
  return &graph().task().loops[growing_->loops().last_rounds.size()];
}

std::optional<Round> Loops::current() const {
  if (open() == nullptr || growing_->rounds().empty()) return std::nullopt;
  const std::span<const OpenRound> rounds = growing_->rounds();
  auto round = std::ranges::lower_bound(rounds, reached_, {}, &OpenRound::round);
  const auto stop = growing_->stops().find(reached_);
  if (stop != growing_->stops().end() && lineage_.is_absent(stop->second.file)) ++round;
  return std::min(round, rounds.end() - 1)->round;
}

bool Loops::is_reached(Round round) const {
  if (round == Round{}) return true;
  const auto next = growing_->stops().lower_bound(round);
  if (next == growing_->stops().begin()) return true;
  const auto& [judged, stop] = *std::prev(next);
  return loop_of(judged) != loop_of(round) || lineage_.is_absent(stop.file);
}

std::string Loops::why_stuck() const {
  if (growing_->obstacle()) return *growing_->obstacle();
  const std::int64_t cap = current() ? number_of(*current()) : open()->cap;
  return fmt::format("the loop over {} reached its cap, {}, and no round made {}; raise the cap to go on from there",
                     open()->variable, cap, open()->stop);
}

Round Loops::stamp_of(SubtaskId subtask) const {
  const Round round = graph()[subtask].round;
  return round == Round{} ? round : in_generation(generation_of(settled_->round), round);
}

}  // namespace artel
