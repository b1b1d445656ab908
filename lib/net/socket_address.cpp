#include "lib/net/socket_address.hpp"

#include <netinet/in.h>
#include <sys/un.h>

#include <arpa/inet.h>
#include <array>
#include <cstddef>
#include <cstring>

namespace artel {
namespace {

constexpr std::size_t port_offset = offsetof(sockaddr_in, sin_port);
static_assert(port_offset == offsetof(sockaddr_in6, sin6_port));

char* bytes_in(SocketAddress& address) { return reinterpret_cast<char*>(&address.storage); }
const char* bytes_in(const SocketAddress& address) { return reinterpret_cast<const char*>(&address.storage); }

}  // namespace

SocketAddress SocketAddress::own_of(int socket) {
  SocketAddress address;
  ::getsockname(socket, reinterpret_cast<sockaddr*>(&address.storage), &address.size);
  return address;
}

SocketAddress SocketAddress::peer_of(int socket) {
  SocketAddress address;
  ::getpeername(socket, reinterpret_cast<sockaddr*>(&address.storage), &address.size);
  return address;
}

SocketAddress SocketAddress::abstract(std::string_view name) {
  constexpr std::size_t start = offsetof(sockaddr_un, sun_path) + 1;
  SocketAddress address;
  address.storage.ss_family = AF_UNIX;
  address.size = static_cast<socklen_t>(start + name.copy(bytes_in(address) + start, sizeof(sockaddr_un) - start));
  return address;
}

std::string_view SocketAddress::host() const {
  if (family() == AF_INET) return {bytes_in(*this) + offsetof(sockaddr_in, sin_addr), sizeof(in_addr)};
  if (family() == AF_INET6) return {bytes_in(*this) + offsetof(sockaddr_in6, sin6_addr), sizeof(in6_addr)};
  return {};
}

std::string SocketAddress::literal() const {
  constexpr std::string_view mapped = "::ffff:";
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (host().empty() || ::inet_ntop(family(), host().data(), text.data(), text.size()) == nullptr) return {};
  const std::string_view whole = text.data();
  return std::string(whole.starts_with(mapped) ? whole.substr(mapped.size()) : whole);
}

std::uint16_t SocketAddress::port() const {
  std::uint16_t port = 0;
  if (!host().empty()) std::memcpy(&port, bytes_in(*this) + port_offset, sizeof port);
  return ntohs(port);
}

SocketAddress SocketAddress::with_port(std::uint16_t port) const {
  SocketAddress address = *this;
  port = htons(port);
  std::memcpy(bytes_in(address) + port_offset, &port, sizeof port);
  return address;
}

}  // namespace artel
