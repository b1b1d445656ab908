#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/net/dialler.hpp"

namespace artel {

/// Gets frames to one Address on one channel. Best is a connection of ours, to whichever of its places answers first.
/// For an agent there are detours too: a connection that it opened to us, or else a board that has it.
/// A handshake costs as much as many messages, so messages take a connection that the agent has already opened to us.
/// A handler may close it, but not destroy it.
class Route {
 public:
  struct Plan {
    Whereabouts whereabouts;
    Channel channel = Channel::control;
    bool is_board = false;
    Duration head_start{};  // How long dialling may take before a detour is sought.
  };

  /// The messenger's other connections.
  struct Detours {
    std::function<std::optional<Address>()> line_from_peer;
    /// Those that are not known to be down.
    std::function<std::vector<Address>()> boards;
    std::function<void(const Address& via, std::string frame)> send;
  };

  Route(Loop& loop, zmq::context_t& context, const Identity& identity, Plan plan, Detours detours,
        Dialler::Handlers handlers);

  /// It waits, within the bounds of a queue, while there is no way.
  void send(std::string frame);
  /// For good. No handler is called afterwards.
  void close(Duration linger = {});
  void drop_if_revoked();

  // What becomes of detours. None of these calls a handler.
  void on_found(const Address& via);
  void on_gone(const Address& board);
  void on_detour_closed(const Address& via);

  NodeId node() const { return plan_.whereabouts.node; }
  /// The connection of ours, if one is established.
  const Dialler* direct() const { return direct_; }
  const std::optional<Address>& detour() const { return detour_; }
  bool is_down() const { return down_; }
  TimePoint last_used() const { return last_used_; }
  void touch() { last_used_ = Loop::now(); }

 private:
  void dial();
  void add_dialler(const HostPort& place, bool ipv6);
  void on_established(std::size_t index, const Greeting& callee);
  void on_dialler_closed(std::size_t index);
  bool has_way() const { return direct_ != nullptr || detour_; }
  bool is_undiallable() const;
  void on_way_opened();
  void seek();
  void judge(bool has_waited);
  void go_down();

  Loop& loop_;
  zmq::context_t& context_;
  const Identity& identity_;
  Plan plan_;
  Detours detours_;
  Dialler::Handlers handlers_;
  std::vector<std::unique_ptr<Dialler>> diallers_;
  Dialler* direct_ = nullptr;
  std::optional<Address> detour_;
  std::set<Address> boards_without_;  // They have said that they do not have the node.
  std::deque<std::string> queue_;
  std::size_t queue_bytes_ = 0;
  Timer seeking_;
  Timer reporting_;
  TimePoint last_used_ = Loop::now();
  bool had_its_line_ = false;  // The last way was a connection that the peer had opened.
  bool was_reached_ = false;
  bool sought_ = false;  // The boards have been asked since there was last a way.
  bool down_ = false;    // From the report that it is closed until there is a way again.
};

}  // namespace artel
