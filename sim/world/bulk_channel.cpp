#include "sim/world/bulk_channel.hpp"

#include <fmt/core.h>

#include "lib/wire/inbound.hpp"
#include "sim/world/world.hpp"

namespace artel::sim {
namespace {

constexpr Duration retransmission_timeout = 200ms;

std::uint64_t size_of(const bulk::Message& message) {
  const auto* chunk = std::get_if<bulk::Chunk>(&message);
  return chunk == nullptr ? 0 : chunk->size;
}

}  // namespace

void BulkChannel::send(Machine& from, const Address& to, bulk::Envelope envelope) {
  EndPointer end = find(from, to);
  if (!end && is_inbound(to)) return;
  if (!end) end = dial(from, to);
  if (end->peer_machine == nullptr) return;
  if (std::holds_alternative<bulk::Verdict>(envelope.message)) drop_queue(*end, envelope.transfer);
  QueuePointer& queue = end->queues[envelope.transfer];
  if (!queue) queue = std::make_shared<Queue>(Queue{envelope.transfer});
  queue->messages.push_back(std::move(envelope.message));
  if (queue->messages.size() == 1) send_next(end, QueuePointer(queue));
}

void BulkChannel::hang_up(const Machine& machine, const Address& address) {
  if (const EndPointer end = find(machine, address)) close(end, true);
}

std::uint64_t BulkChannel::traffic(const Machine& machine, const Address& address) const {
  const EndPointer own = find(machine, address);
  std::uint64_t bytes = 0;
  for (const EndPointer& end : {own, own ? own->peer.lock() : nullptr}) {
    if (!end) continue;
    bytes += end->bytes_sent;
    for (const auto& [transfer, queue] : end->queues) bytes += world_.links.bytes_moved(queue->flow).value_or(0);
  }
  return bytes;
}

void BulkChannel::detach(const Machine& machine, bool connections_close) {
  for (const auto& [address, end] : std::map(ends_[machine.name])) close(end, connections_close);
}

void BulkChannel::reset(const Machine& one, const Machine& other) {
  for (const auto& [address, end] : ends_[one.name]) {
    const EndPointer peer = end->peer.lock();
    if (!peer || &peer->machine != &other) continue;
    report_closed(end, 0s);
    report_closed(peer, 0s);
  }
}

BulkChannel::EndPointer BulkChannel::find(const Machine& machine, const Address& address) const {
  const auto ends = ends_.find(machine.name);
  if (ends == ends_.end()) return nullptr;
  const auto end = ends->second.find(address);
  return end == ends->second.end() ? nullptr : end->second;
}

BulkChannel::EndPointer BulkChannel::dial(Machine& from, const Address& to) {
  Machine* const listener = world_.network.find(to);
  EndPointer end = ends_[from.name][to] = std::make_shared<End>(End{from, to, listener});
  if (listener == nullptr) {
    report_closed(end, 2 * world_.network.faults.latency);
  } else {
    const Address name = fmt::format("{}{}", inbound_mark, ++dialled_);
    end->peer = ends_[listener->name][name] = std::make_shared<End>(End{*listener, name, &from, end});
  }
  return end;
}

void BulkChannel::send_next(const EndPointer& end, const QueuePointer& queue) {
  if (queue->messages.empty()) return;
  const Network& network = world_.network;
  if (!network.are_in_touch(end->machine, *end->peer_machine) || world_.random.chance(network.faults.loss))
    return world_.events.after(retransmission_timeout, [this, end, queue] { send_next(end, queue); });
  if (const EndPointer peer = end->peer.lock(); !peer || !peer->is_open)
    return report_closed(end, 2 * travel_time(*end));
  const std::uint64_t size = size_of(queue->messages.front());
  if (size == 0) return on_sent(end, queue);
  queue->flow = world_.links.open(end->machine, *end->peer_machine, size, [this, end, queue] { on_sent(end, queue); });
}

void BulkChannel::on_sent(const EndPointer& end, const QueuePointer& queue) {
  if (queue->messages.empty()) return;
  bulk::Envelope envelope{queue->transfer, std::move(queue->messages.front())};
  queue->messages.pop_front();
  end->bytes_sent += size_of(envelope.message);
  if (const EndPointer peer = end->peer.lock()) {
    peer->machine.after(travel_time(*end), [this, peer, envelope = std::move(envelope)]() mutable {
      if (!peer->is_open) return;
      if (std::holds_alternative<bulk::Verdict>(envelope.message)) drop_queue(*peer, envelope.transfer);
      const Exchange::Caller caller{peer->peer_machine->role, peer->peer_machine->credential};
      const std::uint64_t size = size_of(envelope.message);
      peer->machine.transfers().on_received(peer->peer_address, caller, std::move(envelope), size);
    });
  }
  queue->messages.empty() ? void(end->queues.erase(queue->transfer)) : send_next(end, queue);
}

Duration BulkChannel::travel_time(End& from) const {
  from.last_arrival = std::max(from.last_arrival, world_.events.now() + world_.network.faults.latency);
  return from.last_arrival - world_.events.now();
}

void BulkChannel::drop_queue(End& end, std::uint64_t transfer) {
  const auto dropped = end.queues.extract(transfer);
  if (!dropped) return;
  dropped.mapped()->messages.clear();
  world_.links.close(dropped.mapped()->flow);
}

void BulkChannel::close(const EndPointer& end, bool is_peer_told) {
  end->is_open = false;
  ends_[end->machine.name].erase(end->peer_address);
  while (!end->queues.empty()) drop_queue(*end, end->queues.begin()->first);
  const EndPointer peer = end->peer.lock();
  if (is_peer_told && peer && world_.network.is_open(end->machine, peer->machine))
    report_closed(peer, travel_time(*end));
}

void BulkChannel::report_closed(const EndPointer& end, Duration delay) {
  end->machine.after(delay, [this, end] {
    if (!end->is_open) return;
    close(end, false);
    end->machine.transfers().on_closed(end->peer_address);
  });
}

}  // namespace artel::sim
