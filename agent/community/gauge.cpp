#include "agent/community/gauge.hpp"

#include <algorithm>

namespace artel {
namespace {

/// Anything smaller measures overhead.
constexpr std::uint64_t telling_bytes = std::uint64_t{1} << 20U;
constexpr std::size_t runs_weighed = 3;
constexpr std::size_t transfers_weighed = 6;
constexpr double speed_factor = 1.5;
constexpr double rate_factor = 3;
/// When the first transfers take this long, a third would cost more than it tells.
constexpr Duration costly_time = 1s;

}  // namespace

/// It moves once the last few runs all differ from it the same way, and only as far as the mildest.
void Gauge::ran(Duration work, Duration took) {
  if (std::max(work, took) < telling_time || took <= 0s) return;
  speeds_.push_back(std::clamp(to_seconds(work) / to_seconds(took), 0.01, 1e4));
  if (speeds_.size() > runs_weighed) speeds_.pop_front();
  if (speeds_.size() < runs_weighed) return;
  const auto [lowest, highest] = std::ranges::minmax(speeds_);
  if (lowest > speed_ * speed_factor) speed_ = lowest;
  if (highest < speed_ / speed_factor) speed_ = highest;
}

/// A transfer goes at the pace of the slower link, so ours is as fast as the best of them, and slow ones with a single
/// peer say little about which side is to blame.
void Gauge::transferred(std::uint64_t bytes, Duration took, std::size_t sharers, SeatId peer, double peer_rate) {
  if (bytes < telling_bytes || took <= 0s) return;
  const double rate = std::max(static_cast<double>(bytes * (sharers + 1)) / to_seconds(took), 1e3);
  const bool peer_set_the_pace = rate < bytes_per_second_ && peer_rate < 2 * rate;
  if (peer_set_the_pace) return;
  rates_.emplace_back(rate, peer);
  if (rates_.size() > transfers_weighed) rates_.pop_front();

  const bool has_one_peer = std::ranges::all_of(rates_, [peer](const auto& sample) { return sample.second == peer; });
  if (rates_.size() < (took >= costly_time ? 2U : 3U) + (has_one_peer ? 2 : 0)) return;
  const double best = std::ranges::max(rates_).first;
  if (best < bytes_per_second_ / rate_factor || best > bytes_per_second_ * rate_factor) bytes_per_second_ = best;
}

}  // namespace artel
