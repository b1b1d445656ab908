#include "agent/withdrawal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/text.hpp"

namespace artel {
namespace {

/// The end of a time limit is kept for saying goodbye and exiting.
constexpr Duration exit_margin = 2s;

constexpr std::string_view yielding = "yields to its owner";

}  // namespace

void Withdrawal::on_booted() {
  last_work_ = node_.clock.now;
  if (limits_.when_idle) withdraw("waits until its owner is away");
  if (!limits_.time_limit) return;

  // A short limit shrinks the steps, so that most of it is still spent on work.
  const Duration limit = *limits_.time_limit;
  const Duration margin = std::min(exit_margin, limit / 8);
  const Duration wished = limits_.grace + limits_.park_time;
  const double scale = wished > limit / 4 ? to_seconds(limit / 4) / to_seconds(wished) : 1;
  const TimePoint seats = node_.clock.now + limit - margin;
  const TimePoint runs = seats - from_seconds(scale * to_seconds(limits_.park_time));
  limit_ = {runs - from_seconds(scale * to_seconds(limits_.grace)), {runs, seats}, seats + (margin / 2)};
  node_.runs_end = runs;
}

void Withdrawal::leave_for_good(const std::string& reason) {
  if (!std::exchange(for_good_, true)) withdraw(reason);
}

void Withdrawal::leave_at_once() { limit_ = {node_.clock.now, {node_.clock.now, node_.clock.now}, node_.clock.now}; }

void Withdrawal::on_owner(bool active) {
  if (for_good_ || active == node_.withdrawing.has_value()) return;
  if (active && (node_.cores.are_idle() || limits_.pause == 0s)) return withdraw(std::string(yielding));
  if (active) {
    node_.effects.log(LogLevel::info, fmt::format("{} {}; pausing its runs", node_.config.name, yielding));
    node_.withdrawing = yielding;
    node_.yields_to_its_owner = true;
    return pause_until(node_.clock.now + limits_.pause);
  }
  pause_until(std::nullopt);
  node_.effects.log(LogLevel::info, "the owner is away; taking work");
  node_.withdrawing.reset();
  node_.yields_to_its_owner = false;
  deadlines_.reset();
  runs_stopped_ = false;
}

void Withdrawal::advance(bool has_work) {
  if (has_work) last_work_ = node_.clock.now;
  if (!for_good_ && limits_.idle_timeout && node_.clock.now - last_work_ >= *limits_.idle_timeout && !has_work) {
    leave_for_good(fmt::format("was idle for {}", format_duration(*limits_.idle_timeout)));
  }
  if (paused_until_ && (node_.clock.now >= *paused_until_ || node_.cores.are_idle())) withdraw(std::string(yielding));
  if (limit_ && node_.clock.now >= limit_->begin) {
    leave_for_good("is near its time limit");
    deadlines_ = {std::min(deadlines_->runs, limit_->deadlines.runs),
                  std::min(deadlines_->seats, limit_->deadlines.seats)};
  }
  if (deadlines_ && node_.clock.now >= deadlines_->runs && !std::exchange(runs_stopped_, true)) {
    for (const RunId run : node_.cores.runs()) node_.effects.emit(StopRun{run});
  }
}

std::optional<TimePoint> Withdrawal::next_wake() const {
  std::optional<TimePoint> next;
  const auto consider = [&](std::initializer_list<TimePoint> times) {
    for (const TimePoint time : times) {
      if (time > node_.clock.now) next = std::min(time, next.value_or(time));
    }
  };
  if (deadlines_) consider({deadlines_->runs, deadlines_->seats});
  if (paused_until_) consider({*paused_until_});
  if (limit_) consider({limit_->begin, limit_->exit});
  return next;
}

void Withdrawal::pause_until(std::optional<TimePoint> time) {
  paused_until_ = time;
  if (std::exchange(node_.is_paused, time.has_value()) != time.has_value())
    node_.effects.emit(PauseRuns{node_.is_paused});
}

void Withdrawal::withdraw(const std::string& reason) {
  pause_until(std::nullopt);
  node_.effects.log(LogLevel::info, fmt::format("{} {}{}", node_.config.name, reason,
                                                !node_.cores.are_idle() ? "; starting nothing new" : ""));
  node_.withdrawing = reason;
  node_.yields_to_its_owner = false;
  if (!deadlines_) deadlines_ = {node_.clock.now + limits_.grace, node_.clock.now + limits_.grace + limits_.park_time};
}

}  // namespace artel
