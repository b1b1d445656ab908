#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace artel {

/// How many heartbeats one round of pings lasts. An overloaded crowd answers late, and every wrong verdict adds to its
/// load, so lateness must slow the watch down, or it would never recover.
class ProbeInterval {
 public:
  /// Doubles the round, once in each.
  void on_lateness() {
    if (!std::exchange(was_late_, true)) beats_ = std::min(2 * beats_, beats_max);
    calm_rounds_ = 0;
  }

  /// True if a round begins. None is shorter than `least`.
  bool on_beat(std::uint32_t least) {
    beats_ = std::max(beats_, least);
    if (++beats_gone_ < beats_) return false;
    beats_gone_ = 0;
    if (!std::exchange(was_late_, false) && ++calm_rounds_ % calm_rounds_to_halve == 0)
      beats_ = std::max((beats_ + 1) / 2, least);
    return true;
  }

  std::uint32_t beats() const { return beats_; }

 private:
  static constexpr std::uint32_t beats_max = 16;
  static constexpr std::uint32_t calm_rounds_to_halve = 6;

  std::uint32_t beats_ = 1;
  std::uint32_t beats_gone_ = 0;
  std::uint32_t calm_rounds_ = 0;
  bool was_late_ = false;
};

}  // namespace artel
