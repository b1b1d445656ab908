#include "lib/net/socket.hpp"

#include <fmt/core.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "lib/wire/codec.hpp"

namespace artel {
namespace {

/// More would keep timers and other sockets waiting behind a flood.
constexpr int messages_per_turn_max = 1024;
/// Below this size, the bound on messages is the tighter one.
constexpr std::size_t counted_bytes_min = queue_bytes_max / queue_messages_max;
/// The tag, a relay's header and CURVE's envelope.
constexpr std::int64_t frame_overhead_bytes = 256;
/// Lets the kernel clear away connections to machines that vanished.
constexpr int keepalive_idle_seconds = 60;

/// A frame's bytes, which ZeroMQ's thread gives back.
struct Loan {
  std::string bytes;
  std::shared_ptr<std::atomic<std::size_t>> backlog;
  std::atomic<std::size_t> size;  // Stored last and loaded first, which orders the rest between the two threads.
};

void end_loan(void* /*bytes*/, void* hint) {
  const std::unique_ptr<Loan> loan(static_cast<Loan*>(hint));
  const std::size_t size = loan->size;
  *loan->backlog -= size;
}

template <class Number>
Number number_at(const zmq::message_t& frame, std::size_t offset) {
  Number number = 0;
  std::memcpy(&number, frame.data<char>() + offset, sizeof number);
  return number;
}

/// All zero if the descriptor is no connection.
tcp_info tcp_info_of(int descriptor) {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info;
}

}  // namespace

bool SendBudget::is_full() const { return *bytes_ >= queue_bytes_max; }

zmq::message_t SendBudget::frame(std::string bytes) const {
  const std::size_t size = bytes.size();
  if (size < counted_bytes_min) return {bytes.data(), size};

  *bytes_ += size;
  auto* loan = new Loan{.bytes = std::move(bytes), .backlog = bytes_};
  char* data = loan->bytes.data();
  loan->size = size;
  return {data, size, end_loan, loan};
}

void Socket::open(zmq::context_t& context, zmq::socket_type type) {
  close();
  socket_ = zmq::socket_t(context, type);
  socket_.set(zmq::sockopt::linger, 0);
  descriptor_ = socket_.get(zmq::sockopt::fd);
  loop_.watch(descriptor_, [this] { drain(); });
  open_ = std::make_shared<bool>();
  drain_soon();
}

void Socket::close(Duration linger) {
  if (!is_open()) return;
  loop_.unwatch(descriptor_);
  socket_.set(zmq::sockopt::linger, static_cast<int>(linger / 1ms));
  socket_.close();
  open_.reset();
  drain_deferred_ = false;
}

void Socket::send(Frames frames) {
  if (!is_open()) return;
  for (zmq::message_t& frame : frames) {
    const int flags = ZMQ_DONTWAIT | (&frame == &frames.back() ? 0 : ZMQ_SNDMORE);
    int sent = 0;
    do {
      sent = zmq_msg_send(frame.handle(), socket_.handle(), flags);
    } while (sent < 0 && zmq_errno() == EINTR);
    if (sent < 0) break;
  }
  // The descriptor signals only once, and a send can swallow the signal of a message that has just come.
  drain_soon();
}

void Socket::drain() {
  std::vector<zmq::message_t> frames;
  for (int count = 0; count < messages_per_turn_max; ++count) {
    if (!receive(frames)) return;
    try {
      on_message_(frames);
    } catch (...) {
      drain_soon();
      throw;
    }
  }
  drain_soon();
}

void Socket::drain_soon() {
  if (!is_open() || std::exchange(drain_deferred_, true)) return;
  loop_.defer([this, open = std::weak_ptr(open_)] {
    if (open.expired()) return;
    drain_deferred_ = false;
    drain();
  });
}

bool Socket::receive(std::vector<zmq::message_t>& frames) {
  frames.clear();
  while (is_open()) {
    zmq::message_t frame;
    if (zmq_msg_recv(frame.handle(), socket_.handle(), ZMQ_DONTWAIT) < 0) {
      if (zmq_errno() == EINTR) continue;
      break;
    }
    frames.push_back(std::move(frame));
    if (!frames.back().more()) return true;
  }
  return false;
}

MonitoredSocket::MonitoredSocket(Loop& loop, std::function<void(Socket::Frames)> on_message, EventHandler on_event)
    : socket_(loop, std::move(on_message)), monitor_(loop, [on_event = std::move(on_event)](Socket::Frames frames) {
        on_event(number_at<std::uint16_t>(frames[0], 0), number_at<std::int32_t>(frames[0], sizeof(std::uint16_t)));
      }) {}

void MonitoredSocket::open(zmq::context_t& context, zmq::socket_type type, IoThread thread, int events) {
  close();
  socket_.open(context, type);
  zmq::socket_t& socket = socket_.raw();
  socket.set(zmq::sockopt::affinity, static_cast<std::uint64_t>(thread));
  socket.set(zmq::sockopt::sndhwm, queue_messages_max);
  socket.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(message_bytes_max) + frame_overhead_bytes);
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, keepalive_idle_seconds);

  static std::atomic<std::uint64_t> serial = 0;
  const std::string endpoint = fmt::format("inproc://monitor-{}", ++serial);
  monitor_.open(context, zmq::socket_type::pair);
  monitor_.raw().set(zmq::sockopt::rcvhwm, 0);  // A full monitor would block ZeroMQ's thread.
  if (zmq_socket_monitor(socket.handle(), endpoint.c_str(), events) < 0) throw zmq::error_t();
  monitor_.raw().connect(endpoint);
}

void MonitoredSocket::close(Duration linger) {
  // So would a monitor that has lost its reader.
  if (socket_.is_open()) zmq_socket_monitor(socket_.raw().handle(), nullptr, 0);
  monitor_.close();
  socket_.close(linger);
}

std::uint64_t traffic_on(int descriptor) {
  const tcp_info info = tcp_info_of(descriptor);
  return info.tcpi_bytes_received + info.tcpi_bytes_acked;
}

std::size_t unsent_on(int descriptor) { return tcp_info_of(descriptor).tcpi_notsent_bytes; }

Duration round_trip_on(int descriptor) {
  return std::min<Duration>(std::chrono::microseconds(tcp_info_of(descriptor).tcpi_min_rtt), 1s);
}

}  // namespace artel
