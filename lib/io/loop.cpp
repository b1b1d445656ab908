#include "lib/io/loop.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <span>

#include "lib/io/signal_pipe.hpp"

namespace artel {
namespace {

constexpr int events_per_turn_max = 1024;

}  // namespace

Loop::Loop()
    : epoll_(checked(::epoll_create1(EPOLL_CLOEXEC), "make an event loop")),
      wakeup_(checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event loop")) {
  watch(wakeup_.get(), [this] { take_posted(); });
}

Loop::~Loop() = default;

TimePoint Loop::now() { return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }

void Loop::watch(int descriptor, Action on_readable) { add_watch(descriptor, EPOLLIN, std::move(on_readable)); }

void Loop::watch_writable(int descriptor, Action on_writable) {
  add_watch(descriptor, EPOLLOUT, std::move(on_writable));
}

void Loop::add_watch(int descriptor, std::uint32_t events, Action action) {
  const std::uint32_t serial = ++watch_serial_;
  epoll_event event{.events = events,
                    .data = {.u64 = std::uint64_t{serial} << 32U | static_cast<unsigned>(descriptor)}};
  const int operation = watches_.contains(descriptor) ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
  checked(::epoll_ctl(epoll_.get(), operation, descriptor, &event), "watch a descriptor");
  watches_[descriptor] = {serial, std::make_shared<Action>(std::move(action))};
}

void Loop::unwatch(int descriptor) {
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
  watches_.erase(descriptor);
}

void Loop::post(Action action) {
  const std::scoped_lock lock(posted_mutex_);
  if (posted_.empty()) ::eventfd_write(wakeup_.get(), 1);
  posted_.push_back(std::move(action));
}

void Loop::defer(Action action) { deferred_.push_back(std::move(action)); }

void Loop::on_signal(std::function<void(int)> handler) {
  if (!signals_) signals_ = std::make_unique<SignalPipe>();
  watch(signals_->descriptor(), [this, handler = std::move(handler)] {
    if (const int signal = signals_->take()) handler(signal);
  });
}

void Loop::run() {
  run_until([this] { return std::exchange(stopped_, false); });
}

void Loop::run_until(const std::function<bool()>& condition) {
  while (!condition()) turn();
}

void Loop::run_for(Duration limit, const std::function<bool()>& condition) {
  Timer timer(*this, [] {});
  timer.set_after(limit);
  run_until([&] { return stopped_ || !timer.is_set() || condition(); });
}

void Loop::turn() {
  // Read before the wait, so that whatever arrived before a timer came due is served before it.
  const TimePoint due = now();
  std::array<epoll_event, events_per_turn_max> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events_per_turn_max, milliseconds_to_wait());
  if (count < 0 && errno == EINTR) return;
  checked(count, "wait for events");

  for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(count))) {
    const auto found = watches_.find(static_cast<int>(event.data.u64));
    if (found == watches_.end() || found->second.serial != event.data.u64 >> 32U) continue;
    const std::shared_ptr<Action> action = found->second.action;  // It may unwatch itself.
    (*action)();
  }
  run_deferred();
  fire_timers(due);
}

int Loop::milliseconds_to_wait() const {
  if (!deferred_.empty()) return 0;
  if (timers_.empty()) return -1;
  const TimePoint present = now();
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(timers_.begin()->first, present) - present);
  return static_cast<int>(std::min<std::int64_t>(wait.count(), std::numeric_limits<int>::max()));
}

void Loop::take_posted() {
  const std::scoped_lock lock(posted_mutex_);
  eventfd_t count = 0;
  ::eventfd_read(wakeup_.get(), &count);
  std::ranges::move(posted_, std::back_inserter(deferred_));
  posted_.clear();
}

// These two count first, so that an action which renews itself cannot hold up the turn.

void Loop::run_deferred() {
  for (std::size_t left = deferred_.size(); left > 0 && !deferred_.empty(); --left) {
    const Action action = std::move(deferred_.front());
    deferred_.pop_front();
    action();
  }
}

void Loop::fire_timers(TimePoint due) {
  for (std::size_t left = timers_.size(); left > 0 && !timers_.empty() && timers_.begin()->first <= due; --left) {
    Timer& timer = *timers_.begin()->second;
    timer.cancel();
    const Action action = timer.action_;  // It may destroy its timer.
    action();
  }
}

void Timer::set(TimePoint time) {
  cancel();
  place_ = loop_.timers_.emplace(time, this);
}

void Timer::cancel() {
  if (place_) loop_.timers_.erase(*place_);
  place_.reset();
}

}  // namespace artel
