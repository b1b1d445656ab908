#include "lib/net/listener.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "lib/base/error.hpp"
#include "lib/net/address.hpp"
#include "lib/net/crypto.hpp"

namespace artel {
namespace {

/// Room for a whole pool to dial at once, as it does when its board comes back.
constexpr int pending_connections_max = 1024;
/// ZMQ_ZAP_ENFORCE_DOMAIN, which every build of the library obeys but only a draft build's header names.
constexpr int zap_enforce_domain = 93;

/// The frames of a request to authenticate, as ZeroMQ's RFC 27 orders them.
enum ZapFrame : std::uint8_t { zap_request_id = 1, zap_address = 3, zap_key = 6, zap_frame_count = 7 };

const Credential* holder_of(const Pool& pool, const zmq::message_t& key) {
  const auto holds = [&key](const Credential& credential) {
    return key.size() == sizeof(Key) && std::memcmp(key.data(), credential.public_key.data(), sizeof(Key)) == 0;
  };
  if (holds(pool.own)) return &pool.own;
  const auto found = std::ranges::find_if(pool.others, holds);
  return found == pool.others.end() ? nullptr : &*found;
}

// A connection carries its role as ZeroMQ's user id.
std::string to_user_id(Role role) { return std::to_string(static_cast<int>(role)); }
Role role_of(zmq::message_t& payload) { return static_cast<Role>(std::stoi(payload.gets("User-Id"))); }

std::string_view advice_for(int error) {
  if (error == EADDRINUSE) return "the port is in use; stop what holds it, or choose another with --listen";
  if (error == EACCES) return "the port is reserved for root; choose one above 1023";
  if (error == EADDRNOTAVAIL || error == ENODEV) {
    return "that is not an address of this machine; name one that is with --listen, or 0.0.0.0 for all";
  }
  return zmq_strerror(error);
}

}  // namespace

Listener::Listener(Loop& loop, const Pool& pool, Handlers handlers)
    : pool_(pool),
      handlers_(std::move(handlers)),
      gate_(loop, [this](Socket::Frames request) { authenticate(request); }),
      router_(
          loop, [this](Socket::Frames frames) { on_message(frames); },
          [this](int /*disconnected*/, int descriptor) {
            router_->drain();  // Last words come before the news of the end.
            forget(descriptor);
          }) {}

Address Listener::listen(zmq::context_t& context, const Address& address) {
  ARTEL_ASSERT(!gate_.is_open());
  HostPort place = parse_address(address);
  const std::string literal = resolve(place);
  try {
    gate_.open(context, zmq::socket_type::rep);
    gate_.raw().bind("inproc://zeromq.zap.01");

    router_.open(context, zmq::socket_type::router, IoThread::control, ZMQ_EVENT_DISCONNECTED);
    zmq::socket_t& router = router_->raw();
    router.set(zmq::sockopt::curve_server, true);
    router.set(zmq::sockopt::curve_secretkey, zmq::buffer(pool_.secret_key));
    // With these two, a missing gate admits nobody instead of everybody.
    router.set(zmq::sockopt::zap_domain, "artel");
    const int enforce = 1;
    if (zmq_setsockopt(router.handle(), zap_enforce_domain, &enforce, sizeof enforce) < 0) throw zmq::error_t();
    router.set(zmq::sockopt::ipv6, place.is_ipv6());
    router.set(zmq::sockopt::backlog, pending_connections_max);
    router.bind("tcp://" + to_address({literal, place.port}));

    const std::string bound = router.get(zmq::sockopt::last_endpoint);
    place.port = static_cast<std::uint16_t>(std::stoi(bound.substr(bound.rfind(':') + 1)));
  } catch (const zmq::error_t& error) {
    throw InputError(fmt::format("cannot listen on {}: {}", address, advice_for(error.num())));
  }

  // Debian maps a machine's own name to 127.0.1.1.
  if (place.is_name() && place.host != "localhost" && literal.starts_with("127.")) {
    log(LogLevel::warning, fmt::format("'{}' is {} here, which no other machine can reach; try --listen 0.0.0.0:{}",
                                       place.host, literal, place.port));
  }
  return to_address(place);
}

void Listener::send(const Address& to, Channel channel, std::string_view body) {
  const auto found = connections_.find(to);
  if (found == connections_.end() || found->second.backlog.is_full()) return;
  std::array frames{zmq::message_t(found->second.routing_id), found->second.backlog.frame(channel, body)};
  router_->send(frames);
}

void Listener::close(Duration linger) {
  router_.close(linger);
  gate_.close();
  connections_.clear();
  names_.clear();
}

std::uint64_t Listener::traffic(const Address& name) const {
  const auto found = connections_.find(name);
  return found == connections_.end() ? 0 : traffic_on(found->second.descriptor);
}

void Listener::authenticate(Socket::Frames request) {
  const Credential* holder = request.size() == zap_frame_count ? holder_of(pool_, request[zap_key]) : nullptr;
  if (holder == nullptr) {
    warn_(fmt::format("refused a connection from {}: its key is not of this pool", request[zap_address].to_string()));
  }
  const auto text = [](std::string_view content) { return zmq::message_t(content); };
  std::array reply{text("1.0"),
                   std::move(request[zap_request_id]),
                   text(holder != nullptr ? "200" : "400"),
                   text(""),
                   text(holder != nullptr ? to_user_id(holder->role) : ""),
                   text("")};
  gate_.send(reply);
}

void Listener::on_message(Socket::Frames frames) {
  const zmq::message_t& routing_id = frames[0];
  zmq::message_t& payload = frames[1];
  const Address name = inbound_mark + to_hex({routing_id.data<std::uint8_t>(), routing_id.size()});
  auto found = connections_.find(name);
  if (found == connections_.end()) {
    // Only a payload frame is sure to know its connection's properties.
    const int descriptor = zmq_msg_get(payload.handle(), ZMQ_SRCFD);
    forget(descriptor);  // Under a flood, a connection's last messages can come after we heard that it closed.
    const bool is_bulk = payload.to_string_view().starts_with(static_cast<char>(Channel::bulk));
    names_[descriptor] = name;
    found = connections_
                .emplace(name, Connection{routing_id.to_string(), descriptor, role_of(payload),
                                          is_bulk ? Channel::bulk : Channel::control})
                .first;
  }
  handlers_.on_frame(name, found->second.role, payload.to_string_view());
}

void Listener::forget(int descriptor) {
  const auto name = names_.extract(descriptor);
  if (!name) return;
  const Channel channel = connections_.extract(name.mapped()).mapped().channel;
  handlers_.on_closed(name.mapped(), channel);
}

}  // namespace artel
