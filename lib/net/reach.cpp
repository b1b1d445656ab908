#include "lib/net/reach.hpp"

#include <algorithm>

#include "lib/net/resolver.hpp"

namespace artel {
namespace {

constexpr std::uint16_t any_port = 0;

/// Our addresses on the routes to the boards. Those are the likeliest to serve other agents too.
struct Uplinks {
  std::vector<std::string> hosts;
  bool is_complete = true;  // Every board has one.
};

/// By the first of the board's addresses that has a route.
std::string host_toward_any(const std::vector<std::string>& literals, std::uint16_t port) {
  for (const std::string& literal : std::span(literals).first(literals.size() - 1)) {
    try {
      return host_toward({literal, port});
    } catch (const ConnectionError&) {
      continue;
    }
  }
  return host_toward({literals.back(), port});
}

Uplinks find_uplinks(Messenger& messenger) {
  std::vector<HostPort> boards;
  for (const Address& board : messenger.pool().boards) boards.push_back(parse_address(board));
  messenger.resolver().await(boards);
  Uplinks uplinks;
  for (const HostPort& board : boards) {
    try {
      uplinks.hosts.push_back(host_toward_any(messenger.resolver().require_literals_of(board), board.port));
    } catch (const ConnectionError&) {
      if (uplinks.hosts.empty() && &board == &boards.back()) throw;
      uplinks.is_complete = false;
    }
  }
  return uplinks;
}

bool is_ipv6(const std::string& host) { return HostPort{host}.is_ipv6(); }

HostPort default_place(const Uplinks& uplinks) {
  const std::vector<std::string>& hosts = uplinks.hosts;
  if (uplinks.is_complete && std::ranges::all_of(hosts, is_loopback)) return {hosts.front(), any_port};
  const bool has_ipv6 = std::ranges::any_of(hosts, is_ipv6) || std::ranges::any_of(interface_hosts(), is_ipv6);
  return {has_ipv6 ? "::" : "0.0.0.0", any_port};
}

/// Appends what a wildcard stands for. `::` takes IPv4 as well.
void expand(const HostPort& wildcard, const Uplinks& uplinks, std::vector<HostPort>& places) {
  std::vector<std::string> hosts = uplinks.hosts;
  std::ranges::move(interface_hosts(), std::back_inserter(hosts));
  for (const std::string& host : hosts) {
    const bool is_served = wildcard.is_ipv6() || !is_ipv6(host);
    if (is_served && std::ranges::count(places, host, &HostPort::host) == 0) places.push_back({host, wildcard.port});
  }
}

}  // namespace

Address open_for_peers(Messenger& messenger, const Reach& reach) {
  if (reach.no_listen) {
    if (reach.listen.empty() && reach.advertise.empty()) return to_address(Endpoints{.node = messenger.node()});
    throw InputError("--no-listen cannot go with --listen or --advertise; leave one out");
  }
  auto uplinks = [&messenger, found = std::optional<Uplinks>()]() mutable -> const Uplinks& {
    return found ? *found : found.emplace(find_uplinks(messenger));
  };
  const HostPort local = reach.listen.empty() ? default_place(uplinks()) : parse_address(reach.listen, any_port);
  const std::vector<HostPort> asked =
      reach.advertise.empty() ? std::vector{local} : parse_places(reach.advertise, any_port);

  std::vector<HostPort> places;
  for (const HostPort& place : asked) place.is_wildcard() ? expand(place, uplinks(), places) : places.push_back(place);
  places.resize(std::min(places.size(), places_max));

  const std::uint16_t port = parse_address(messenger.listen(to_address(local))).port;
  for (HostPort& place : places) {
    if (place.port == any_port) place.port = port;
  }
  return to_address(Endpoints{places, messenger.node()});
}

}  // namespace artel
