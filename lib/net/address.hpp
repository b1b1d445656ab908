#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/ids.hpp"

namespace artel {

/// Starts the name of each connection that somebody opened to us, and no host's.
inline constexpr char inbound_mark = '#';
inline bool is_inbound(const Address& address) { return address.starts_with(inbound_mark); }

struct HostPort {
  std::string host;  // An IPv4 or IPv6 literal with no brackets, or a name, which stands for its IPv4 address.
  std::uint16_t port = 0;

  bool is_ipv6() const { return host.find(':') != std::string::npos; }
  bool is_name() const;
  /// `0.0.0.0` or `::`: good to listen on, and no use to dial.
  bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }
};

/// Reads `host:port` or `[::1]:port`; with a default, the port may be left out. `*` is `0.0.0.0`. Throws InputError.
HostPort parse_address(std::string_view text, std::optional<std::uint16_t> default_port = std::nullopt);

Address to_address(const HostPort& place);

/// The host as a literal. Blocks while a name is looked up. Throws ConnectionError.
std::string resolve(const HostPort& place);

/// This machine's own address on the route to `peer`, as a literal. Sends that peer nothing. Throws ConnectionError.
std::string host_toward(const Address& peer);

}  // namespace artel
