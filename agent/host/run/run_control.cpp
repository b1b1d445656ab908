#include "agent/host/run/run_control.hpp"

#include <poll.h>

#include <csignal>

#include "agent/host/run/process_tree.hpp"
#include "lib/io/loop.hpp"

namespace artel {

void RunControl::begin() {
  restart_clock();
  is_winding_down_ = false;
}

void RunControl::restart_clock() {
  began_ = Loop::now();
  time_paused_ = 0s;
}

bool RunControl::has_request_within(std::chrono::milliseconds time) const {
  pollfd watch{descriptor(), POLLIN};
  return channel_.has_input() || poll(&watch, 1, static_cast<int>(time.count())) > 0;
}

void RunControl::obey() {
  do {
    std::optional<KeeperRequest> request = channel_.await_request();
    while (request && std::holds_alternative<Pause>(*request) && std::get<Pause>(*request).is_on) request = pause();
    if (!request) throw RunInterrupted{};
    if (const auto* interrupt = std::get_if<Interrupt>(&*request)) {
      if (!interrupt->is_graceful) throw RunInterrupted{};
      is_winding_down_ = true;
    }
  } while (channel_.has_input());
}

std::optional<KeeperRequest> RunControl::pause() {
  const TimePoint since = Loop::now();
  stop_descendants();
  std::optional<KeeperRequest> request = channel_.await_request();
  signal_descendants({SIGCONT});
  time_paused_ += Loop::now() - since;
  return request;
}

Duration RunControl::time_running() const { return Loop::now() - began_ - time_paused_; }

}  // namespace artel
