#pragma once

#include <cstdint>
#include <deque>

#include "lib/plan/offer.hpp"

namespace artel {

/// A node's speed and link rate, measured as it works. Each moves only on clear evidence, for a change costs a
/// reshuffle.
class Gauge {
 public:
  /// Anything shorter measures overhead.
  static constexpr Duration telling_time = 100ms;

  explicit Gauge(double speed) : speed_(speed) {}

  /// A run took `took`, where its siblings take `work` at speed 1.
  void ran(Duration work, Duration took);
  /// A transfer with `peer`, whose own link has `peer_rate`, took `took` while sharing the link with `sharers` others.
  void transferred(std::uint64_t bytes, Duration took, std::size_t sharers, SeatId peer, double peer_rate);

  double speed() const { return speed_; }
  double bytes_per_second() const { return bytes_per_second_; }

 private:
  double speed_;
  double bytes_per_second_ = Offer{}.bytes_per_second;
  std::deque<double> speeds_;
  std::deque<std::pair<double, SeatId>> rates_;
};

}  // namespace artel
