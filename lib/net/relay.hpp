#pragma once

#include <unordered_map>
#include <unordered_set>

#include "lib/net/listener.hpp"

namespace artel {

/// A board's part in carrying frames between agents that cannot dial each other. Each frame goes straight into the
/// queue of a connection, or is dropped. Calls go over the callee's control connection, the only one that it is sure
/// to have; on the bulk channel they are small, and the files come back as answers over bulk connections.
class Relay {
 public:
  explicit Relay(Listener& listener) : listener_(listener) {}

  void on_frame(const Address& from, const Greeting& sender, const Relayed& relayed);
  void on_opened(const Greeting& caller);
  void on_closed(const Address& name, const Greeting& caller);
  void on_gone(NodeId node);

 private:
  void tell_callers(Relayed::Kind kind, NodeId node);

  Listener& listener_;
  TimePoint started_ = Loop::now();
  std::unordered_map<Address, std::unordered_set<NodeId>> callees_;  // Whose end each connection is to hear of.
};

}  // namespace artel
