#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/io/log.hpp"
#include "lib/net/data_connection.hpp"
#include "lib/net/data_handshake.hpp"
#include "lib/net/frames.hpp"
#include "lib/net/queue_delay.hpp"

namespace artel {

/// A data connection is asked for once this much has crossed, so that small files cost none.
inline constexpr std::uint64_t upgrade_bytes_min = std::uint64_t{1} << 20U;

/// One end of an established connection of the bulk channel. Frames go over CURVE until a data connection is open, if
/// one ever is, and stay in order. They are compressed while the link is slow. A handler may retire it.
class BulkConnection {
 public:
  /// The CURVE connection, on which both sides have shown their credentials.
  struct Curve {
    int descriptor;
    std::function<void(std::string frame)> send;
    /// The bytes that ZeroMQ has yet to write.
    std::function<std::size_t()> backlog;
  };

  struct Handlers {
    std::function<void(std::string_view frame)> on_frame;
    /// Frames may have been lost, and no more will pass. The side that dialled must close the CURVE connection.
    std::function<void()> on_broken;
  };

  /// Only the side that dialled has `upgrade_from`, before which it asks for no data connection.
  BulkConnection(Loop& loop, Curve curve, std::optional<TimePoint> upgrade_from, Handlers handlers);

  /// Closes it, and leaves the pointer empty. It is destroyed later, since we may be inside one of its handlers.
  static void retire(std::shared_ptr<BulkConnection>& connection);

  void send(std::string frame);
  void on_curve_frame(std::string_view frame);
  /// The bytes that have crossed either way, on both connections.
  std::uint64_t traffic() const;

 private:
  /// The right to one of the data connections that a process may have.
  using Slot = std::shared_ptr<void>;

  bool has_dialled() const { return upgrade_from_.has_value(); }
  void deliver(std::string_view frame);
  void count(std::size_t bytes);
  void on_upgrade(const Upgrade& upgrade);
  void ask();
  void offer(const Upgrade& request);
  void dial(const Upgrade& offer);
  void on_handshake_end(Descriptor socket);
  void switch_sending();
  void switch_receiving();
  void stay_on_curve(std::string_view reason);
  void break_off(std::string_view damage = {});
  void close();

  Loop& loop_;
  Curve curve_;
  std::optional<TimePoint> upgrade_from_;
  Handlers handlers_;
  std::uint64_t bytes_carried_ = 0;
  QueueDelay queue_delay_;

  Slot slot_;
  Upgrade terms_;
  DataHandshake handshake_;
  std::optional<DataConnection> data_;
  bool has_asked_ = false;
  bool has_terms_ = false;  // A connection gets one try.
  bool sends_data_ = false;
  bool is_closed_ = false;
};

}  // namespace artel
