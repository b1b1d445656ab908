#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "agent/node/effects.hpp"
#include "lib/journal/roster.hpp"

namespace artel {

/// Below this, messages queue noticeably behind files.
inline constexpr double slow_link_rate = 2e6;

inline bool has_slow_link(const Offer& offer) { return offer.bytes_per_second < slow_link_rate; }

struct LinkSample {
  /// Anything smaller measures overhead, unless it has taken `telling_time`.
  static constexpr std::uint64_t telling_bytes = std::uint64_t{1} << 20U;
  static constexpr Duration telling_time = 1s;

  NodeKey peer{};               // Blank for a board.
  double bytes_per_second = 0;  // With the link to itself.
  bool is_costly = false;       // It has taken `telling_time`.

  /// One end, whose link is known to have this rate, is reason enough for it.
  bool is_explained_by(double rate) const;
};

/// Times the transfers that share one direction of a node's link, in all its seats.
class TransferClock {
 public:
  void begin(TransferId transfer, NodeKey peer, std::uint64_t size, TimePoint now);
  void note(TransferId transfer, std::uint64_t bytes_moved);
  /// None if it is too small and too young to tell. One that is under way tells only once it has been found slow.
  std::optional<LinkSample> sample(TransferId transfer, TimePoint now);
  void end(TransferId transfer, TimePoint now);

 private:
  struct Timed {
    NodeKey peer{};
    std::uint64_t size = 0;
    TimePoint began;
    std::uint64_t bytes = 0;
    Duration alone{};  // How long it would have taken so far with the link to itself.
    bool was_slow = false;
  };

  void share_link_until(TimePoint now);

  std::map<TransferId, Timed> transfers_;
  TimePoint shared_until_;
};

/// A node's link rate: the slower of its two directions, as its own transfers and those who fetch from it have found
/// them. It moves only on clear evidence, for a change costs a reshuffle.
///
/// A slow transfer does not show which end is slow. The sender takes the blame, unless it has just served another peer
/// fast; then the receiver does. Either is cleared once the other turns out slow with a second peer.
class LinkMeter {
 public:
  explicit LinkMeter(double bytes_per_second) : own_rate_(bytes_per_second) {}

  /// Of a transfer of ours, whole or so far, with a peer whose own link has `peer_rate`.
  void measured(TransferId transfer, const LinkSample& sample, double peer_rate, TimePoint now);
  /// Of a peer's fetch from us.
  void was_told(const LinkSample& sample, TimePoint now);
  /// That peer alone has found us slow, and another has just found us fast.
  bool disputes(const LinkSample& sample) const;
  /// The peer disputes what we told it.
  void was_disputed(NodeKey peer, TimePoint now);
  /// A peer has owned up to a slow link, which may explain what went between us.
  void clear_blame(NodeKey peer, double peer_rate);
  void on_beat(TimePoint now);

  double bytes_per_second() const { return std::min(fetch_rate(), send_rate_.value_or(own_rate_)); }
  double fetch_rate() const { return disputed_ ? std::min(own_rate_, disputed_->sample.bytes_per_second) : own_rate_; }
  /// None unless the peers have found it slow.
  std::optional<double> send_rate() const { return send_rate_; }
  bool is_blamed() const { return send_rate_ || disputed_; }

  TransferClock fetches;
  TransferClock uploads;

 private:
  struct Kept {
    LinkSample sample;
    TimePoint at;
    TransferId transfer{};
  };

  void weigh_reports();

  double own_rate_;
  std::optional<double> send_rate_;
  std::optional<Kept> disputed_;
  std::deque<Kept> own_;
  std::deque<Kept> reports_;
};

}  // namespace artel
