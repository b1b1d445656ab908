#include "lib/net/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <memory>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {
namespace {

constexpr std::size_t host_bytes_max = 253;

bool is_literal(int family, const std::string& host) {
  in6_addr ignored{};
  return ::inet_pton(family, host.c_str(), &ignored) == 1;
}

bool is_plain_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
  return !text.empty() && text.size() <= host_bytes_max && std::ranges::all_of(text, is_plain);
}

/// With or without a zone: `fe80::1%eth0`.
bool is_ipv6_literal(const std::string& host) {
  const std::size_t zone = host.find('%');
  return host.find('\0') == std::string::npos && is_literal(AF_INET6, host.substr(0, zone)) &&
         (zone == std::string::npos || is_plain_word(host.substr(zone + 1)));
}

std::optional<std::uint16_t> parse_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(port) : std::nullopt;
}

using Found = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Found look_up(const HostPort& place) {
  const addrinfo hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  const int error = ::getaddrinfo(place.host.c_str(), std::to_string(place.port).c_str(), &hints, &found);
  if (error == 0) return {found, &::freeaddrinfo};
  throw ConnectionError(fmt::format("cannot find the host '{}': {}", printable(place.host), ::gai_strerror(error)));
}

std::string literal_of(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  ARTEL_ASSERT(::getnameinfo(address, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) == 0);
  return host.data();
}

}  // namespace

bool HostPort::is_name() const { return !is_ipv6() && !is_literal(AF_INET, host); }

HostPort parse_address(std::string_view text, std::optional<std::uint16_t> default_port) {
  const auto bad = [text](std::string_view cause) {
    return InputError(fmt::format("'{}' is not an address: {}; write it as host:7000, 10.0.0.1:7000 or [fd00::1]:7000",
                                  printable(text), cause));
  };
  if (default_port && is_ipv6_literal(std::string(text))) return {std::string(text), *default_port};

  const bool bracketed = text.starts_with('[') && text.find(']') != std::string_view::npos;
  const std::size_t host_end = bracketed ? text.find(']') + 1 : std::min(text.rfind(':'), text.size());
  std::string host(bracketed ? text.substr(1, host_end - 2) : text.substr(0, host_end));
  if (host == "*") host = "0.0.0.0";
  if (!(bracketed ? is_ipv6_literal(host) : is_plain_word(host))) throw bad("the host is no name or IP address");

  const std::string_view rest = text.substr(host_end);
  if (rest.empty() && default_port) return {host, *default_port};
  if (!rest.starts_with(':')) throw bad("it has no port");
  const std::optional<std::uint16_t> port = parse_port(rest.substr(1));
  if (!port) throw bad("the port is no number up to 65535");
  return {host, *port};
}

Address to_address(const HostPort& place) {
  return place.is_ipv6() ? fmt::format("[{}]:{}", place.host, place.port)
                         : fmt::format("{}:{}", place.host, place.port);
}

std::vector<HostPort> parse_places(std::string_view text, std::optional<std::uint16_t> default_port) {
  std::vector<HostPort> places;
  for (std::size_t start = 0; start <= text.size();) {
    if (places.size() == places_max) throw InputError(fmt::format("a node can have at most {} addresses", places_max));
    const std::size_t end = std::min(text.find(',', start), text.size());
    places.push_back(parse_address(text.substr(start, end - start), default_port));
    start = end + 1;
  }
  return places;
}

Endpoints parse_endpoints(std::string_view address) {
  const std::size_t slash = address.find('/');
  if (slash == std::string_view::npos) return {parse_places(address)};
  std::uint64_t node = 0;
  const char* end = address.data() + address.size();
  if (std::from_chars(address.data() + slash + 1, end, node, 16).ptr != end || node == 0) {
    throw InputError(fmt::format("'{}' is not an address: no node's number follows the slash", printable(address)));
  }
  return {slash == 0 ? std::vector<HostPort>() : parse_places(address.substr(0, slash)), NodeId{node}};
}

Address to_address(const Endpoints& endpoints) {
  Address address;
  for (const HostPort& place : endpoints.places) address += (address.empty() ? "" : ",") + to_address(place);
  return fmt::format("{}/{:016x}", address, static_cast<std::uint64_t>(endpoints.node));
}

std::vector<std::string> interface_hosts() {
  ifaddrs* first = nullptr;
  checked(::getifaddrs(&first), "list this machine's addresses");
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner(first, &::freeifaddrs);
  std::vector<std::string> hosts;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
      if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != family) continue;
      std::string host = literal_of(entry->ifa_addr, family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
      const bool is_link_local = host.find('%') != std::string::npos;
      if ((entry->ifa_flags & IFF_UP) != 0 && !is_loopback(host) && !is_link_local) hosts.push_back(std::move(host));
    }
  }
  return hosts;
}

bool is_loopback(const std::string& literal) { return literal.starts_with("127.") || literal == "::1"; }

std::vector<std::string> resolve_all(const std::string& host) {
  const Found found = look_up({host});
  std::vector<std::string> literals;
  for (const addrinfo* entry = found.get(); entry != nullptr; entry = entry->ai_next) {
    std::string literal = literal_of(entry->ai_addr, entry->ai_addrlen);
    if (std::ranges::count(literals, literal) == 0) literals.push_back(std::move(literal));
  }
  std::ranges::stable_partition(literals, [](const std::string& literal) { return is_literal(AF_INET, literal); });
  literals.resize(std::min(literals.size(), literals_per_name_max));
  return literals;
}

std::string host_toward(const HostPort& peer) {
  const Found found = look_up(peer);
  // Connecting a datagram socket only picks a route.
  const Descriptor probe(::socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_storage storage{};
  auto* own = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  if (!probe || ::connect(probe.get(), found->ai_addr, found->ai_addrlen) < 0 ||
      ::getsockname(probe.get(), own, &size) < 0) {
    const std::string cause = describe_errno(errno);
    throw ConnectionError(fmt::format("no route to {}: {}", to_address(peer), cause));
  }
  return literal_of(own, size);
}

}  // namespace artel
