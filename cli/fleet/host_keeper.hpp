#pragma once

#include <list>
#include <memory>
#include <thread>

#include "cli/fleet/host_session.hpp"

namespace artel::cli {

/// Keeps a session to each host, and opens a new one to a host that is lost. It has a loop and a thread of its own, so
/// that hosts hear from us while a large input is hashed.
class HostKeeper {
 public:
  struct News {
    enum class Kind : std::uint8_t { joined, unusable, lost, back };

    Kind kind{};
    std::string host;
    std::string cause;
  };
  /// Both are called on that thread.
  struct Handlers {
    std::function<void(News)> on_news;
    std::function<void()> on_all_gone;  // After `leave`.
  };

  HostKeeper(FleetPlan plan, const std::vector<FleetHost>& hosts, Handlers handlers);
  HostKeeper(const HostKeeper&) = delete;
  HostKeeper& operator=(const HostKeeper&) = delete;
  /// Hangs up on those that are left, and gives them a moment to clear up.
  ~HostKeeper();

  /// Has the agents leave in order.
  void leave();

 private:
  struct Host {
    Host(HostKeeper& keeper, FleetHost given)
        : host(std::move(given)), retry(keeper.loop_, [this, &keeper] { keeper.line_up(*this); }) {}

    FleetHost host;
    Timer retry;
    Duration pause{};
    std::unique_ptr<HostSession> session;
    bool is_logging_in = false;
    bool has_ever_joined = false;
    std::optional<TimePoint> present_since;
  };

  void line_up(Host& host);
  void connect_some();
  void on_logged_in(Host& host);
  void on_joined(Host& host);
  void on_ended(Host& host, const std::optional<std::string>& cause);
  void wind_down(void (HostSession::*farewell)());
  bool are_all_gone() const;

  FleetPlan plan_;
  Handlers handlers_;
  Loop loop_;
  std::list<Host> hosts_;
  std::deque<Host*> waiting_;
  bool is_leaving_ = false;
  std::jthread thread_;
};

}  // namespace artel::cli
