#include "lib/net/listener.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "lib/base/error.hpp"
#include "lib/net/address.hpp"
#include "lib/net/crypto.hpp"
#include "lib/net/socket_address.hpp"
#include "lib/net/start_up.hpp"

namespace artel {
namespace {

/// Room for a whole pool to dial at once, as it does when its board comes back.
constexpr int pending_connections_max = 1024;
/// ZMQ_ZAP_ENFORCE_DOMAIN, which every build of the library obeys but only a draft build's header names.
constexpr int zap_enforce_domain = 93;

/// The frames of a request to authenticate, as ZeroMQ's RFC 27 orders them.
enum ZapFrame : std::uint8_t { zap_request_id = 1, zap_address = 3, zap_key = 6, zap_frame_count = 7 };

/// With two round trips, what an agent whose connection was reset gets to open another. A kill is known no sooner.
constexpr Duration redial_time = 120ms;
/// What it then gets for the handshake, which is slow when a whole pool dials at once.
constexpr Duration handshake_time_max = 2s;
constexpr Duration redial_look_interval = 10ms;

/// No greeting is longer.
constexpr std::size_t knock_bytes_max = 4096;

Address name_of(std::string_view routing_id) {
  return inbound_mark + to_hex({reinterpret_cast<const std::uint8_t*>(routing_id.data()), routing_id.size()});
}

/// A function of its own, so that tsan.supp can name it.
std::string user_id_of(zmq::message_t& payload) { return payload.gets("User-Id"); }

bool is_agents_line(const Greeting& caller) {
  return caller.channel == Channel::control && caller.credential.role == Role::agent;
}

bool may_come_up(int error) { return error == EADDRNOTAVAIL || error == ENODEV; }

std::string_view advice_for(int error) {
  if (error == EADDRINUSE) return "the port is in use; stop what holds it, or choose another with --listen";
  if (error == EACCES) return "the port is reserved for root; choose one above 1023";
  if (may_come_up(error)) {
    return "that is not an address of this machine; name one that is with --listen, or 0.0.0.0 for all";
  }
  return zmq_strerror(error);
}

}  // namespace

Listener::Listener(Loop& loop, const Identity& identity, Handlers handlers)
    : loop_(loop),
      identity_(identity),
      handlers_(std::move(handlers)),
      gate_(loop, std::bind_front(&Listener::authenticate, this)),
      router_(loop, std::bind_front(&Listener::on_message, this), std::bind_front(&Listener::on_event, this)),
      handshake_guard_(loop),
      answering_(loop, [this] { answer_knocks(); }),
      awaiting_(loop, [this] { give_up_on_overdue(); }) {}

void Listener::open(zmq::context_t& context) {
  gate_.open(context, zmq::socket_type::rep);
  gate_.raw().bind("inproc://zeromq.zap.01");

  router_.open(context, zmq::socket_type::router, IoThread::control, ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED);
  zmq::socket_t& router = router_->raw();
  router.set(zmq::sockopt::curve_server, true);
  router.set(zmq::sockopt::curve_secretkey, zmq::buffer(identity_.pool.door_secret));
  // With these two, a missing gate admits nobody instead of everybody.
  router.set(zmq::sockopt::zap_domain, "artel");
  const int enforce = 1;
  if (zmq_setsockopt(router.handle(), zap_enforce_domain, &enforce, sizeof enforce) < 0) throw zmq::error_t();
  router.set(zmq::sockopt::backlog, pending_connections_max);
}

Address Listener::listen(zmq::context_t& context, HostPort place, const std::string& literal) {
  try {
    if (!gate_.is_open()) open(context);
    zmq::socket_t& router = router_->raw();
    router.set(zmq::sockopt::ipv6, HostPort{literal}.is_ipv6());
    router.bind("tcp://" + to_address({literal, place.port}));

    const std::string bound = router.get(zmq::sockopt::last_endpoint);
    place.port = static_cast<std::uint16_t>(std::stoi(bound.substr(bound.rfind(':') + 1)));
  } catch (const zmq::error_t& error) {
    const std::string text = fmt::format("{} {}: {}", cannot_listen_remark, to_address(place), advice_for(error.num()));
    if (may_come_up(error.num())) throw ConnectionError(text);
    throw InputError(text);
  }

  // Debian maps a machine's own name to 127.0.1.1.
  if (place.is_name() && place.host != "localhost" && is_loopback(literal)) {
    log(LogLevel::warning, fmt::format("'{}' is {} here, which no other machine can reach; try --listen 0.0.0.0:{}",
                                       place.host, literal, place.port));
  }
  return to_address(place);
}

void Listener::send(const Address& to, std::string frame) {
  const auto found = connections_.find(to);
  if (found == connections_.end()) return;
  const Connection& connection = found->second;
  connection.bulk ? connection.bulk->send(std::move(frame)) : send_over_curve(connection, std::move(frame));
}

void Listener::send_over_curve(const Connection& connection, std::string frame) {
  if (connection.backlog.is_full()) return;
  std::array frames{zmq::message_t(connection.routing_id), connection.backlog.frame(std::move(frame))};
  router_->send(frames);
}

void Listener::broadcast(const std::string& frame) {
  for (const auto& [name, connection] : connections_) {
    if (connection.caller.channel == Channel::control) send(name, frame);
  }
}

void Listener::expel_revoked() {
  std::vector<int> expelled;
  for (auto& [name, connection] : connections_) {
    if (!identity_.revocations.contains(connection.caller.credential.public_key)) continue;
    deny(connection.routing_id, revoked_text(connection.caller.credential));
    connection.is_last = true;
    expelled.push_back(connection.descriptor);
  }
  for (const int descriptor : expelled) {
    handshake_guard_.begin(descriptor);
    forget(descriptor);
  }
}

void Listener::close(Duration linger) {
  router_.close(linger);
  gate_.close();
  answering_.cancel();
  awaiting_.cancel();
  awaited_.clear();
  for (auto& [name, connection] : connections_) BulkConnection::retire(connection.bulk);
  connections_.clear();
  names_.clear();
  lines_.clear();
}

std::uint64_t Listener::traffic(const Address& name) const {
  const auto found = connections_.find(name);
  if (found == connections_.end()) return 0;
  return found->second.bulk ? found->second.bulk->traffic() : traffic_on(found->second.descriptor);
}

std::string Listener::origin_of(const Address& name) const {
  const auto found = connections_.find(name);
  return found == connections_.end() ? "" : SocketAddress::peer_of(found->second.descriptor).literal();
}

std::optional<Address> Listener::line_from(NodeId node) const {
  const auto found = lines_.find(node);
  if (found == lines_.end() || connections_.at(found->second.back()).doubted) return std::nullopt;
  return found->second.back();
}

void Listener::doubt(NodeId node) {
  if (const std::optional<Address> line = line_from(node)) connections_.at(*line).doubted = true;
}

/// An unknown key may have been invited a moment ago, so it gets as far as showing its credential.
void Listener::authenticate(Socket::Frames request) {
  Key key{};
  const bool has_key = request.size() == zap_frame_count && request[zap_key].size() == key.size();
  if (has_key) std::memcpy(key.data(), request[zap_key].data(), key.size());
  const bool passes = has_key && !identity_.revocations.contains(key);
  if (!passes) warn_(fmt::format("refused {}: its credential has been revoked", request[zap_address].to_string()));
  const auto text = [](std::string_view content) { return zmq::message_t(content); };
  std::array reply{
      text("1.0"), std::move(request[zap_request_id]), text(passes ? "200" : "400"), text(""), text(to_hex(key)),
      text("")};
  gate_.send(reply);
}

void Listener::on_event(int event, int descriptor) {
  if (event == ZMQ_EVENT_ACCEPTED) return handshake_guard_.begin(descriptor);
  router_->drain();  // Last words come before the news of the end.
  handshake_guard_.end(descriptor);
  forget(descriptor);
}

void Listener::on_message(Socket::Frames frames) {
  const std::string_view routing_id = frames[0].to_string_view();
  zmq::message_t& payload = frames[1];
  const Address name = name_of(routing_id);
  if (const auto found = connections_.find(name); found != connections_.end()) {
    found->second.doubted = false;
    if (frame_tag_of(payload.to_string_view()) == Tag::goodbye) {
      found->second.is_last = true;
      return;
    }
    if (found->second.bulk) return found->second.bulk->on_curve_frame(payload.to_string_view());
    // A copy, since the handler may expel this very connection.
    return handlers_.on_frame(name, Greeting(found->second.caller), payload.to_string_view());
  }
  if (frame_tag_of(payload.to_string_view()) != Tag::greeting) return;
  // Only a payload frame is sure to know its connection's properties.
  const int descriptor = zmq_msg_get(payload.handle(), ZMQ_SRCFD);
  knocks_[descriptor] = {std::string(routing_id), user_id_of(payload),
                         std::string(payload.to_string_view().substr(0, knock_bytes_max))};
  if (!answering_.is_set()) answering_.set_after({});
}

void Listener::answer_knocks() {
  const std::unordered_map<int, Knock> knocks = std::exchange(knocks_, {});
  router_.catch_up();  // Or the end of a descriptor's last connection could be taken for the end of its new one.
  for (const auto& [descriptor, knock] : knocks) {
    try {
      admit(descriptor, knock);
    } catch (const InputError& error) {
      warn_(fmt::format("refused a connection: {}", error.what()));
      deny(knock.routing_id, error.what());
    }
  }
}

void Listener::admit(int descriptor, const Knock& knock) {
  const Greeting caller = identity_.check_caller(knock.frame, knock.key);
  std::string greeting = identity_.greet_back(caller);
  // If it is not on probation, it has closed or been cut; or its descriptor has gone to a newer connection.
  if (!handshake_guard_.end(descriptor) && !names_.contains(descriptor)) return;
  forget(descriptor);
  const Address name = name_of(knock.routing_id);
  names_[descriptor] = name;
  connections_.emplace(name, Connection{knock.routing_id, descriptor, caller, round_trip_on(descriptor)});
  if (is_agents_line(caller)) {
    lines_[caller.node].push_back(name);
    awaited_.erase(caller.node);
  }
  send(name, std::move(greeting));
  if (caller.channel == Channel::bulk) open_bulk(name, connections_.at(name));
  handlers_.on_opened(name, caller);
}

void Listener::open_bulk(const Address& name, Connection& connection) {
  BulkConnection::Curve curve{.descriptor = connection.descriptor,
                              .send = std::bind_front(&Listener::send_over_curve, this, std::cref(connection)),
                              .backlog = [&connection] { return connection.backlog.bytes(); }};
  BulkConnection::Handlers handlers{.on_frame = std::bind_front(handlers_.on_frame, name, connection.caller)};
  connection.bulk = std::make_shared<BulkConnection>(loop_, std::move(curve), std::nullopt, std::move(handlers));
}

void Listener::deny(const std::string& routing_id, std::string_view reason) {
  std::array frames{zmq::message_t(routing_id), zmq::message_t(make_frame(Tag::denial, reason))};
  router_->send(frames);
}

void Listener::forget(int descriptor) {
  const auto name = names_.extract(descriptor);
  if (!name) return;
  Connection connection = std::move(connections_.extract(name.mapped()).mapped());
  BulkConnection::retire(connection.bulk);
  const Greeting& caller = connection.caller;
  if (is_agents_line(caller)) {
    std::erase(lines_[caller.node], name.mapped());
    if (lines_[caller.node].empty()) {
      lines_.erase(caller.node);
      // We may have accepted the new connection before we learned of the old one's end.
      const Duration margin = redial_time + (2 * connection.round_trip);
      awaited_[caller.node] = {Loop::now() - redial_time, Loop::now() + margin};
      if (!awaiting_.is_set()) look_again();
    }
  }
  handlers_.on_closed(name.mapped(), caller);
  if (connection.is_last && awaited_.erase(caller.node) > 0) handlers_.on_gone(caller.node);
}

void Listener::give_up_on_overdue() {
  const TimePoint now = Loop::now();
  std::vector<NodeId> gone;
  for (auto& [node, redial] : awaited_) {
    // For as long as we were not scheduled, we could accept nobody.
    if (look_due_ < redial.last) redial.last += now - look_due_;
    if (now < redial.last) continue;
    if (now >= redial.last + handshake_time_max || !handshake_guard_.has_any_from(redial.first, redial.last))
      gone.push_back(node);
  }
  for (const NodeId node : gone) {
    awaited_.erase(node);
    handlers_.on_gone(node);
  }
  if (!awaited_.empty()) look_again();
}

void Listener::look_again() {
  look_due_ = Loop::now() + redial_look_interval;
  awaiting_.set(look_due_);
}

}  // namespace artel
