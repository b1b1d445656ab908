#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace artel {

/// An address as the kernel takes it. One that could not be read is of no family, and has no host and port 0.
struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  static SocketAddress own_of(int socket);
  static SocketAddress peer_of(int socket);
  /// A Unix socket's that is no file, and so is known only within one network namespace.
  static SocketAddress abstract(std::string_view name);

  const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&storage); }
  int family() const { return storage.ss_family; }
  /// The bytes of an IP address.
  std::string_view host() const;
  /// The same as text. An IPv4 address that came to an IPv6 socket is written as IPv4.
  std::string literal() const;
  std::uint16_t port() const;
  SocketAddress with_port(std::uint16_t port) const;
};

}  // namespace artel
