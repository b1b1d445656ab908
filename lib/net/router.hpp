#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "lib/net/listener.hpp"
#include "lib/net/relay.hpp"
#include "lib/net/route.hpp"

namespace artel {

/// Finds the way for each frame that leaves, and the sender of each that arrives, whichever way it came.
class Router {
 public:
  struct Sender {
    Address address;
    Role role;
    std::string_view name;
  };

  struct Handlers {
    std::function<void(const Address&, const Greeting&)> on_opened;
    std::function<void(const Sender&, std::string_view frame)> on_frame;
    std::function<void(const Address&, Channel)> on_closed;
    std::function<void(const Address&, const std::string& reason)> on_denied;
  };

  Router(Loop& loop, const Identity& identity, Handlers handlers);

  Address listen(const Address& address);
  Resolver& resolver() { return resolver_; }
  void send(const Address& to, Channel channel, std::string frame);
  void dial(const Address& to) { route_for({to, Channel::control}); }
  /// Over each control connection that is open.
  void broadcast(const std::string& frame);
  void hang_up(const Address& address, Channel channel);
  void hang_up_on_agents();
  void drop_revoked();
  void flush(Duration patience);
  std::uint64_t bulk_traffic(const Address& address) const;
  std::string origin_of(const Address& name) const { return listener_.origin_of(name); }
  /// Null unless a control connection of ours is established.
  const Dialler* find_direct(const Address& to) const { return find_direct(Line{to, Channel::control}); }

 private:
  using Line = std::pair<Address, Channel>;

  /// The last control connection that an agent had open to us. Its end is not yet reported.
  struct ClosedLine {
    Address name;
    NodeId node;
    TimePoint due;
  };

  Route* find(const Line& line) const;
  Route* find(NodeId node, Channel channel) const;
  const Dialler* find_direct(const Line& line) const;
  Route* route_for(const Line& line);
  Route::Detours detours_for(NodeId node, Channel channel);
  void pause_upgrades(const Address& address);
  void drop(const Line& line);
  void drop_if(const std::function<bool(const Route&)>& is_needless);
  void evict_idle();

  void on_inbound_opened(const Address& name, const Greeting& caller);
  void on_inbound_closed(const Address& name, const Greeting& caller);
  void on_line_gone(NodeId node);
  void report_closed_lines(NodeId gone = {});
  void on_resolved(const std::string& name);
  void on_route_closed(const Line& line);
  void on_denied(const Line& line, Dialler::Denial denial, const std::string& reason);
  void on_frame(const Address& from, const Greeting& peer, std::string_view frame);
  void on_relayed(const Address& from, const Greeting& peer, const Relayed& relayed);
  void on_answer(NodeId node, std::string_view name, std::string_view frame);

  Loop& loop_;
  const Identity& identity_;
  Handlers handlers_;
  zmq::context_t context_;
  Resolver resolver_;
  Listener listener_;
  Relay relay_;
  std::map<Line, std::shared_ptr<Route>> routes_;
  std::map<std::pair<NodeId, Channel>, Address> addresses_;  // Of the routes to agents.
  std::map<Address, TimePoint> upgrades_paused_until_;
  std::vector<ClosedLine> closed_lines_;  // Oldest first.
  Timer reporting_;
  std::set<Address> strange_boards_;
  bool has_met_a_board_ = false;  // Then our pool file is not what is wrong.
  Timer eviction_;
  bool has_gone_routes_ = false;  // So the next eviction is soon.
  RareWarning warn_;
};

}  // namespace artel
