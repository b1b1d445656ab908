#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "lib/net/address.hpp"
#include "lib/net/pool.hpp"
#include "lib/net/socket.hpp"

namespace artel {

/// One connection that we open, and open again for as long as it lives. A handler may close it, but not destroy it.
class Dialler {
 public:
  struct Target {
    HostPort place;
    Role role;
    Channel channel;
  };

  enum class Denial : std::uint8_t {
    stated,
    inferred,  // From handshakes that were broken off, as a tunnel also does while its far end is down.
  };

  struct Handlers {
    std::function<void(std::string_view frame)> on_frame;
    std::function<void()> on_closed;
    std::function<void(Denial, const std::string& reason)> on_denied;
  };

  Dialler(Loop& loop, zmq::context_t& context, const Pool& pool, Target target, Handlers handlers);

  void send(std::string_view body);
  /// For good. No handler is called afterwards.
  void close(Duration linger = {});
  TimePoint last_used() const { return last_used_; }
  std::uint64_t traffic() const { return traffic_on(descriptor_); }

 private:
  void dial();
  void on_timer();
  void on_event(int event, int value);
  void on_disconnected();
  void deny(Denial denial, std::string_view cause);
  void report_closed();

  zmq::context_t& context_;
  const Pool& pool_;
  Target target_;
  Handlers handlers_;
  MonitoredSocket socket_;
  Timer redial_;
  Backlog backlog_;
  TimePoint last_used_ = Loop::now();
  TimePoint connected_;
  int descriptor_ = -1;
  int rebuffs_ = 0;  // Handshakes in a row that the other side broke off at once.
  bool established_ = false;
  bool closed_reported_ = false;
  bool denial_reported_ = false;
  bool retired_ = false;
};

}  // namespace artel
