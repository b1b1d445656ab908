#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/io/log.hpp"
#include "lib/net/bulk_connection.hpp"
#include "lib/net/handshake_guard.hpp"
#include "lib/net/identity.hpp"
#include "lib/net/socket.hpp"

namespace artel {

/// A node's one port. It admits the pool's credentials, and names each connection that it has admitted.
class Listener {
 public:
  struct Handlers {
    std::function<void(const Address&, const Greeting& caller)> on_opened;
    std::function<void(const Address& from, const Greeting& caller, std::string_view frame)> on_frame;
    std::function<void(const Address&, const Greeting& caller)> on_closed;
    /// An agent's last control connection closed, and it has opened no other in the time that this takes.
    std::function<void(NodeId)> on_gone;
  };

  Listener(Loop& loop, const Identity& identity, Handlers handlers);

  /// `literal` is what the place's host stands for. Throws InputError, or ConnectionError if that address may yet come
  /// up.
  Address listen(zmq::context_t& context, HostPort place, const std::string& literal);
  void send(const Address& to, std::string frame);
  /// Over each control connection.
  void broadcast(const std::string& frame);
  void expel_revoked();
  void close(Duration linger);
  std::uint64_t traffic(const Address& name) const;
  /// The IP address that a connection comes from. Empty if it has closed.
  std::string origin_of(const Address& name) const;

  /// The newest control connection that this agent has open to us.
  std::optional<Address> line_from(NodeId node) const;
  /// Its connections may be dead, so `line_from` passes them over until they speak again.
  void doubt(NodeId node);
  /// Whether the agent's last control connection has closed, and it may still be opening another.
  bool awaits(NodeId node) const { return awaited_.contains(node); }

 private:
  struct Connection {
    std::string routing_id;
    int descriptor;
    Greeting caller;
    Duration round_trip;
    SendBudget backlog;
    std::shared_ptr<BulkConnection> bulk;  // On that channel.
    bool doubted = false;
    bool is_last = false;  // Its agent is leaving, or has been expelled.
  };

  /// The first frame of a connection.
  struct Knock {
    std::string routing_id;
    std::string key;
    std::string frame;
  };

  /// When a connection from an agent that redials would be accepted.
  struct Redial {
    TimePoint first;
    TimePoint last;
  };

  void open(zmq::context_t& context);
  void authenticate(Socket::Frames request);
  void on_event(int event, int descriptor);
  void on_message(Socket::Frames frames);
  void answer_knocks();
  void admit(int descriptor, const Knock& knock);
  void open_bulk(const Address& name, Connection& connection);
  void send_over_curve(const Connection& connection, std::string frame);
  void deny(const std::string& routing_id, std::string_view reason);
  void forget(int descriptor);
  void give_up_on_overdue();
  void look_again();

  Loop& loop_;
  const Identity& identity_;
  Handlers handlers_;
  Socket gate_;
  MonitoredSocket router_;
  HandshakeGuard handshake_guard_;
  std::unordered_map<int, Knock> knocks_;  // By descriptor.
  Timer answering_;
  std::unordered_map<Address, Connection> connections_;
  std::unordered_map<int, Address> names_;  // By descriptor, which is all that the monitor tells of a connection.
  std::unordered_map<NodeId, std::vector<Address>> lines_;  // Oldest first.
  std::map<NodeId, Redial> awaited_;
  Timer awaiting_;
  TimePoint look_due_;
  RareWarning warn_;
};

}  // namespace artel
