#include "agent/community/gauge.hpp"

#include <algorithm>

namespace artel {
namespace {

// Anything shorter or smaller measures overhead.
constexpr Duration telling_time = 100ms;
constexpr std::uint64_t telling_bytes = std::uint64_t{1} << 20U;
/// When the first transfers take this long, a third would cost more than it tells.
constexpr Duration costly_time = 1s;

/// Moves the value once the last three samples differ from it the same way by `factor`, and only as far as the mildest.
void follow(double& value, std::deque<double>& samples, double sample, double factor, std::size_t samples_min = 3) {
  samples.push_back(sample);
  if (samples.size() > 3) samples.pop_front();
  if (samples.size() < samples_min) return;
  const auto [lowest, highest] = std::ranges::minmax(samples);
  if (lowest > value * factor) value = lowest;
  if (highest < value / factor) value = highest;
}

}  // namespace

void Gauge::ran(Duration work, Duration took) {
  if (std::max(work, took) < telling_time || took <= 0s) return;
  follow(speed_, speeds_, std::clamp(to_seconds(work) / to_seconds(took), 0.01, 1e4), 1.5);
}

void Gauge::transferred(std::uint64_t bytes, Duration took, std::size_t sharers, double peer_rate) {
  if (bytes < telling_bytes || took <= 0s) return;
  const double rate = static_cast<double>(bytes * (sharers + 1)) / to_seconds(took);
  const bool peer_set_the_pace = rate < bytes_per_second_ && peer_rate < 2 * rate;
  if (!peer_set_the_pace) follow(bytes_per_second_, rates_, std::max(rate, 1e3), 3, took >= costly_time ? 2 : 3);
}

}  // namespace artel
