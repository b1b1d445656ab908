#include "lib/net/data_connection.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "lib/net/bytes.hpp"
#include "lib/net/frames.hpp"
#include "lib/net/socket.hpp"

namespace artel {
namespace {

/// More would keep heartbeats waiting behind the cipher.
constexpr int data_frames_per_turn_max = 4;

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

DataConnection::DataConnection(Loop& loop, Descriptor socket, const Keys& keys, Handlers handlers)
    : loop_(loop),
      socket_(std::move(socket)),
      writing_socket_(checked(::fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0), "copy a descriptor")),
      encryption_(keys.cipher, keys.sending),
      decryption_(keys.cipher, keys.receiving),
      handlers_(std::move(handlers)),
      failing_(loop, [this] { fail(); }) {}

void DataConnection::start_reading() {
  if (socket_) loop_.watch(socket_.get(), [this] { read(); });
}

void DataConnection::send(std::string frame) {
  const bool is_full = queue_.size() >= queue_messages_max || queue_bytes_ >= queue_bytes_max;
  if (!socket_ || is_full || frame.size() > bulk_frame_bytes_max) return;
  const FrameCipher::Mac mac = encryption_.encrypt(frame);
  queue_.push_back({ByteWriter().number(static_cast<std::uint32_t>(frame.size())).take(), std::move(frame), mac});
  queue_bytes_ += queue_.back().size();
  if (!awaits_room_) write();
}

void DataConnection::close() {
  if (!socket_) return;
  loop_.unwatch(socket_.get());
  loop_.unwatch(writing_socket_.get());
  failing_.cancel();
  socket_.close();
  writing_socket_.close();
  queue_.clear();
  queue_bytes_ = written_ = 0;
}

std::uint64_t DataConnection::traffic() const {
  // On a slow link, TCP takes many seconds' worth of bytes at once, so only the kernel knows what has crossed.
  const std::uint64_t over_tcp = traffic_on(socket_.get());
  return over_tcp > 0 ? over_tcp : bytes_moved_;
}

std::size_t DataConnection::unsent() const { return queue_bytes_ - written_ + unsent_on(socket_.get()); }

void DataConnection::write() {
  while (!queue_.empty() && write_first()) {
    queue_bytes_ -= std::exchange(written_, 0);
    queue_.pop_front();
  }
  const bool awaits_room = !queue_.empty();
  if (std::exchange(awaits_room_, awaits_room) == awaits_room) return;
  awaits_room ? loop_.watch_writable(writing_socket_.get(), [this] { write(); }) : loop_.unwatch(writing_socket_.get());
}

/// Returns whether all of it is written.
bool DataConnection::write_first() {
  Outgoing& first = queue_.front();
  std::array parts{iovec{first.length.data(), first.length.size()}, iovec{first.frame.data(), first.frame.size()},
                   iovec{first.mac.data(), first.mac.size()}};
  std::size_t to_skip = written_;
  for (iovec& part : parts) {
    const std::size_t skipped = std::min(to_skip, part.iov_len);
    part = {static_cast<char*>(part.iov_base) + skipped, part.iov_len - skipped};
    to_skip -= skipped;
  }
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  const ssize_t count = ::sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
  if (count < 0) {
    if (!would_block() && !failing_.is_set()) failing_.set_after({});
    return false;
  }
  written_ += static_cast<std::size_t>(count);
  bytes_moved_ += static_cast<std::size_t>(count);
  return written_ == first.size();
}

void DataConnection::read() {
  for (int count = 0; count < data_frames_per_turn_max && socket_; ++count) {
    if (!read_frame()) return;
  }
}

bool DataConnection::read_frame() {
  FrameCipher::Mac mac{};
  if (!incoming_) {
    if (!fill(length_)) return false;
    incoming_size_ = ByteReader({length_.data(), length_.size()}).number<std::uint32_t>();
    if (incoming_size_ > bulk_frame_bytes_max) {
      fail("a frame is too large");
      return false;
    }
    incoming_ = std::make_unique_for_overwrite<char[]>(incoming_size_ + mac.size());  // NOLINT(*-avoid-c-arrays)
  }
  if (!fill({incoming_.get(), incoming_size_ + mac.size()})) return false;

  const auto bytes = std::move(incoming_);
  std::memcpy(mac.data(), bytes.get() + incoming_size_, mac.size());
  if (!decryption_.decrypt({bytes.get(), incoming_size_}, mac)) {
    fail("a frame was altered or replayed");
    return false;
  }
  handlers_.on_frame({bytes.get(), incoming_size_});
  return true;
}

/// Goes on where the last call stopped, and returns whether the buffer is full.
bool DataConnection::fill(std::span<char> buffer) {
  const ssize_t count = ::recv(socket_.get(), buffer.data() + filled_, buffer.size() - filled_, 0);
  if (count <= 0) {
    if (count == 0 || !would_block()) fail();
    return false;
  }
  bytes_moved_ += static_cast<std::size_t>(count);
  filled_ = (filled_ + static_cast<std::size_t>(count)) % buffer.size();
  return filled_ == 0;
}

void DataConnection::fail(std::string_view damage) {
  close();
  handlers_.on_closed(damage);
}

}  // namespace artel
