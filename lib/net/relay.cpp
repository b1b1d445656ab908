#include "lib/net/relay.hpp"

namespace artel {
namespace {

/// A board that has just started calls nobody gone: agents take up to half of this to dial again.
constexpr Duration gathering_time = 1s;

}  // namespace

void Relay::on_frame(const Address& from, const Greeting& sender, const Relayed& relayed) {
  using Kind = Relayed::Kind;
  const auto forward = [&](const Address& to) {
    listener_.send(to, encode(Relayed{relayed.kind, sender.node, from, sender.credential.name, relayed.frame}));
  };
  if (relayed.kind == Kind::answer) {
    const Address caller(relayed.caller);
    const auto called = callees_.find(caller);
    if (called != callees_.end() && called->second.contains(sender.node)) forward(caller);
  } else if (const std::optional<Address> line = listener_.line_from(relayed.node)) {
    callees_[from].insert(relayed.node);
    relayed.kind == Kind::call ? forward(*line) : listener_.send(from, encode(Relayed{Kind::found, relayed.node}));
  } else if (listener_.awaits(relayed.node)) {
    callees_[from].insert(relayed.node);
    listener_.send(from, encode(Relayed{Kind::wait, relayed.node}));
  } else if (Loop::now() - started_ >= gathering_time) {
    listener_.send(from, encode(Relayed{Kind::gone, relayed.node}));
  }
}

void Relay::on_opened(const Greeting& caller) {
  if (caller.channel == Channel::control) tell_callers(Relayed::Kind::found, caller.node);
}

void Relay::on_closed(const Address& name, const Greeting& caller) {
  callees_.erase(name);
  if (caller.channel == Channel::control && listener_.awaits(caller.node))
    tell_callers(Relayed::Kind::wait, caller.node);
}

void Relay::on_gone(NodeId node) {
  tell_callers(Relayed::Kind::gone, node);
  for (auto& [connection, callees] : callees_) callees.erase(node);
}

void Relay::tell_callers(Relayed::Kind kind, NodeId node) {
  for (const auto& [connection, callees] : callees_) {
    if (callees.contains(node)) listener_.send(connection, encode(Relayed{kind, node}));
  }
}

}  // namespace artel
