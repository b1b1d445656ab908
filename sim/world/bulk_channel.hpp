#pragma once

#include <deque>
#include <map>
#include <memory>

#include "lib/transfer/messages.hpp"
#include "sim/world/links.hpp"

namespace artel::sim {

/// The connections on which files move. As with TCP, a message is late or its connection closes, but none is lost. The
/// transfers of one connection do not wait behind each other, since a simulated chunk may be far larger than a real
/// one.
class BulkChannel {
 public:
  explicit BulkChannel(World& world) : world_(world) {}

  void send(Machine& from, const Address& to, bulk::Envelope envelope);
  void hang_up(const Machine& machine, const Address& address);
  std::uint64_t traffic(const Machine& machine, const Address& address) const;

  void detach(const Machine& machine, bool connections_close);
  void reset(const Machine& one, const Machine& other);

 private:
  /// What one end has yet to send of one transfer.
  struct Queue {
    std::uint64_t transfer = 0;
    std::deque<bulk::Message> messages;  // Empty once it is done with.
    FlowId flow{};
  };
  using QueuePointer = std::shared_ptr<Queue>;

  /// Of a connection.
  struct End {
    Machine& machine;
    Address peer_address;  // As this machine knows it.
    Machine* peer_machine = nullptr;
    std::weak_ptr<End> peer;
    bool is_open = true;
    std::uint64_t bytes_sent = 0;
    Duration last_arrival{};
    std::map<std::uint64_t, QueuePointer> queues;
  };
  using EndPointer = std::shared_ptr<End>;

  EndPointer find(const Machine& machine, const Address& address) const;
  EndPointer dial(Machine& from, const Address& to);
  void send_next(const EndPointer& end, const QueuePointer& queue);
  void on_sent(const EndPointer& end, const QueuePointer& queue);
  Duration travel_time(End& from) const;
  void drop_queue(End& end, std::uint64_t transfer);
  void close(const EndPointer& end, bool is_peer_told);
  void report_closed(const EndPointer& end, Duration delay);

  World& world_;
  std::map<std::string, std::map<Address, EndPointer>> ends_;  // By machine.
  std::uint64_t dialled_ = 0;
};

}  // namespace artel::sim
