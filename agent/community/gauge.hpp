#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "agent/community/effects.hpp"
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
  void begin_transfer(TransferId transfer, TimePoint now);
  /// Returns how long it would have taken with the link to itself.
  Duration end_transfer(TransferId transfer, TimePoint now);
  /// A transfer with `peer`, whose own link has `peer_rate`, had the link to itself for `took`.
  void transferred(std::uint64_t bytes, Duration took, SeatId peer, double peer_rate);

  double speed() const { return speed_; }
  double bytes_per_second() const { return bytes_per_second_; }

 private:
  void share_link_until(TimePoint now);

  double speed_;
  double bytes_per_second_ = Offer{}.bytes_per_second;
  std::deque<double> speeds_;
  std::deque<std::pair<double, SeatId>> rates_;
  std::map<TransferId, Duration> link_time_;  // Of the transfers under way, in all seats.
  TimePoint shared_until_;
};

}  // namespace artel
