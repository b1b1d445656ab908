#include "agent/node/speed_meter.hpp"

#include <algorithm>
#include <utility>

#include "agent/node/tuning.hpp"

namespace artel {
namespace {

double speed_of(Duration work, Duration took) { return std::clamp(to_seconds(work) / to_seconds(took), 0.01, 1e4); }

}  // namespace

/// It moves once the last few runs all differ from it the same way, and only as far as the mildest.
void SpeedMeter::ran(Duration work, Duration took, bool is_confirmed, TimePoint now) {
  if (std::max(work, took) < telling_time || took <= 0s) return;
  const double speed = speed_of(work, took);
  if (speed >= speed_ / speed_factor) {
    last_usual_run_ = std::max(last_usual_run_, now - took);
  } else if (last_usual_run_ >= now - took) {
    return;  // Another core has kept its pace meanwhile, so this subtask was just long.
  }
  if (speed < nominal_ / speed_factor) slow_until_ = now + (slow_speed_lasts_for_runs * took);
  samples_.push_back({speed, is_confirmed});
  if (samples_.size() > runs_weighed) samples_.pop_front();
  if (samples_.size() < 2) return;
  if (const double mildest = std::max(speed, samples_[samples_.size() - 2].speed); mildest < speed_ / crawl_factor)
    return slow_down_for_a_while(mildest, took, now, false);
  if (samples_.size() < runs_weighed) return;
  const auto [lowest, highest] = std::ranges::minmax(samples_, {}, &Sample::speed);
  if (lowest.speed > speed_ * speed_factor) {
    move_to(lowest.speed);
  } else if (highest.speed < speed_ / speed_factor) {
    move_to(highest.speed);
  }
}

void SpeedMeter::move_to(double speed) {
  const bool is_confirmed = std::ranges::any_of(samples_, &Sample::is_confirmed);
  speed_ = is_confirmed ? speed : std::min(speed, std::max(speed_, nominal_));
  if (slowdown_ && speed_ > slowdown_->speed_before / crawl_factor) slowdown_.reset();
  if (!slowdown_ && (is_confirmed || speed_ > lasting_)) lasting_ = std::min(speed_, nominal_);
}

void SpeedMeter::was_overtaken(Duration work, Duration took, TimePoint now) {
  if (took >= telling_time && speed_of(work, took) < speed_ / crawl_factor)
    slow_down_for_a_while(speed_of(work, took), took, now, true);
}

void SpeedMeter::on_beat(TimePoint now, bool has_a_seat) {
  if (slowdown_ && (now >= slowdown_->until || (!has_a_seat && !slowdown_->is_proven))) {
    speed_ = slowdown_->speed_before;
    samples_.clear();
    slowdown_.reset();
  }
  if (slowdown_) return;
  const bool has_lapsed = now >= slow_until_;
  if (has_lapsed) lasting_ = nominal_;
  if ((!has_a_seat || (has_lapsed && speed_ < nominal_)) && std::exchange(speed_, lasting_) != lasting_)
    samples_.clear();
}

void SpeedMeter::slow_down_for_a_while(double speed, Duration lost, TimePoint now, bool is_proven) {
  const int factor = slowdown_per_time_lost << std::min(slowdowns_, slowdown_doublings_max);
  slowdown_ = {slowdown_ ? slowdown_->speed_before : speed_, now + (factor * lost), is_proven};
  if (is_proven) ++slowdowns_;
  speed_ = speed;
}

}  // namespace artel
