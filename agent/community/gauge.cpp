#include "agent/community/gauge.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr std::size_t runs_weighed = 3;
constexpr double speed_factor = 1.5;
/// So slow that to wait for a third run would cost more than it tells.
constexpr double crawl_factor = 3;
/// The next try then costs a twentieth of the time, and each after it half as much.
constexpr int probation_per_time_lost = 20;
constexpr int probation_doublings_max = 8;

double speed_of(Duration work, Duration took) { return std::clamp(to_seconds(work) / to_seconds(took), 0.01, 1e4); }

}  // namespace

/// It moves once the last few runs all differ from it the same way, and only as far as the mildest.
void Gauge::ran(Duration work, Duration took, TimePoint now) {
  if (std::max(work, took) < telling_time || took <= 0s) return;
  speeds_.push_back(speed_of(work, took));
  if (speeds_.size() > runs_weighed) speeds_.pop_front();
  if (speeds_.size() < 2) return;
  const auto [lowest, highest] = std::ranges::minmax(speeds_);
  if (speeds_.size() == runs_weighed && (lowest > speed_ * speed_factor || highest < speed_ / speed_factor)) {
    speed_ = lowest > speed_ ? lowest : highest;
    probation_.reset();
  } else if (const double mildest = std::max(speeds_.back(), speeds_[speeds_.size() - 2]);
             mildest < speed_ / crawl_factor) {
    slow_down_for_a_while(mildest, took, now);
  }
}

void Gauge::was_overtaken(Duration work, Duration took, TimePoint now) {
  if (took >= telling_time && speed_of(work, took) < speed_ / crawl_factor)
    slow_down_for_a_while(speed_of(work, took), took, now);
}

void Gauge::on_beat(TimePoint now) {
  if (!probation_ || now < probation_->until) return;
  speed_ = probation_->speed_before;
  probation_.reset();
}

void Gauge::slow_down_for_a_while(double speed, Duration lost, TimePoint now) {
  const int factor = probation_per_time_lost << std::min(probations_++, probation_doublings_max);
  probation_ = {probation_ ? probation_->speed_before : speed_, now + (factor * lost)};
  speed_ = speed;
}

}  // namespace artel
