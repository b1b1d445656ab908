#include "lib/net/router.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/io/process_limits.hpp"

namespace artel {
namespace {

/// Each dialled connection takes three.
constexpr int sockets_max = 32768;
/// A route that nobody has used for this long is dropped, within as long again.
constexpr Duration idle_max = 60s;
/// The same for an agent that has ended. Otherwise each would keep its sockets, and be dialled, for minutes.
constexpr Duration down_idle_max = 500ms;
/// Well within a heartbeat, so that a firewall that drops packets loses no member.
constexpr Duration head_start = 200ms;
/// For files, when messages already go direct: then a slow dial is only slow.
constexpr Duration proven_head_start = 700ms;
/// By then an agent that has redialled has spoken on its new connection, so that a board never misses it.
constexpr Duration closed_line_delay = 3s;
/// After a bulk connection fails, files stay on CURVE for this long, in case only data connections are being harmed.
constexpr Duration upgrade_pause = 60s;

/// Somebody who called us through another node: `#CALLER>VIA`.
struct RelayedCaller {
  std::string caller;
  Address via;

  static std::optional<RelayedCaller> parse(const Address& name) {
    const std::size_t mark = name.rfind('>');
    if (!is_inbound(name) || mark == std::string::npos) return std::nullopt;
    return RelayedCaller{name.substr(1, mark - 1), name.substr(mark + 1)};
  }
  Address name() const { return fmt::format("{}{}>{}", inbound_mark, caller, via); }
};

bool is_payload(std::string_view frame) {
  return frame_tag_of(frame) == Tag::control || frame_tag_of(frame) == Tag::bulk;
}

}  // namespace

Router::Router(Loop& loop, const Identity& identity, Handlers handlers)
    : loop_(loop),
      identity_(identity),
      handlers_(std::move(handlers)),
      context_(io_thread_count, sockets_max),
      resolver_(loop, std::bind_front(&Router::on_resolved, this)),
      listener_(loop, identity,
                {.on_opened = std::bind_front(&Router::on_inbound_opened, this),
                 .on_frame = std::bind_front(&Router::on_frame, this),
                 .on_closed = std::bind_front(&Router::on_inbound_closed, this),
                 .on_gone = std::bind_front(&Router::on_line_gone, this)}),
      relay_(listener_),
      reporting_(loop, [this] { report_closed_lines(); }),
      eviction_(loop, [this] { evict_idle(); }) {
  require_threads(io_thread_count + 1);                         // With its reaper.
  const zmq::socket_t first(context_, zmq::socket_type::pair);  // ZeroMQ starts them now, while there is room.
}

Address Router::listen(const Address& address) {
  const HostPort place = parse_address(address);
  resolver_.await({&place, 1});
  return listener_.listen(context_, place, resolver_.require_literals_of(place).front());
}

void Router::send(const Address& to, Channel channel, std::string frame) {
  if (const std::optional<RelayedCaller> far = RelayedCaller::parse(to)) {
    send(far->via, channel, encode(Relayed{.kind = Relayed::Kind::answer, .caller = far->caller, .frame = frame}));
  } else if (is_inbound(to)) {
    listener_.send(to, std::move(frame));
  } else if (Route* route = route_for({to, channel})) {
    route->send(std::move(frame));
  }
}

void Router::broadcast(const std::string& frame) {
  listener_.broadcast(frame);
  for (const auto& [line, route] : routes_) {
    if (line.second == Channel::control && route->direct() != nullptr) route->send(frame);
  }
}

void Router::hang_up(const Address& address, Channel channel) {
  if (const Route* route = find({address, channel})) listener_.doubt(route->node());
  if (channel == Channel::bulk) pause_upgrades(address);
  drop({address, channel});
}

void Router::hang_up_on_agents() {
  drop_if([](const Route& route) { return route.node() != NodeId{}; });
}

void Router::drop_revoked() {
  listener_.expel_revoked();
  for (const auto& [line, route] : routes_) route->drop_if_revoked();
}

void Router::flush(Duration patience) {
  for (const auto& [line, route] : routes_) {
    const bool is_control = line.second == Channel::control;
    // So that nobody waits for this agent to dial again.
    if (is_control && route->direct() != nullptr && identity_.pool.own.role == Role::agent)
      route->send(make_frame(Tag::goodbye, {}));
    route->close(is_control ? patience : 0s);
  }
  loop_.defer([routes = std::exchange(routes_, {})] {});
  listener_.close(patience);
  reporting_.cancel();
  eviction_.cancel();
  context_.close();
}

std::uint64_t Router::bulk_traffic(const Address& address) const {
  if (const std::optional<RelayedCaller> far = RelayedCaller::parse(address)) return bulk_traffic(far->via);
  const Route* route = find({address, Channel::bulk});
  if (route == nullptr) return listener_.traffic(address);
  if (route->detour() && !is_inbound(*route->detour())) return bulk_traffic(*route->detour());
  return route->direct() == nullptr ? 0 : route->direct()->traffic();
}

Route* Router::find(const Line& line) const {
  const auto found = routes_.find(line);
  return found == routes_.end() ? nullptr : found->second.get();
}

Route* Router::find(NodeId node, Channel channel) const {
  const auto found = addresses_.find({node, channel});
  return found == addresses_.end() ? nullptr : find({found->second, channel});
}

const Dialler* Router::find_direct(const Line& line) const {
  const Route* route = find(line);
  return route == nullptr ? nullptr : route->direct();
}

Route* Router::route_for(const Line& line) {
  if (Route* route = find(line)) return route;
  if (context_.handle() == nullptr) return nullptr;

  const auto& [address, channel] = line;
  Route::Plan plan{.channel = channel, .is_board = std::ranges::count(identity_.pool.boards, address) > 0};
  try {
    plan.endpoints = parse_endpoints(address);
  } catch (const InputError& error) {
    warn_(fmt::format("dropped a message: {}", error.what()));
    return nullptr;
  }
  const NodeId node = plan.endpoints.node;
  plan.head_start = find_direct(address) != nullptr ? proven_head_start : head_start;
  if (const auto paused = upgrades_paused_until_.find(address); paused != upgrades_paused_until_.end())
    plan.upgrade_from = paused->second;
  if (node != NodeId{}) addresses_[{node, channel}] = address;

  Dialler::Handlers handlers{.on_established =
                                 [this, line](const Greeting& callee) {
                                   if (callee.credential.role == Role::board) has_met_a_board_ = true;
                                   handlers_.on_opened(line.first, callee);
                                 },
                             .on_frame = std::bind_front(&Router::on_frame, this, address),
                             .on_closed = std::bind_front(&Router::on_route_closed, this, line),
                             .on_denied = std::bind_front(&Router::on_denied, this, line)};
  if (!eviction_.is_set()) eviction_.set_after(idle_max);
  auto route = std::make_shared<Route>(loop_, context_, identity_, resolver_, plan, detours_for(node, channel),
                                       std::move(handlers));
  return (routes_[line] = std::move(route)).get();
}

Route::Detours Router::detours_for(NodeId node, Channel channel) {
  return {.line_from_peer = [this, node] { return listener_.line_from(node); },
          .awaits_line_from_peer = [this, node] { return listener_.awaits(node); },
          .boards =
              [this] {
                std::vector<Address> boards = identity_.pool.boards;
                std::erase_if(boards, [this](const Address& board) {
                  const Route* route = find({board, Channel::control});
                  return route != nullptr && route->is_down();
                });
                return boards;
              },
          .round_trip =
              [this] {
                Duration longest{};
                for (const Address& board : identity_.pool.boards) {
                  const Dialler* direct = find_direct(board);
                  if (direct != nullptr) longest = std::max(longest, direct->round_trip());
                }
                return longest;
              },
          .send = [this, channel](const Address& via, std::string frame) { send(via, channel, std::move(frame)); }};
}

void Router::pause_upgrades(const Address& address) {
  std::erase_if(upgrades_paused_until_, [](const auto& paused) { return paused.second <= Loop::now(); });
  upgrades_paused_until_[address] = Loop::now() + upgrade_pause;
}

void Router::drop(const Line& line) {
  const auto entry = routes_.extract(line);
  if (!entry) return;
  entry.mapped()->close();
  addresses_.erase({entry.mapped()->node(), line.second});
  for (const auto& [other, route] : routes_) {
    if (other.second == line.second) route->on_detour_closed(line.first);
  }
  loop_.defer([route = entry.mapped()] {});  // We may be inside one of its handlers.
}

void Router::drop_if(const std::function<bool(const Route&)>& is_needless) {
  std::vector<Line> needless;
  for (const auto& [line, route] : routes_) {
    if (is_needless(*route)) needless.push_back(line);
  }
  for (const Line& line : needless) drop(line);
}

void Router::evict_idle() {
  const auto is_gone = [](const Route& route) { return route.node() != NodeId{} && route.is_reported_closed(); };
  drop_if([&](const Route& route) {
    return route.last_used() <= Loop::now() - (is_gone(route) ? down_idle_max : idle_max);
  });
  has_gone_routes_ = std::ranges::any_of(routes_, [&](const auto& route) { return is_gone(*route.second); });
  if (!routes_.empty()) eviction_.set_after(has_gone_routes_ ? down_idle_max : idle_max);
}

void Router::on_inbound_opened(const Address& name, const Greeting& caller) {
  Route* route = find(caller.node, Channel::control);
  if (route != nullptr && listener_.line_from(caller.node) == name) route->on_found(name);
  relay_.on_opened(caller);
  handlers_.on_opened(name, caller);
}

void Router::on_inbound_closed(const Address& name, const Greeting& caller) {
  relay_.on_closed(name, caller);
  for (const Channel channel : {Channel::control, Channel::bulk}) {
    if (Route* route = find(caller.node, channel)) route->on_detour_closed(name);
  }
  // Its new connection may have been admitted before the old one's end was seen, and not have spoken yet.
  if (caller.channel == Channel::control && (listener_.awaits(caller.node) || listener_.line_from(caller.node))) {
    closed_lines_.push_back({name, caller.node, Loop::now() + closed_line_delay});
    reporting_.set(closed_lines_.front().due);
  } else {
    handlers_.on_closed(name, caller.channel);
  }
}

void Router::on_line_gone(NodeId node) {
  relay_.on_gone(node);
  if (Route* route = find(node, Channel::control)) route->on_line_gone();
  report_closed_lines(node);
}

void Router::report_closed_lines(NodeId gone) {
  std::vector<Address> names;
  std::erase_if(closed_lines_, [&](const ClosedLine& line) {
    const bool is_due = line.node == gone || line.due <= Loop::now();
    if (is_due) names.push_back(line.name);
    return is_due;
  });
  if (!closed_lines_.empty()) reporting_.set(closed_lines_.front().due);
  for (const Address& name : names) handlers_.on_closed(name, Channel::control);
}

void Router::on_resolved(const std::string& name) {
  const std::string problem = resolver_.problem_of({name});
  if (!problem.empty() && !routes_.empty() && identity_.pool.own.role != Role::user) warn_(problem + "; still trying");
  for (const auto& [line, route] : std::map(routes_)) route->on_resolved(name);  // A copy, since a handler may hang up.
}

void Router::on_route_closed(const Line& line) {
  if (line.second == Channel::bulk) {
    pause_upgrades(line.first);
    drop(line);
  }
  if (!std::exchange(has_gone_routes_, true)) eviction_.set_after(down_idle_max);
  for (const auto& [other, route] : routes_) {
    if (other.second == line.second) route->on_detour_closed(line.first);
  }
  handlers_.on_closed(line.first, line.second);
}

void Router::on_denied(const Line& line, Dialler::Denial denial, const std::string& reason) {
  const Route* route = find(line);
  if (route != nullptr && route->node() != NodeId{}) {
    log(LogLevel::debug, reason);  // On our side of a NAT, an agent's address may well be somebody else's.
    return;
  }
  if (denial != Dialler::Denial::stated && std::ranges::count(identity_.pool.boards, line.first) > 0) {
    // A user's command cannot wait to see whether a fault passes.
    if (denial == Dialler::Denial::foreign || identity_.pool.own.role == Role::user) strange_boards_.insert(line.first);
    if (has_met_a_board_ || strange_boards_.size() < identity_.pool.boards.size()) {
      return warn_(fmt::format("taking the board to be down: {}", reason));
    }
  }
  handlers_.on_denied(line.first, reason);
}

void Router::on_frame(const Address& from, const Greeting& peer, std::string_view frame) {
  if (Route* route = find({from, peer.channel})) route->touch();
  if (frame_tag_of(frame) != Tag::relay)
    return handlers_.on_frame({from, peer.credential.role, peer.credential.name}, frame);
  if (!may_listen(peer.credential.role)) return;
  Relayed relayed;
  try {
    relayed = decode_relayed(frame);
  } catch (const InputError& error) {
    return warn_(fmt::format("dropped a frame from {}: {}", from, error.what()));
  }
  if (identity_.pool.own.role == Role::agent) return on_relayed(from, peer, relayed);
  if (is_inbound(from) && peer.credential.role == Role::agent) relay_.on_frame(from, peer, relayed);
}

/// Only a board speaks for others. An agent speaks so for itself, to fetch from one that it cannot dial.
void Router::on_relayed(const Address& from, const Greeting& peer, const Relayed& relayed) {
  using Kind = Relayed::Kind;
  const bool by_board = peer.credential.role == Role::board;
  const std::string_view name = by_board ? relayed.sender : peer.credential.name;
  if (relayed.kind == Kind::answer) return on_answer(by_board ? relayed.node : peer.node, name, relayed.frame);
  if (relayed.kind == Kind::call) {
    const Dialler* direct = find_direct(Line{from, peer.channel});
    if (direct == nullptr || !is_payload(relayed.frame)) return;
    const RelayedCaller far{std::string(relayed.caller), to_address(direct->target().place)};
    return handlers_.on_frame({far.name(), Role::agent, name}, relayed.frame);
  }
  Route* route = by_board ? find(relayed.node, peer.channel) : nullptr;
  if (route == nullptr) return;
  if (relayed.kind == Kind::found) route->on_found(from);
  if (relayed.kind == Kind::gone || relayed.kind == Kind::wait) route->on_missing(from, relayed.kind == Kind::gone);
}

void Router::on_answer(NodeId node, std::string_view name, std::string_view frame) {
  if (!is_payload(frame)) return;
  const auto channel = static_cast<Channel>(frame_tag_of(frame));
  if (Route* route = find(node, channel)) {
    route->touch();
    handlers_.on_frame({addresses_.at({node, channel}), Role::agent, name}, frame);
  }
}

}  // namespace artel
