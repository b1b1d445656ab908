#pragma once

#include <functional>
#include <map>
#include <set>

#include "lib/wire/codec.hpp"
#include "sim/world/links.hpp"

namespace artel::sim {

struct NetworkFaults {
  Duration latency = 200us;
  Duration jitter = 100us;
  double loss = 0;
  double duplication = 0;
  double delay = 0;  // The share of messages that are held up, and so overtaken.
  Duration longest_delay = 2s;
};

/// Carries messages between machines, as badly as it is told to.
class Network {
 public:
  explicit Network(World& world) : world_(world) {}

  void attach(Machine& machine);
  void detach(Machine& machine, bool connections_close);
  void send(Machine& from, const Address& to, Message message);
  void hang_up(const Machine& from, const Address& to) { dialled_.erase({from.name, to}); }

  Machine* find(const Address& address) const;
  bool is_open(const Machine& from, const Machine& to) const { return !cuts_.contains({from.name, to.name}); }
  /// Whether bytes can move between them now.
  bool are_in_touch(const Machine& one, const Machine& other) const;

  /// One way only.
  void cut(const Machine& from, const Machine& to) { cuts_.emplace(from.name, to.name); }
  void mend(const Machine& from, const Machine& to) { cuts_.erase({from.name, to.name}); }
  /// Loses all that is under way between two machines, which then dial each other again.
  void reset(Machine& one, Machine& other);
  void mend_all() { cuts_.clear(); }

  NetworkFaults faults;
  bool encode_messages = false;                   // Slow, but it shows that nothing is left out of the wire format.
  std::size_t message_limit = message_bytes_max;  // In bytes, for the messages that are encoded.
  /// Sees each message as it is sent, and drops it by returning false.
  std::function<bool(const Machine& from, const Machine& to, const Message& message)> filter;

 private:
  std::uint64_t resets_between(const Machine& one, const Machine& other) const;
  Duration travel_time(const Machine& from, const Machine& to);
  World& world_;
  std::map<std::string, Machine*> machines_;
  std::map<Address, Machine*> listeners_;
  /// By dialler and address; false once it has been told that the connection closed.
  std::map<std::pair<std::string, Address>, bool> dialled_;
  std::set<std::pair<std::string, std::string>> cuts_;
  std::map<std::pair<const Machine*, const Machine*>, std::uint64_t> resets_;
  std::map<std::pair<const Machine*, const Machine*>, Duration> last_arrival_;
};

}  // namespace artel::sim
