#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "lib/base/time.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {

using Action = std::function<void()>;

class SignalPipe;
class Timer;

/// A process's one event loop. Only `post` may be called from another thread. What an action throws leaves `run`.
/// Each turn serves the ready descriptors, then the posted and deferred actions, then the timers that were due when it
/// began.
class Loop {
 public:
  Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  /// The monotonic clock that timers follow.
  static TimePoint now();

  /// Calls the action in every turn that finds the descriptor readable or hung up. Unwatch it before closing it.
  void watch(int descriptor, Action on_readable);
  /// The same, for room to write. A descriptor has one watch at a time.
  void watch_writable(int descriptor, Action on_writable);
  void unwatch(int descriptor);

  /// Runs the action soon, in the order posted. Safe from any thread.
  void post(Action action);
  /// As `post`, from the loop's own thread, at no system call.
  void defer(Action action);

  /// Catches SIGINT and SIGTERM for as long as the loop lives. No signal mask is changed, so children inherit nothing.
  void on_signal(std::function<void(int signal)> handler);

  /// Turns until `stop`. It can be run again afterwards.
  void run();
  void stop() { stopped_ = true; }
  /// From `stop` until `run` returns for it.
  bool is_stopping() const { return stopped_; }
  /// Turns until the condition holds; it is tested before each turn.
  void run_until(const std::function<bool()>& condition);
  /// The same, but no longer than this, nor once it is stopping.
  void run_for(Duration limit, const std::function<bool()>& condition = [] { return false; });

 private:
  friend class Timer;
  using Timers = std::multimap<TimePoint, Timer*>;

  struct Watch {
    std::uint32_t serial;  // Tells it from an earlier watch on a descriptor of the same number.
    std::shared_ptr<Action> action;
  };

  void add_watch(int descriptor, std::uint32_t events, Action action);
  void turn();
  int milliseconds_to_wait() const;
  void take_posted();
  void run_deferred();
  void fire_timers(TimePoint due);

  Descriptor epoll_;
  Descriptor wakeup_;
  std::unordered_map<int, Watch> watches_;
  std::uint32_t watch_serial_ = 0;
  Timers timers_;
  std::deque<Action> deferred_;
  std::mutex posted_mutex_;
  std::vector<Action> posted_;
  std::unique_ptr<SignalPipe> signals_;
  bool stopped_ = false;
};

/// Runs its action once each time that it is set, never early. Destroying it cancels it.
class Timer {
 public:
  Timer(Loop& loop, Action action) : loop_(loop), action_(std::move(action)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  /// Replaces the time set before.
  void set(TimePoint time);
  void set_after(Duration delay) { set(Loop::now() + delay); }
  void cancel();
  bool is_set() const { return place_.has_value(); }

 private:
  friend class Loop;

  Loop& loop_;
  Action action_;
  std::optional<Loop::Timers::iterator> place_;
};

}  // namespace artel
