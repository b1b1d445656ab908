#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>
#include <zmq.hpp>

#include "lib/io/loop.hpp"

// ZeroMQ sockets on the loop, for the messenger's parts alone.
namespace artel {

/// What may wait for one peer.
inline constexpr int queue_messages_max = 1000;
inline constexpr std::size_t queue_bytes_max = std::size_t{16} << 20U;

/// ZeroMQ's own threads, as the masks that ZMQ_AFFINITY takes. Bulk data would delay heartbeats.
enum class IoThread : std::uint8_t { control = 1, bulk = 2 };
inline constexpr int io_thread_count = 2;

/// Bounds the bytes that wait for one peer. ZeroMQ itself counts only messages.
class SendBudget {
 public:
  bool is_full() const;
  std::size_t bytes() const { return *bytes_; }
  /// A frame that counts until ZeroMQ has written or dropped it.
  zmq::message_t frame(std::string bytes) const;

 private:
  std::shared_ptr<std::atomic<std::size_t>> bytes_ = std::make_shared<std::atomic<std::size_t>>(0);
};

/// A socket whose messages are delivered from the loop. A handler may close it, but not destroy it.
class Socket {
 public:
  using Frames = std::span<zmq::message_t>;

  Socket(Loop& loop, std::function<void(Frames)> on_message) : loop_(loop), on_message_(std::move(on_message)) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(); }

  void open(zmq::context_t& context, zmq::socket_type type);
  /// ZeroMQ goes on writing what is queued for as long as `linger`.
  void close(Duration linger = {});
  bool is_open() const { return open_ != nullptr; }
  zmq::socket_t& raw() { return socket_; }

  /// Drops the message if it cannot be queued.
  void send(Frames frames);
  /// Delivers what is waiting, up to a turn's worth.
  void drain();

 private:
  void drain_soon();
  bool receive(std::vector<zmq::message_t>& frames);

  Loop& loop_;
  std::function<void(Frames)> on_message_;
  zmq::socket_t socket_;
  int descriptor_ = -1;
  std::shared_ptr<bool> open_;  // Deferred drains hold it weakly.
  bool drain_deferred_ = false;
};

/// A socket for TCP, which also tells what becomes of its connections.
class MonitoredSocket {
 public:
  /// `event` is a ZMQ_EVENT_ number. For those about one connection, `value` is its descriptor.
  using EventHandler = std::function<void(int event, int value)>;

  MonitoredSocket(Loop& loop, std::function<void(Socket::Frames)> on_message, EventHandler on_event);
  MonitoredSocket(const MonitoredSocket&) = delete;
  MonitoredSocket& operator=(const MonitoredSocket&) = delete;
  ~MonitoredSocket() { close(); }

  void open(zmq::context_t& context, zmq::socket_type type, IoThread thread, int events);
  void close(Duration linger = {});
  /// Delivers the events that are waiting.
  void catch_up() { monitor_.drain(); }
  Socket* operator->() { return &socket_; }

 private:
  Socket socket_;
  Socket monitor_;
};

/// The bytes that a TCP connection has received, and had acknowledged. Zero if the descriptor is none.
std::uint64_t traffic_on(int descriptor);
/// The bytes that a TCP connection has taken, and not yet sent. Zero if the descriptor is none.
std::size_t unsent_on(int descriptor);
/// The shortest round trip that a TCP connection has seen, up to a second. Zero if the descriptor is none.
Duration round_trip_on(int descriptor);

}  // namespace artel
