#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "lib/io/loop.hpp"
#include "lib/net/frame_cipher.hpp"

namespace artel {

/// Encrypted frames over a TCP or Unix socket: each is a 4-byte length, that many bytes, and their MAC.
/// Handlers are called only from the loop. One may close it, but not destroy it.
class DataConnection {
 public:
  struct Keys {
    Cipher cipher;
    Key sending;
    Key receiving;
  };

  struct Handlers {
    std::function<void(std::string_view frame)> on_frame;
    /// It has closed. `damage` says what was wrong with a frame, and is empty if the connection just ended.
    std::function<void(std::string_view damage)> on_closed;
  };

  /// The socket is connected, and does not block. Throws Error.
  DataConnection(Loop& loop, Descriptor socket, const Keys& keys, Handlers handlers);
  DataConnection(const DataConnection&) = delete;
  DataConnection& operator=(const DataConnection&) = delete;
  ~DataConnection() { close(); }

  void start_reading();
  /// Drops the frame if it is too large, or the queue is full.
  void send(std::string frame);
  /// Drops what is unsent. No handler is called afterwards.
  void close();

  /// The bytes that have crossed either way.
  std::uint64_t traffic() const;
  /// The bytes that have yet to leave this machine.
  std::size_t unsent() const;

 private:
  using Length = std::array<char, 4>;

  struct Outgoing {
    std::string length;
    std::string frame;
    FrameCipher::Mac mac;

    std::size_t size() const { return length.size() + frame.size() + mac.size(); }
  };

  void write();
  bool write_first();
  void read();
  bool read_frame();
  bool fill(std::span<char> buffer);
  void fail(std::string_view damage = {});

  Loop& loop_;
  Descriptor socket_;
  Descriptor writing_socket_;  // A copy, since the loop keeps one watch for each descriptor.
  FrameCipher encryption_;
  FrameCipher decryption_;
  Handlers handlers_;
  Timer failing_;

  std::deque<Outgoing> queue_;
  std::size_t queue_bytes_ = 0;
  std::size_t written_ = 0;  // Of the first in the queue.
  bool awaits_room_ = false;

  Length length_{};
  std::unique_ptr<char[]> incoming_;  // NOLINT(*-avoid-c-arrays): a string would be zeroed first.
  std::size_t incoming_size_ = 0;
  std::size_t filled_ = 0;  // Of `incoming_` if there is one, else of `length_`.
  std::uint64_t bytes_moved_ = 0;
};

}  // namespace artel
