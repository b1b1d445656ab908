#include "lib/net/handshake_guard.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>

#include "lib/net/socket.hpp"

namespace artel {
namespace {

/// A handshake and two greetings take under 2 KiB.
constexpr std::uint64_t traffic_bytes_max = 16384;
/// What ZeroMQ can read in this time is all that strangers can make us hold.
constexpr Duration look_interval = 10ms;
constexpr Duration handshake_guard_max = 10s;
/// Twice the port's backlog. Further connections are cut at once.
constexpr std::size_t suspects_max = 2048;

}  // namespace

HandshakeGuard::HandshakeGuard(Loop& loop) : next_look_(loop, [this] { look(); }) {}

void HandshakeGuard::begin(int descriptor) {
  Descriptor socket(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  suspects_[descriptor] = {.socket = std::move(socket), .accepted = Loop::now()};
  if (suspects_.size() > suspects_max) suspects_[descriptor].looks = handshake_guard_max / look_interval;
  if (!next_look_.is_set()) next_look_.set_after(look_interval);
}

bool HandshakeGuard::end(int descriptor) { return suspects_.erase(descriptor) > 0; }

bool HandshakeGuard::has_any_from(TimePoint first, TimePoint last) const {
  return std::ranges::any_of(
      suspects_, [&](const auto& entry) { return first <= entry.second.accepted && entry.second.accepted <= last; });
}

void HandshakeGuard::look() {
  for (auto entry = suspects_.begin(); entry != suspects_.end();) {
    Suspect& suspect = entry->second;
    const int socket = suspect.socket ? suspect.socket.get() : entry->first;
    if (++suspect.looks <= handshake_guard_max / look_interval && traffic_on(socket) <= traffic_bytes_max) {
      ++entry;
      continue;
    }
    // Shutting both ways makes the kernel reset the connection if more comes.
    ::shutdown(socket, SHUT_RDWR);
    entry = suspects_.erase(entry);
  }
  if (!suspects_.empty()) next_look_.set_after(look_interval);
}

}  // namespace artel
