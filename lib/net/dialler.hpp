#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "lib/net/identity.hpp"
#include "lib/net/log.hpp"
#include "lib/net/socket.hpp"

namespace artel {

/// One connection that we open, and open again until it is closed. A handler may close it, but not destroy it.
class Dialler {
 public:
  struct Target {
    HostPort place;
    Channel channel = Channel::control;
    NodeId node{};  // If it is set, no other will do.
    bool is_board = false;
    bool ipv6 = false;  // For a name, which of its addresses is meant.
  };

  enum class Denial : std::uint8_t {
    stated,
    inferred,  // What answers is not the node meant, or is a tunnel whose far end is down.
  };

  struct Handlers {
    std::function<void(const Greeting& callee)> on_established;
    std::function<void(const Greeting& callee, std::string_view frame)> on_frame;
    /// The connection closed or the first try failed. It comes once until one has been established.
    std::function<void()> on_closed;
    std::function<void(Denial, const std::string& reason)> on_denied;
  };

  Dialler(Loop& loop, zmq::context_t& context, const Identity& identity, Target target, Handlers handlers);

  /// Only while it is established.
  void send(std::string frame);
  /// No handler is called afterwards, until `reopen`.
  void close(Duration linger = {});
  void reopen();
  void drop_if_revoked();

  const Target& target() const { return target_; }
  bool has_failed() const { return closed_reported_; }
  std::uint64_t traffic() const { return traffic_on(descriptor_); }

 private:
  void dial();
  void on_frame(std::string_view frame);
  void on_greeting(std::string_view frame);
  void on_event(int event, int value);
  void on_disconnected();
  void deny(Denial denial, std::string_view cause);
  void start_over(Duration pause);
  void report_closed();

  zmq::context_t& context_;
  const Identity& identity_;
  Target target_;
  Handlers handlers_;
  MonitoredSocket socket_;
  Timer redial_;
  Backlog backlog_;
  std::optional<Greeting> callee_;  // While it is established.
  TimePoint connected_;
  int descriptor_ = -1;
  int rebuffs_ = 0;  // Handshakes in a row that the other side broke off at once.
  bool shook_hands_ = false;
  bool closed_reported_ = false;
  bool denial_reported_ = false;
  bool retired_ = false;
  RareWarning warn_;
};

}  // namespace artel
