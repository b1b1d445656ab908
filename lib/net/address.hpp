#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/wire/inbound.hpp"

namespace artel {

struct HostPort {
  std::string host;  // An IPv4 or IPv6 literal with no brackets, or a name.
  std::uint16_t port = 0;

  bool operator==(const HostPort&) const = default;
  bool is_ipv6() const { return host.find(':') != std::string::npos; }
  bool is_name() const;
  /// `0.0.0.0` or `::`: good to listen on, and no use to dial.
  bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }
};

/// Reads `host:port` or `[::1]:port`; with a default, the port may be left out. `*` is `0.0.0.0`. Throws InputError.
HostPort parse_address(std::string_view text, std::optional<std::uint16_t> default_port = std::nullopt);

Address to_address(const HostPort& place);

/// Tells one running process from all others. Drawn at random; zero is nobody in particular.
enum class NodeId : std::uint64_t {};

inline constexpr std::size_t places_max = 8;

/// What an Address says: `10.0.0.5:4000,[fd00::5]:4000/3fa9c2d41b07e655`. A board's has no node, and that of an agent
/// that does not listen has no places.
struct Endpoints {
  std::vector<HostPort> places;
  NodeId node{};
};

/// Reads a list with commas between. Throws InputError.
std::vector<HostPort> parse_places(std::string_view text, std::optional<std::uint16_t> default_port = std::nullopt);
Endpoints parse_endpoints(std::string_view address);
Address to_address(const Endpoints& endpoints);

/// The addresses of this machine's interfaces that are up, IPv4 first, but for loopback and link-local ones.
std::vector<std::string> interface_hosts();
bool is_loopback(const std::string& literal);

inline constexpr std::size_t literals_per_name_max = 16;

/// The host's addresses as literals, IPv4 first. Blocks while a name is looked up, so a loop has a Resolver do it.
/// Throws ConnectionError.
std::vector<std::string> resolve_all(const std::string& host);
inline std::string resolve(const HostPort& place) { return resolve_all(place.host).front(); }

/// This machine's own address on the route to `peer`. Both are literals. Sends nothing. Throws ConnectionError.
std::string host_toward(const HostPort& peer);

}  // namespace artel
