#include "agent/community/tryouts.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace artel {
namespace {

/// A tool that is rarer than this calls for a tag.
constexpr std::size_t agents_tried_max = 16;
/// How long to wait for an agent that has not tried, in the pool's patiences. Those that are there may be busy, or
/// unfit.
constexpr std::uint32_t patiences_waited = 3;

}  // namespace

void Tryouts::reconsider(SubtaskId subtask) {
  const View& view = replica_.view;
  const std::span<const Inability> tried = view.aptitudes().inabilities(subtask);
  if (tried.empty() || !replica_.is_ours_to_start(subtask) || !view.lineage().is_ready(subtask)) return;
  if (!is_hopeless(subtask)) {
    waiting_.insert(view.graph().key(subtask));
    return;
  }
  Failure failure = *std::ranges::max(tried, {}, &Inability::at).failure;
  if (tried.size() > 1) failure.reason += fmt::format(", on each of the {} agents that tried it", tried.size());
  replica_.give_up(subtask, std::move(failure));
}

void Tryouts::on_beat() {
  for (const SubtaskKey key : std::exchange(waiting_, {})) {
    if (const auto subtask = replica_.view.graph().find(key)) reconsider(*subtask);
  }
}

bool Tryouts::is_hopeless(SubtaskId subtask) const {
  const View& view = replica_.view;
  const std::span<const Inability> tried = view.aptitudes().inabilities(subtask);
  if (tried.size() >= agents_tried_max) return true;
  const auto fits = [&](const Member* member) { return view.aptitudes().fits(member->seat, subtask); };
  if (std::ranges::any_of(view.roster().live(), fits)) return false;

  const auto is_still_here = [&](const Inability& inability) { return view.roster().is_live(inability.seat); };
  const std::optional<std::uint32_t>& pool_size = replica_.node.pool_size;
  if (pool_size && std::ranges::count_if(tried, is_still_here) >= *pool_size) return true;
  const Timing& timing = replica_.node.config.timing;
  const Duration waited = replica_.time() - std::ranges::max(tried, {}, &Inability::at).at;
  return waited >= timing.longest_silence() * patiences_waited;
}

}  // namespace artel
