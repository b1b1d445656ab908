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
  } else if (Loop::now() - started_ >= gathering_time) {
    listener_.send(from, encode(Relayed{Kind::gone, relayed.node}));
  }
}

void Relay::on_closed(const Address& name, const Greeting& caller) {
  callees_.erase(name);
  if (caller.channel != Channel::control || listener_.line_from(caller.node)) return;
  for (auto& [connection, callees] : callees_) {
    if (callees.erase(caller.node) > 0) listener_.send(connection, encode(Relayed{Relayed::Kind::gone, caller.node}));
  }
}

}  // namespace artel
