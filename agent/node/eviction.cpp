#include "agent/node/eviction.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/text.hpp"

namespace artel {
namespace {

constexpr std::uint64_t beats_to_wait_max = 64;

/// Trimming frees this much more than it must, so that it is not due again with the next file.
std::uint64_t slack_in(std::uint64_t bytes) { return bytes / 10; }

}  // namespace

void Eviction::on_beat() {
  trim_above_ = 0;
  if (!node_.disk_full) {
    if (++beats_well_ % beats_to_wait_max == 0) beats_to_wait_ = std::max<std::uint64_t>(beats_to_wait_ / 2, 2);
    return;
  }
  if (beats_full_ == 0)
    node_.effects.log(LogLevel::warning, "the disk is full or takes no writes; taking no work until there is room");
  if (++beats_full_ % beats_to_wait_ == 0 && pass_ != Pass::clearing) clearing_due_ = true;
}

bool Eviction::is_due(bool is_a_member) const {
  // Until a restarted agent is at work again, it cannot tell which of its files are wanted.
  const bool has_had_time_to_join = node_.clock.beat > node_.clock.timing.patience || is_a_member;
  return pass_ == Pass::none &&
         (clearing_due_ || (has_had_time_to_join && node_.is_over_budget() && node_.stored.bytes() > trim_above_));
}

std::vector<Digest> Eviction::discard_among(const std::unordered_set<Digest>& unwanted) {
  pass_ = std::exchange(clearing_due_, false) ? Pass::clearing : Pass::trimming;
  const std::uint64_t budget = pass_ == Pass::clearing ? 0 : *node_.config.limits.disk;
  std::vector<Digest> discarded = node_.stored.oldest_of(unwanted, budget - slack_in(budget));
  for (const Digest& digest : discarded) node_.stored.erase(digest);

  const std::uint64_t kept = node_.stored.bytes();
  trim_above_ = kept + slack_in(kept);
  if (node_.is_over_budget() && !std::exchange(warned_, true)) {
    node_.effects.log(LogLevel::warning, fmt::format("its tasks still want {} of files, which is more than --disk {}",
                                                     format_size(kept), format_size(*node_.config.limits.disk)));
  }
  return discarded;
}

void Eviction::on_room_made(bool enough) {
  if (std::exchange(pass_, Pass::none) != Pass::clearing || !enough) return;
  node_.effects.log(LogLevel::info, "the disk has room again");
  node_.disk_full = false;
  beats_full_ = beats_well_ = 0;
  beats_to_wait_ = std::min(2 * beats_to_wait_, beats_to_wait_max);
}

}  // namespace artel
