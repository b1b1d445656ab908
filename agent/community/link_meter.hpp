#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "agent/community/effects.hpp"

namespace artel {

/// Below this, messages queue noticeably behind files.
inline constexpr double slow_link_rate = 2e6;

/// A node's link rate: the slower of its two directions, as its own transfers and those who fetch from it have found
/// them. It moves only on clear evidence, for a change costs a reshuffle.
class LinkMeter {
 public:
  /// Anything smaller measures overhead, unless it has taken `telling_time`.
  static constexpr std::uint64_t telling_bytes = std::uint64_t{1} << 20U;
  static constexpr Duration telling_time = 1s;

  struct Sample {
    SeatId peer{};
    double bytes_per_second = 0;  // With the link to itself.
    bool is_costly = false;       // It has taken `telling_time`.
  };

  explicit LinkMeter(double bytes_per_second) : own_rate_(bytes_per_second) {}

  void begin_transfer(TransferId transfer, TimePoint now);
  /// How long it would have taken so far with the link to itself.
  Duration time_of(TransferId transfer, TimePoint now);
  void end_transfer(TransferId transfer, TimePoint now);

  /// Of a transfer of ours, whole or so far, with a peer whose own link has `peer_rate`.
  void measured(TransferId transfer, const Sample& sample, double peer_rate, TimePoint now);
  /// Of a peer's fetch from us.
  void was_told(const Sample& sample, TimePoint now);
  /// A peer has owned up to a slow link, which may explain what it told us.
  void acquit(SeatId peer, double peer_rate);
  void on_beat(TimePoint now);

  double bytes_per_second() const { return std::min(own_rate_, send_rate_.value_or(own_rate_)); }
  /// None unless the peers have found it slow.
  std::optional<double> send_rate() const { return send_rate_; }

 private:
  struct Kept {
    Sample sample;
    TimePoint at;
    TransferId transfer{};
  };

  void share_link_until(TimePoint now);
  void weigh_reports();

  double own_rate_;
  std::optional<double> send_rate_;
  std::deque<Kept> own_;
  std::deque<Kept> reports_;
  std::map<TransferId, Duration> link_time_;  // Of the transfers under way, in all seats.
  TimePoint shared_until_;
};

}  // namespace artel
