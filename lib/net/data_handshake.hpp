#pragma once

#include <functional>
#include <list>

#include "lib/io/loop.hpp"
#include "lib/net/crypto.hpp"
#include "lib/net/socket_address.hpp"

namespace artel {

/// Opens the socket of one data connection. The side that dials sends its token, and the other answers with its own;
/// both follow from a secret that they have agreed on. It ends once, and a handler may not destroy it.
class DataHandshake {
 public:
  /// With no socket if it has failed, or run out of time.
  using Handler = std::function<void(Descriptor socket)>;

  DataHandshake(Loop& loop, Handler on_end);
  DataHandshake(const DataHandshake&) = delete;
  DataHandshake& operator=(const DataHandshake&) = delete;
  ~DataHandshake() { close(); }

  // These throw Error.
  /// Returns the port. Over TCP, it hears only callers from the host of `caller`.
  std::uint16_t listen(const SocketAddress& address, const SocketAddress& caller, const Key& secret);
  void dial(const SocketAddress& address, const Key& secret);

  /// No handler is called afterwards.
  void close();

 private:
  /// A connection whose other end has yet to show its token.
  struct Pending {
    Descriptor socket;
    Key token{};
    std::size_t filled = 0;
  };
  using Place = std::list<Pending>::iterator;

  void accept();
  void on_connected(Place pending);
  void await_token(Place pending);
  void read_token(Place pending);
  bool send_token(Place pending) const;
  void drop(Place pending);
  void end(Descriptor socket);

  Loop& loop_;
  Handler on_end_;
  Timer deadline_;
  Key own_token_{};
  Key peers_token_{};
  Descriptor listener_;
  SocketAddress caller_;
  int callers_ = 0;
  std::list<Pending> pending_;  // Oldest first.
};

}  // namespace artel
