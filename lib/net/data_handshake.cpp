#include "lib/net/data_handshake.hpp"

#include <linux/tcp.h>
#include <netinet/in.h>

#include <cerrno>

namespace artel {
namespace {

constexpr Duration data_handshake_time_max = 10s;
// Only one caller is due, so all others are strangers. Past the first limit the oldest is cut, and past the second the
// port closes.
constexpr int data_callers_pending_max = 4;
constexpr int data_callers_max = 64;
/// A Unix socket's buffer does not grow by itself, and holds less than a chunk at first. The kernel may grant less.
constexpr int unix_buffer_bytes = 1 << 20;

template <class Value>
void set_option(const Descriptor& socket, int level, int name, const Value& value) {
  ::setsockopt(socket.get(), level, name, &value, sizeof value);
}

Descriptor new_socket(const SocketAddress& address) {
  Descriptor socket(
      checked(::socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "open a socket"));
  if (address.family() == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);  // It may be a mapped one.
  return socket;
}

void tune(const Descriptor& socket) {
  if (SocketAddress::own_of(socket.get()).family() == AF_UNIX)
    return set_option(socket, SOL_SOCKET, SO_SNDBUF, unix_buffer_bytes);
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  // Once it is closed, what the kernel still holds must neither fill a slow link nor reach a revoked peer.
  set_option(socket, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
}

Key diallers_token(const Key& secret) { return derive_key(secret, "dialler's token"); }
Key listeners_token(const Key& secret) { return derive_key(secret, "listener's token"); }

}  // namespace

DataHandshake::DataHandshake(Loop& loop, Handler on_end)
    : loop_(loop), on_end_(std::move(on_end)), deadline_(loop, [this] { end({}); }) {}

std::uint16_t DataHandshake::listen(const SocketAddress& address, const SocketAddress& caller, const Key& secret) {
  own_token_ = listeners_token(secret);
  peers_token_ = diallers_token(secret);
  caller_ = caller;
  listener_ = new_socket(address);
  checked(::bind(listener_.get(), address.raw(), address.size), "bind a socket");
  checked(::listen(listener_.get(), data_callers_pending_max), "listen");
  loop_.watch(listener_.get(), [this] { accept(); });
  deadline_.set_after(data_handshake_time_max);
  return SocketAddress::own_of(listener_.get()).port();
}

void DataHandshake::dial(const SocketAddress& address, const Key& secret) {
  own_token_ = diallers_token(secret);
  peers_token_ = listeners_token(secret);
  const auto pending = pending_.insert(pending_.end(), {new_socket(address)});
  const int result = ::connect(pending->socket.get(), address.raw(), address.size);
  if (result < 0 && errno != EINPROGRESS) checked(result, "connect");
  loop_.watch_writable(pending->socket.get(), [this, pending] { on_connected(pending); });
  deadline_.set_after(data_handshake_time_max);
}

void DataHandshake::close() {
  deadline_.cancel();
  if (listener_) loop_.unwatch(listener_.get());
  listener_.close();
  for (const Pending& pending : pending_) loop_.unwatch(pending.socket.get());
  pending_.clear();
}

void DataHandshake::accept() {
  Descriptor socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (++callers_ > data_callers_max) return end({});  // Failures count too, or a lack of descriptors would spin.
  const SocketAddress peer = SocketAddress::peer_of(socket.get());
  if (!socket || (peer.family() != AF_UNIX && peer.host() != caller_.host())) return;
  if (pending_.size() >= data_callers_pending_max) drop(pending_.begin());
  await_token(pending_.insert(pending_.end(), {std::move(socket)}));
}

void DataHandshake::on_connected(Place pending) { send_token(pending) ? await_token(pending) : drop(pending); }

void DataHandshake::await_token(Place pending) {
  loop_.watch(pending->socket.get(), [this, pending] { read_token(pending); });
}

void DataHandshake::read_token(Place pending) {
  Key& token = pending->token;
  const ssize_t count = ::recv(pending->socket.get(), &token[pending->filled], token.size() - pending->filled, 0);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (count <= 0) return drop(pending);
  pending->filled += static_cast<std::size_t>(count);
  if (pending->filled < token.size()) return;
  if (!is_same_secret(token, peers_token_) || (listener_ && !send_token(pending))) return drop(pending);

  loop_.unwatch(pending->socket.get());
  Descriptor socket = std::move(pending->socket);
  pending_.erase(pending);
  tune(socket);
  end(std::move(socket));
}

bool DataHandshake::send_token(Place pending) const {
  return ::send(pending->socket.get(), own_token_.data(), own_token_.size(), MSG_NOSIGNAL) == std::ssize(own_token_);
}

void DataHandshake::drop(Place pending) {
  loop_.unwatch(pending->socket.get());
  pending_.erase(pending);
  if (!listener_) end({});
}

void DataHandshake::end(Descriptor socket) {
  close();
  on_end_(std::move(socket));
}

}  // namespace artel
