#include "agent/community/gauge.hpp"

#include <algorithm>
#include <utility>

namespace artel {
namespace {

/// Anything smaller measures overhead.
constexpr std::uint64_t telling_bytes = std::uint64_t{1} << 20U;
constexpr std::size_t runs_weighed = 3;
constexpr std::size_t transfers_weighed = 6;
constexpr double speed_factor = 1.5;
constexpr double rate_factor = 3;
/// For a link that was found to be slow.
constexpr double recovery_factor = 1.5;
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

void Gauge::begin_transfer(TransferId transfer, TimePoint now) {
  share_link_until(now);
  link_time_[transfer] = 0s;
}

Duration Gauge::end_transfer(TransferId transfer, TimePoint now) {
  share_link_until(now);
  const auto ended = link_time_.extract(transfer);
  return ended ? ended.mapped() : 0s;
}

void Gauge::share_link_until(TimePoint now) {
  const Duration passed = now - std::exchange(shared_until_, now);
  for (auto& [transfer, time] : link_time_) time += passed / std::ssize(link_time_);
}

/// A transfer goes at the pace of the slower link, so ours is as fast as the best of them, and slow ones with a single
/// peer say little about which side is to blame.
void Gauge::transferred(std::uint64_t bytes, Duration took, SeatId peer, double peer_rate) {
  if (bytes < telling_bytes || took <= 0s) return;
  const double rate = std::max(static_cast<double>(bytes) / to_seconds(took), 1e3);
  const bool peer_set_the_pace = rate < bytes_per_second_ && peer_rate < 2 * rate;
  if (peer_set_the_pace) return;
  rates_.emplace_back(rate, peer);
  if (rates_.size() > transfers_weighed) rates_.pop_front();

  const bool has_one_peer = std::ranges::all_of(rates_, [peer](const auto& sample) { return sample.second == peer; });
  if (rates_.size() < (took >= costly_time ? 2U : 3U) + (has_one_peer ? 2 : 0)) return;
  const double best = std::ranges::max(rates_).first;
  // Busy peers can make a link look slower than it is, but nothing makes it look faster.
  const double rise = bytes_per_second_ < Offer{}.bytes_per_second ? recovery_factor : rate_factor;
  if (best < bytes_per_second_ / rate_factor || best > bytes_per_second_ * rise) bytes_per_second_ = best;
}

}  // namespace artel
