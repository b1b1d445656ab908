#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "lib/net/log.hpp"
#include "lib/net/pool.hpp"
#include "lib/net/socket.hpp"

namespace artel {

/// A node's one port. It admits the pool's credentials, and names each connection when that first speaks.
class Listener {
 public:
  struct Handlers {
    std::function<void(const Address& from, Role role, std::string_view frame)> on_frame;
    std::function<void(const Address&, Channel)> on_closed;
  };

  Listener(Loop& loop, const Pool& pool, Handlers handlers);

  Address listen(zmq::context_t& context, const Address& address);
  void send(const Address& to, Channel channel, std::string_view body);
  void close(Duration linger);
  std::uint64_t traffic(const Address& name) const;

 private:
  struct Connection {
    std::string routing_id;
    int descriptor;
    Role role;
    Channel channel;
    Backlog backlog;
  };

  void authenticate(Socket::Frames request);
  void on_message(Socket::Frames frames);
  void forget(int descriptor);

  const Pool& pool_;
  Handlers handlers_;
  Socket gate_;
  MonitoredSocket router_;
  std::unordered_map<Address, Connection> connections_;
  std::unordered_map<int, Address> names_;  // By descriptor, which is all that the monitor tells of a connection.
  RareWarning warn_;
};

}  // namespace artel
