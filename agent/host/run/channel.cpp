#include "agent/host/run/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "lib/wire/packing.hpp"

namespace artel {
namespace {

/// Stands before each frame.
using Length = std::size_t;

}  // namespace

void KeeperChannel::send(const KeeperRequest& request) { send_frame(pack(request)); }
void KeeperChannel::send(const RunReport& report) { send_frame(pack(report)); }

bool KeeperChannel::can_send_at_once() const {
  pollfd room{socket_.get(), POLLOUT};  // A Unix socket reports it while three quarters of its buffer are free.
  return poll(&room, 1, 0) > 0;
}

void KeeperChannel::send_frame(std::string_view bytes) {
  const Length length = bytes.size();
  outbox_.append(reinterpret_cast<const char*>(&length), sizeof length).append(bytes);
  flush();
}

void KeeperChannel::flush() {
  while (written_ < outbox_.size()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::send(socket_.get(), &outbox_[written_], outbox_.size() - written_, MSG_NOSIGNAL));
    if (count < 0 && errno == EAGAIN) return;
    if (count < 0) break;
    written_ += count;
  }
  outbox_.clear();
  written_ = 0;
}

bool KeeperChannel::receive() {
  std::array<char, std::size_t{128} * 1024> buffer;
  const ssize_t count = TEMP_FAILURE_RETRY(read(socket_.get(), buffer.data(), buffer.size()));
  if (count <= 0) return count < 0 && errno == EAGAIN;
  inbox_.append(buffer.data(), count);
  return true;
}

template <class Frame>
std::optional<Frame> KeeperChannel::take() {
  Length length = 0;
  if (inbox_.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, inbox_.data(), sizeof length);
  if (inbox_.size() - sizeof length < length) return std::nullopt;
  const std::string frame = inbox_.substr(sizeof length, length);
  inbox_.erase(0, sizeof length + length);
  return unpack<Frame>(frame);
}

std::optional<KeeperRequest> KeeperChannel::take_request() { return take<KeeperRequest>(); }
std::optional<RunReport> KeeperChannel::take_report() { return take<RunReport>(); }

std::optional<KeeperRequest> KeeperChannel::await_request() {
  do {
    if (auto request = take_request()) return request;
  } while (receive());
  return std::nullopt;
}

}  // namespace artel
