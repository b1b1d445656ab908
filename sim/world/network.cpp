#include "sim/world/network.hpp"

#include <algorithm>

#include "sim/soak/violation.hpp"
#include "sim/world/world.hpp"

namespace artel::sim {
namespace {

/// A board knows its callers by their connection, and a restarted one has a new connection.
Address connection_of(const Machine& machine) { return "#" + machine.name + "/" + std::to_string(machine.life()); }

}  // namespace

void Network::attach(Machine& machine) {
  machines_[machine.name] = listeners_[machine.address] = listeners_[connection_of(machine)] = &machine;
}

void Network::detach(Machine& machine, bool connections_close) {
  world_.bulk.detach(machine, connections_close);
  world_.links.sever(machine);
  listeners_.erase(machine.address);
  listeners_.erase(connection_of(machine));
  for (auto& [ends, open] : dialled_) {
    const bool ours = ends.first == machine.name;
    if (!connections_close || !open || (!ours && ends.second != machine.address)) continue;
    open = false;
    Machine* peer = ours ? find(ends.second) : machines_.at(ends.first);
    if (peer == nullptr || !is_open(machine, *peer)) continue;
    peer->after(travel_time(machine, *peer),
                [peer, closed = ours ? connection_of(machine) : machine.address] { peer->on_closed(closed); });
  }
  std::erase_if(dialled_, [&machine](const auto& connection) { return connection.first.first == machine.name; });
}

void Network::send(Machine& from, const Address& to, Message message) {
  world_.checker.on_send(from, message);
  Machine* const receiver = find(to);
  if (!to.starts_with('#')) {
    const auto [connection, is_new] = dialled_.try_emplace({from.name, to}, false);
    if (receiver != nullptr) connection->second = true;
    if (receiver == nullptr && is_new) from.after(2 * faults.latency, [&from, to] { from.on_closed(to); });
  }
  if (receiver == nullptr || !is_open(from, *receiver) || (filter && !filter(from, *receiver, message))) return;
  Random& random = world_.random;
  if (random.chance(faults.loss)) return;
  if (encode_messages) {
    const std::string bytes = encode(message);
    require(bytes.size() <= message_limit, 1, "a message of kind {} takes {} bytes, and can never arrive",
            message.index(), bytes.size());
    message = decode_message(bytes);
  }

  const auto deliver = [&](Message copy) {
    Duration delay = travel_time(from, *receiver);
    if (random.chance(faults.delay))
      delay += Duration(random.below(static_cast<std::uint64_t>(faults.longest_delay.count())));
    const bool calls_a_board = receiver->role == Role::board && !to.starts_with('#');
    Received received{calls_a_board ? connection_of(from) : from.address, from.role, std::move(copy), from.credential};
    receiver->after(delay, [this, receiver, &from, life = from.life(), resets = resets_between(from, *receiver),
                            received = std::move(received)]() mutable {
      if (resets != resets_between(from, *receiver)) return;
      if (from.life() != life && world_.random.chance(0.5)) return;  // It died with the message still in its queue.
      world_.trace.message(world_.events.now(), from.name, receiver->name, received.message);
      receiver->on_received(std::move(received));
    });
  };
  if (random.chance(faults.duplication)) deliver(message);
  deliver(std::move(message));
}

void Network::reset(Machine& one, Machine& other) {
  ++resets_[{&one, &other}];
  ++resets_[{&other, &one}];
  world_.bulk.reset(one, other);
  // An agent's host reports another agent only once it cannot reach it again, but a board's connection at once.
  if (other.role != Role::board || !dialled_.contains({one.name, other.address})) return;
  if (one.is_up()) one.after(0s, [&one, closed = other.address] { one.on_closed(closed); });
  if (other.is_up()) other.after(0s, [&other, closed = connection_of(one)] { other.on_closed(closed); });
}

std::uint64_t Network::resets_between(const Machine& one, const Machine& other) const {
  const auto found = resets_.find({&one, &other});
  return found == resets_.end() ? 0 : found->second;
}

Machine* Network::find(const Address& address) const {
  const auto found = listeners_.find(address);
  return found == listeners_.end() ? nullptr : found->second;
}

bool Network::are_in_touch(const Machine& one, const Machine& other) const {
  return is_open(one, other) && is_open(other, one) && one.is_responsive() && other.is_responsive();
}

/// Keeps each link in order, as TCP does.
Duration Network::travel_time(const Machine& from, const Machine& to) {
  const Duration now = world_.events.now();
  const Duration jitter(world_.random.below(static_cast<std::uint64_t>(faults.jitter.count()) + 1));
  Duration& arrival = last_arrival_[{&from, &to}];
  arrival = std::max(arrival, now + faults.latency + jitter);
  return arrival - now;
}

}  // namespace artel::sim
