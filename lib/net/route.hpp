#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/net/dialler.hpp"
#include "lib/net/resolver.hpp"

namespace artel {

/// Gets frames to one Address on one channel. Best is a connection of ours, to whichever of its places answers first.
/// For an agent there are detours too: a connection that it opened to us, or else a board that has it.
/// A handshake costs as much as many messages, so messages take a connection that the agent has already opened to us.
/// A way that closes may only have been reset, so an agent is reported closed once no other can be opened.
/// A handler may close it, but not destroy it.
class Route {
 public:
  struct Plan {
    Endpoints endpoints;
    Channel channel = Channel::control;
    bool is_board = false;
    Duration head_start{};   // How long dialling may take before a detour is sought.
    TimePoint upgrade_from;  // Until then, files stay on CURVE.
  };

  /// The messenger's other connections.
  struct Detours {
    std::function<std::optional<Address>()> line_from_peer;
    std::function<bool()> awaits_line_from_peer;
    /// Those that are not known to be down.
    std::function<std::vector<Address>()> boards;
    /// To the furthest of them.
    std::function<Duration()> round_trip;
    std::function<void(const Address& via, std::string frame)> send;
  };

  Route(Loop& loop, zmq::context_t& context, const Identity& identity, Resolver& resolver, Plan plan, Detours detours,
        Dialler::Handlers handlers);

  /// It waits, within the bounds of a queue, while there is no way.
  void send(std::string frame);
  /// For good. No handler is called afterwards.
  void close(Duration linger = {});
  void drop_if_revoked();

  void on_resolved(const std::string& name);

  // What becomes of detours. None of these calls a handler.
  void on_found(const Address& via);
  /// The board does not have the node. `for_good` is false while the node may be opening a new connection to it.
  void on_missing(const Address& board, bool for_good);
  /// The node has not opened a new connection to us.
  void on_line_gone() { judge(); }
  void on_detour_closed(const Address& via);

  NodeId node() const { return plan_.endpoints.node; }
  /// The connection of ours, if one is established.
  const Dialler* direct() const { return direct_; }
  const std::optional<Address>& detour() const { return detour_; }
  /// It has closed, and dialling afresh has failed.
  bool is_down() const { return down_ && is_undiallable(); }
  /// Since then, no way has opened.
  bool is_reported_closed() const { return down_; }
  TimePoint last_used() const { return last_used_; }
  void touch() { last_used_ = Loop::now(); }

 private:
  enum class Way : std::uint8_t { none, direct, line, board };

  void dial();
  void look_up_names();
  void match_diallers(const HostPort& place);
  void on_established(const Dialler::Target& target, const Greeting& callee);
  void on_dialler_closed(const Dialler::Target& target);
  void on_denied(Dialler::Denial denial, const std::string& reason);
  void on_dial_failed();
  Dialler* find_dialler(const HostPort& place, const std::string& literal) const;
  bool has_way() const { return direct_ != nullptr || detour_; }
  bool is_undiallable() const;
  bool is_shaking_hands() const;
  void on_way_opened();
  void on_way_closed();
  void seek();
  void judge();
  void go_down();

  Loop& loop_;
  zmq::context_t& context_;
  const Identity& identity_;
  Resolver& resolver_;
  Plan plan_;
  Detours detours_;
  Dialler::Handlers handlers_;
  std::vector<std::unique_ptr<Dialler>> diallers_;
  Dialler* direct_ = nullptr;
  const Dialler* proven_ = nullptr;  // The last that was established.
  std::optional<Address> detour_;
  std::map<Address, bool> missing_from_;  // The boards that do not have the node, and whether that is for good.
  std::optional<std::pair<Dialler::Denial, std::string>> denial_;  // Held back while another address may answer.
  std::deque<std::string> queue_;
  std::size_t queue_bytes_ = 0;
  Timer seeking_;
  Timer reporting_;
  Timer resolving_;
  TimePoint begun_ = Loop::now();
  TimePoint last_used_ = begun_;
  Way last_way_ = Way::none;
  bool is_dialling_ = false;
  bool sought_ = false;   // The boards have been asked since there was last a way...
  bool overdue_ = false;  // ...and have had their time to answer, as has a dial.
  bool down_ = false;     // From the report that it is closed until there is a way again.
};

}  // namespace artel
