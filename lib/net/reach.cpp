#include "lib/net/reach.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr std::uint16_t any_port = 0;

/// Our addresses on the routes to the boards. Those are the likeliest to serve other agents too.
std::vector<std::string> hosts_toward(const std::vector<Address>& boards) {
  std::vector<std::string> hosts;
  for (const Address& board : boards) {
    try {
      hosts.push_back(host_toward(board));
    } catch (const ConnectionError&) {
      if (hosts.empty() && &board == &boards.back()) throw;
    }
  }
  return hosts;
}

bool is_ipv6(const std::string& host) { return HostPort{host}.is_ipv6(); }

HostPort default_place(const std::vector<Address>& boards) {
  const std::vector<std::string> hosts = hosts_toward(boards);
  if (std::ranges::all_of(hosts, is_loopback)) return {hosts.front(), any_port};
  const bool has_ipv6 = std::ranges::any_of(hosts, is_ipv6) || std::ranges::any_of(interface_hosts(), is_ipv6);
  return {has_ipv6 ? "::" : "0.0.0.0", any_port};
}

/// Appends what a wildcard stands for. `::` takes IPv4 as well.
void expand(const HostPort& wildcard, const std::vector<Address>& boards, std::vector<HostPort>& places) {
  std::vector<std::string> hosts = hosts_toward(boards);
  std::ranges::move(interface_hosts(), std::back_inserter(hosts));
  for (const std::string& host : hosts) {
    const bool is_served = wildcard.is_ipv6() || !is_ipv6(host);
    if (is_served && std::ranges::count(places, host, &HostPort::host) == 0) places.push_back({host, wildcard.port});
  }
}

}  // namespace

Address open_for_peers(Messenger& messenger, const Reach& reach) {
  if (reach.no_listen) {
    if (reach.listen.empty() && reach.advertise.empty()) return to_address(Whereabouts{.node = messenger.node()});
    throw InputError("--no-listen cannot go with --listen or --advertise; leave one out");
  }
  const std::vector<Address>& boards = messenger.pool().boards;
  const HostPort local = reach.listen.empty() ? default_place(boards) : parse_address(reach.listen, any_port);
  const std::vector<HostPort> asked =
      reach.advertise.empty() ? std::vector{local} : parse_places(reach.advertise, any_port);

  std::vector<HostPort> places;
  for (const HostPort& place : asked) place.is_wildcard() ? expand(place, boards, places) : places.push_back(place);
  places.resize(std::min(places.size(), places_max));

  const std::uint16_t port = parse_address(messenger.listen(to_address(local))).port;
  for (HostPort& place : places) {
    if (place.port == any_port) place.port = port;
  }
  return to_address(Whereabouts{places, messenger.node()});
}

}  // namespace artel
