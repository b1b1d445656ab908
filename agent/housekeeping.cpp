#include "agent/housekeeping.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr std::uint64_t beats_to_wait_max = 64;

}  // namespace

bool Housekeeping::on_beat() {
  if (!node_.disk_full) {
    if (++beats_well_ % beats_to_wait_max == 0) beats_to_wait_ = std::max<std::uint64_t>(beats_to_wait_ / 2, 2);
    return false;
  }
  if (beats_full_ == 0) node_.log(LogLevel::warning, "the disk is full; taking no work until there is room");
  if (++beats_full_ % beats_to_wait_ != 0 || looking_) return false;
  looking_ = true;
  return true;
}

void Housekeeping::on_room_made(bool enough) {
  looking_ = false;
  if (!enough) return;
  node_.log(LogLevel::info, "the disk has room again");
  node_.disk_full = false;
  beats_full_ = beats_well_ = 0;
  beats_to_wait_ = std::min(2 * beats_to_wait_, beats_to_wait_max);
}

}  // namespace artel
